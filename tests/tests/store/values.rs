//! What is put is what comes back.

use crate::support::*;
use shadercache_core::{Dropped, MAX_KEY_BYTES, Miss, Selector, Space};
use shadercache_tests::*;
use tempfile::tempdir;

#[test]
fn keys_and_values_of_any_length_come_back_from_both_tiers() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", 64 * MIB);
    let lengths = [0, 1, 7, 8, 9, 20, 32, 127, 4096, 300_000, 3_000_000];
    let entries: Vec<_> = lengths
        .iter()
        .zip(lengths.iter().rev())
        .map(|(key, value)| (vec![b'k'; *key], compile(1, 2, *value)))
        .collect();
    entries.iter().for_each(|(key, value)| bucket.put(key, value).unwrap());
    for _tier in 0..2 {
        for (key, value) in &entries {
            assert!(*bucket.get(key).unwrap() == **value && bucket.get_vec(key).unwrap() == *value);
        }
        compact(&bucket);
    }
    assert_eq!(bucket.put(&vec![0; MAX_KEY_BYTES + 1], b""), Err(Dropped::TooLarge));
}

#[test]
fn an_entry_of_256_mib_is_stored() {
    let dir = tempdir().unwrap();
    let (bucket, value) = (open(dir.path(), "game", 1024 * MIB), compile(0, 0, 1 << 20).repeat(256));
    bucket.put(b"huge", &value).unwrap();
    bucket.store().wait_for_idle();
    assert!(*bucket.get(b"huge").unwrap() == value);
    bucket.put(b"huge", b"no longer").unwrap();
    assert!(disk_bytes(dir.path()) < MIB, "its space comes back at once");
}

#[test]
fn keys_that_begin_alike_all_stay() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", 64 * MIB);
    let key = |entry: u64| [&[7; 24][..], &entry.to_be_bytes()].concat();
    (0..500).for_each(|entry| bucket.put(&key(entry), &value(entry, 0)).unwrap());
    assert!((0..500).all(|entry| bucket.get_vec(&key(entry)) == Ok(value(entry, 0))));
}

#[test]
fn spaces_and_marks_are_apart() {
    let dir = tempdir().unwrap();
    let bytes = open(dir.path(), "game", 64 * MIB);
    let egl = bytes.store().bucket(Space::Egl, "test driver");
    bytes.put(b"key", b"value").unwrap();
    egl.mark(b"key");
    assert_eq!(egl.get_vec(b"key"), Err(Miss::Absent));
    assert!(egl.is_marked(b"key") && !bytes.is_marked(b"key"));
    assert_eq!(bytes.store().summary().unwrap().entries, 1);
}

#[test]
fn a_borrowed_hit_outlives_its_entry_and_its_store() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", 64 * MIB);
    fill(&bucket, 0..2);
    let hit = bucket.get(&key(1)).unwrap();
    assert!(hit.is_borrowed() == IS_LINUX_FLAVOUR && hit.as_ptr().addr().is_multiple_of(8));
    bucket.put(&key(1), &value(1, 1)).unwrap();
    assert_eq!(purge(&bucket, &Selector::default()).held_bytes > 0, hit.is_borrowed());
    fill(&bucket, 2..100);
    drop((bucket, dir));
    assert!(*hit == value(1, 0));
}

#[test]
fn a_deferred_put_hits_at_once_and_is_never_overtaken() {
    let dir = tempdir().unwrap();
    let (bucket, other) = (open(dir.path(), "game", 64 * MIB), open(dir.path(), "other", 64 * MIB));
    (0..3).for_each(|entry| bucket.try_put(&key(entry), &value(entry, 1)).unwrap());
    assert_eq!((version_of(&bucket, 0), version_of(&other, 0)), (Some(1), None));
    bucket.put(&key(1), &value(1, 2)).unwrap();
    assert_eq!(bucket.remove(&key(2)), Ok(true));
    drop(bucket);
    assert_eq!([0, 1, 2].map(|entry| version_of(&other, entry)), [Some(1), Some(2), None]);
}

#[test]
fn a_pause_leaves_nothing_for_closing_to_do() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", 64 * MIB);
    fill(&bucket, [0]);
    bucket.try_put(&key(1), &value(1, 0)).unwrap();
    assert_eq!(count_hits(&bucket, 0..1), 1);
    bucket.store().pause();
    let other = open(dir.path(), "other", 64 * MIB);
    assert_eq!((other.store().summary().unwrap().counters.hits, count_hits(&other, 0..2)), (1, 2));
    fill(&other, [2]);
    assert_eq!(files(dir.path(), "hot").len(), 1, "its segment is free for others");
    assert_eq!(count_hits(&bucket, 0..3), 3);
}

#[test]
fn the_queue_of_deferred_puts_is_bounded() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", 64 * MIB);
    let results: Vec<_> = (0..10).map(|entry| bucket.try_put(&key(entry), &[0; 1_000_000])).collect();
    assert_eq!(results, [[Ok(()); 8].as_slice(), &[Err(Dropped::Busy); 2]].concat());
}

#[test]
fn a_deferring_bucket_writes_at_once_only_what_the_queue_cannot_hold() {
    let dir = tempdir().unwrap();
    let (bucket, other) = (open(dir.path(), "game", 64 * MIB).deferring(), open(dir.path(), "other", 64 * MIB));
    bucket.mark(b"mark");
    for entry in (0..10).chain([9]) {
        bucket.put_compiled(&key(entry), &[entry as u8; 1_000_000], std::time::Duration::from_secs(1)).unwrap();
    }
    let hits = |bucket: &shadercache_core::Bucket| {
        Vec::from_iter((0..10).filter(|entry| bucket.get_vec(&key(*entry)) == Ok(vec![*entry as u8; 1_000_000])))
    };
    assert_eq!((hits(&bucket).len(), hits(&other), other.is_marked(b"mark")), (10, vec![8, 9], false));
    bucket.store().flush();
    assert_eq!((hits(&other).len(), other.is_marked(b"mark"), bucket.store().counters().dropped), (10, true, 0));
    assert_eq!(other.store().counters().saved_micros, 12_000_000);
}
