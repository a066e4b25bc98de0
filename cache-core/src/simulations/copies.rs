//! A reader that goes by a copy of the index, by outlines of it, and by entries that were read ahead.

use super::*;
use crate::disk::index::Recalled;
use crate::format::tag::Tag;
use crate::host;
use crate::vfs::{Open, Vfs};
use std::path::Path;
use std::time::Duration;

const CAP: u64 = 64 * MIB;

fn recall(bucket: &Bucket, entry: u32) -> Option<Recalled> {
    let tag = Tag::new(crate::Space::Bytes, false, &entry.to_le_bytes());
    bucket.store().handle().disk.index.chains.current().unwrap().recall(tag, host::nanos())
}

fn has_copy(bucket: &Bucket) -> bool {
    matches!(recall(bucket, 1), Some(Recalled::Copy(_)))
}

/// It has got entries 0 to 39, of 200.
fn reader_with_copy() -> (Simulated, Bucket) {
    let disk = Simulated::new();
    fill(&open(&disk, CAP), 0..200);
    let reader = open(&disk, CAP);
    assert_eq!(count_hits(&reader, 0..40), 40);
    assert!(has_copy(&reader));
    (disk, reader)
}

fn copied_version(bucket: &Bucket, entry: u32) -> Option<u8> {
    let hit = bucket.get_vec(&entry.to_le_bytes()).ok()?;
    assert!(hit == value(entry, hit[0]));
    Some(hit[0])
}

#[test]
fn each_change_is_seen_at_once_whoever_makes_it() {
    let (disk, reader) = reader_with_copy();
    let other = open(&disk, CAP);
    for version in 1..40 {
        let writer = if version % 4 < 2 { &other } else { &reader };
        let expected = (version % 3 < 2).then_some(version);
        // Renews the lease.
        assert!(count_hits(&reader, 1..41) == 40 && has_copy(&reader));
        match expected {
            Some(version) => put(writer, 0, version),
            None => assert_eq!(writer.remove(&0u32.to_le_bytes()), Ok(true)),
        }
        assert_eq!(copied_version(&reader, 0), expected);
        writer.store().handle().settle();
    }
}

#[test]
fn a_key_that_an_outline_rules_out_hits_as_soon_as_it_is_put() {
    let disk = Simulated::new();
    fill(&open(&disk, CAP), 0..200);
    let (reader, other) = (open(&disk, CAP), open(&disk, CAP));
    for round in 1..10 {
        let mut absent = 1000 * round..1000 * round + 500;
        assert_eq!(count_hits(&reader, absent.clone()), 0);
        let entry = absent.find(|entry| matches!(recall(&reader, *entry), Some(Recalled::Absent))).unwrap();
        assert_eq!(count_hits(&reader, 0..200), 200);
        let writer = if round % 2 == 0 { &other } else { &reader };
        put(writer, entry, 1);
        assert_eq!(copied_version(&reader, entry), Some(1));
        writer.store().handle().settle();
    }
}

#[test]
fn a_writer_that_has_come_and_gone_ends_the_copy_even_if_the_table_was_cut() {
    for is_cut in [false, true] {
        let (disk, reader) = reader_with_copy();
        if is_cut {
            disk.open(&Path::new(DIR).join("v2/index/1-64"), Open::Write).unwrap().shorten(0).unwrap();
        }
        put(&open(&disk, CAP), 0, 1);
        assert_eq!(copied_version(&reader, 0), Some(1));
    }
}

#[test]
fn what_was_read_ahead_needs_no_file_and_is_dropped_with_the_copy() {
    let (disk, reader) = reader_with_copy();
    let own_files = &reader.store().handle().disk;
    for entry in [40, 41] {
        std::thread::sleep(Duration::from_millis(1));
        assert_eq!(copied_version(&reader, entry), Some(0));
    }
    assert!(own_files.ahead.is_wanted.load(std::sync::atomic::Ordering::Relaxed));
    own_files.read_ahead(&|| false);
    let segment = own_files.inventory().unwrap().segments[0];
    let file = disk.open(&own_files.folder.segment_path(segment.id), Open::Write).unwrap();
    file.write(0, &[&vec![0; segment.len as usize]]).unwrap();
    assert!((100..150).all(|entry| copied_version(&reader, entry) == Some(0)));

    put(&open(&disk, CAP), 150, 1);
    assert_eq!([150, 151].map(|entry| copied_version(&reader, entry)), [Some(1), None]);
}

/// Entries 0 to 199 are the reader's own, and 200 to 399 another application's, in a table too large to copy.
fn reader_with_part() -> (Simulated, Bucket) {
    let disk = Simulated::new();
    fill(&open(&disk, CAP), 0..200);
    let other = open_with(&disk, &Options { app: Some("other".into()), no_thread: true, ..options(CAP) });
    fill(&other, 200..400);
    let index = &other.store().handle().disk.index;
    index.resize(300).unwrap();
    index.drain(&|| Ok(())).unwrap();
    drop(other);
    let reader = open(&disk, CAP);
    assert_eq!(count_hits(&reader, 0..20), 20);
    reader.store().handle().disk.read_ahead(&|| false);
    (disk, reader)
}

fn copied_slots(bucket: &Bucket) -> usize {
    let Some(Recalled::Copy(copy)) = recall(bucket, 1) else { return 0 };
    copy.slots().count()
}

#[test]
fn of_a_large_table_the_slots_of_the_applications_that_are_hit_are_copied() {
    let (_disk, reader) = reader_with_part();
    assert!((190..=200).contains(&copied_slots(&reader)));
    assert_eq!(count_hits(&reader, 0..400), 400);
    reader.store().handle().disk.read_ahead(&|| false);
    assert!((380..=400).contains(&copied_slots(&reader)));
    assert_eq!(count_hits(&reader, 0..500), 400);
}

#[test]
fn a_change_is_seen_whenever_in_the_search_of_a_large_table_it_comes() {
    for nth in [0, 1, 9, 18, usize::MAX] {
        let (disk, reader) = reader_with_part();
        assert_eq!(count_hits(&reader, 200..400), 200);
        let reads = std::cell::Cell::new(0);
        let change = || (0..200).for_each(|entry| put(&open(&disk, CAP), entry, 1));
        reader.store().handle().disk.read_ahead(&|| {
            (reads.replace(reads.get() + 1) == nth).then(change);
            false
        });
        assert!(reads.get() > 18);
        (nth == usize::MAX).then(change);
        assert!((0..200).all(|entry| copied_version(&reader, entry) == Some(1)), "changed at read {nth}");
    }
}
