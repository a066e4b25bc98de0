//! What a release stored opens, whole, in every later one. The files under `released/` were
//! written by `write_samples` when their format was released, and are never written again.

use crate::support::*;
use shadercache_core::{Bucket, Options, Pack, Selector, Space};
use shadercache_tests::*;
use std::path::{Path, PathBuf};
use tempfile::tempdir;

const COMPRESSED: u64 = 70;
const ENTRIES: u64 = 75;

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("released/format-1")
}

/// Long enough to train a dictionary on, and next to nothing once compressed.
fn sample(entry: u64) -> Vec<u8> {
    format!("sample {entry}; ").repeat(if entry < COMPRESSED { 1600 } else { 3 }).into_bytes()
}

fn assert_whole(bucket: &Bucket) {
    for entry in 0..ENTRIES {
        assert!(bucket.get_vec(format!("key {entry}").as_bytes()) == Ok(sample(entry)), "entry {entry}");
    }
    assert!(bucket.is_marked(b"marked"));
    assert_eq!(bucket.store().bucket(Space::Egl, "").get_vec(b"large"), Ok(vec![7; 40_000]));
}

#[test]
fn a_store_of_format_1_opens_whole() {
    let dir = tempdir().unwrap();
    copy_store(&samples(), dir.path());
    let bucket = open(dir.path(), "today", 64 * MIB);
    let summary = bucket.store().summary().unwrap();
    let mut apps: Vec<_> = summary.apps.iter().map(|app| (&*app.label, app.entries)).collect();
    apps.sort_unstable();
    assert_eq!(apps, [("first", ENTRIES + 1), ("second", 1)]);
    assert_eq!(
        (summary.max_bytes.value, summary.counters.puts, &*summary.drivers[0].label),
        (MIB, ENTRIES + 1, "test driver")
    );
    assert_whole(&bucket);
    fill(&bucket, 0..10);
    compact(&bucket);
    assert_whole(&bucket);
}

#[test]
fn a_pack_of_format_1_opens_whole() {
    let dir = tempdir().unwrap();
    let path = samples().join("sample.pack");
    let bucket = open(&dir.path().join("store"), "today", 64 * MIB);
    assert_eq!(
        bucket.store().import(&Pack::open(&path).unwrap(), &of_app("first"), &mut |_, _| {}).unwrap().entries,
        ENTRIES + 1
    );
    assert_whole(&bucket);
    assert_whole(&open_with(&Options { packs: Some(vec![path]), ..options(&dir.path().join("none"), "today", MIB) }));
}

#[test]
#[ignore = "writes the samples for a new format"]
fn write_samples() {
    assert!(!samples().exists(), "released samples never change");
    let bucket = open(&samples(), "first", 8 * MIB);
    let put = |entry: u64| bucket.put(format!("key {entry}").as_bytes(), &sample(entry)).unwrap();
    (0..COMPRESSED).for_each(put);
    compact(&bucket);
    bucket.store().set_limit(MIB).unwrap();
    (COMPRESSED..ENTRIES).for_each(put);
    bucket.mark(b"marked");
    bucket.store().bucket(Space::Egl, "test driver").put(b"large", &[7; 40_000]).unwrap();
    bucket.store().export(&Selector::default(), &samples().join("sample.pack"), &mut |_, _| {}).unwrap();
    drop(bucket);
    open(&samples(), "second", MIB).get(b"key 72").unwrap();
    // Or archivers would leave the samples out.
    std::fs::remove_file(samples().join("CACHEDIR.TAG")).unwrap();
}
