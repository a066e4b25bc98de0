//! The short ways to put: several records in one write, and a lone writer that goes by outlines of the shards.

use super::*;
use crate::vfs::simulated::Event;

const CAP: u64 = 64 * MIB;

fn queue(bucket: &Bucket, entries: Range<u32>, version: u8) {
    entries.for_each(|entry| bucket.try_put(&entry.to_le_bytes(), &value(entry, version)).unwrap());
}

fn versions(disk: &Simulated, entries: Range<u32>) -> Vec<Option<u8>> {
    let bucket = open(disk, CAP);
    entries.map(|entry| version_of(&bucket, entry)).collect()
}

#[test]
fn a_queue_of_new_entries_takes_little_more_than_a_write_for_each() {
    let disk = Simulated::new();
    let bucket = open(&disk, CAP);
    queue(&bucket, 0..640, 0);
    bucket.store().flush();
    let writes = disk.contents().events.iter().filter(|event| matches!(event, Event::Write { .. })).count();
    assert!(writes < 720, "{writes}");
    assert_eq!(versions(&disk, 0..640), [Some(0); 640]);
    assert_eq!(bucket.store().counters().puts, 640);
}

#[test]
fn a_batch_replaces_what_has_changed_and_does_not_write_again_what_has_not() {
    let disk = Simulated::new();
    fill(&open(&disk, CAP), 0..20);
    let bucket = open(&disk, CAP);
    queue(&bucket, 0..10, 0);
    queue(&bucket, 10..30, 1);
    bucket.store().pause();
    assert_eq!(versions(&disk, 0..30), [&[Some(0); 10][..], &[Some(1); 20]].concat());
    assert_eq!(bucket.store().counters().puts, 20);
    let segments = bucket.store().handle().disk.inventory().unwrap().segments;
    assert_eq!(segments.iter().map(|file| file.len).sum::<u64>() / value(0, 0).len() as u64, 40);
}

#[test]
fn a_batch_that_went_to_a_deleted_segment_is_written_again() {
    let disk = Simulated::new();
    let bucket = open(&disk, CAP);
    put(&bucket, 100, 0);
    let files = &bucket.store().handle().disk;
    files.folder.remove(&files.folder.segment_path(files.inventory().unwrap().segments[0].id)).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(1));
    queue(&bucket, 0..20, 0);
    bucket.store().flush();
    assert_eq!(versions(&disk, 0..20), [Some(0); 20]);
    let counters = bucket.store().counters();
    assert_eq!((counters.puts, counters.evicted_misses), (21, 0));
}

/// The index is one shard, so the two fill the same buckets.
#[test]
fn a_lone_writer_overlooks_nothing_that_was_put_by_one_who_came_and_went() {
    let disk = Simulated::new();
    let (lone, visitor) = (open(&disk, MIB / 4), open(&disk, MIB / 4));
    for first in (0..60).step_by(10) {
        fill(&lone, first..first + 4);
        fill(&visitor, first + 4..first + 8);
        visitor.store().pause();
        (first + 6..first + 10).for_each(|entry| put(&lone, entry, 1));
    }
    let expected: Vec<_> = (0..60).map(|entry| Some(u8::from(entry % 10 >= 6))).collect();
    assert_eq!(versions(&disk, 0..60), expected);
}

#[test]
fn a_put_just_after_the_index_and_the_segment_were_deleted_is_stored() {
    let disk = Simulated::new();
    let bucket = open(&disk, CAP);
    let files = &bucket.store().handle().disk;
    for entry in 0..20 {
        put(&bucket, entry, 0);
        assert_eq!(versions(&disk, entry..entry + 1), [Some(0)]);
        files.folder.remove(&files.folder.segment_path(files.inventory().unwrap().segments[0].id)).unwrap();
        files.folder.remove(&files.folder.path("index/1-64")).unwrap();
        files.index.chains.list().unwrap();
    }
}
