//! A reader that goes by a copy of the index, by filters of it, and by entries that were read ahead.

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
fn a_key_that_a_filter_rules_out_hits_as_soon_as_it_is_put() {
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
