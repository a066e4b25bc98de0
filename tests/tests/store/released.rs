//! What a release stored opens, whole, in every later one. The files under `released/` were
//! written by `write_samples` when their format was released, and are never written again.

use crate::support::*;
use shadercache_core::{Bucket, Group, Options, Pack, Selector, Space};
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
    assert_whole(&open_without_upkeep(dir.path(), "first", 64 * MIB));
    assert!(dir.path().join("v1/ledger").exists(), "a launch does not wait for the migration");

    bucket.store().wait_for_idle();
    let migrated = bucket.store().summary().unwrap();
    assert!(!dir.path().join("v1").exists());
    let sizes = |groups: &[Group]| groups.iter().map(|group| (group.label.clone(), group.entries)).collect::<Vec<_>>();
    assert_eq!(
        [&migrated.apps, &migrated.drivers].map(|groups| sizes(groups)),
        [&summary.apps, &summary.drivers].map(|groups| sizes(groups))
    );
    assert_eq!((migrated.max_bytes.value, migrated.counters.puts), (MIB, ENTRIES + 1));
    assert_whole(&bucket);
    fill(&bucket, 0..10);
    compact(&bucket);
    assert_whole(&bucket);
}

/// The samples' second copy stands for what an old release has put since the migration.
#[test]
#[cfg(target_os = "linux")]
fn an_old_release_in_the_same_folder_keeps_its_entries_and_is_never_misled() {
    let dir = tempdir().unwrap();
    copy_store(&samples(), dir.path());
    let first = open(dir.path(), "today", MIB);
    first.store().wait_for_idle();
    first.put(b"key 0", b"replaced by the new release").unwrap();
    copy_store(&samples(), dir.path());

    let bucket = open(dir.path(), "today", MIB);
    assert_whole(&bucket);
    bucket.put(b"key 1", b"new").unwrap();
    assert_eq!(bucket.remove(b"key 2"), Ok(true));
    bucket.store().wait_for_idle();
    assert_eq!(bucket.store().summary().unwrap().other_formats, ["v1"]);

    let old_view = tempdir().unwrap();
    copy_store(&dir.path().join("v1"), &old_view.path().join("v1"));
    let found = |bucket: &Bucket| [b"key 0", b"key 1", b"key 2"].map(|key| bucket.get_vec(key).ok());
    assert_eq!(found(&open(old_view.path(), "old", MIB)), [Some(sample(0)), None, None]);
    for _before_and_after_taking_it_in in 0..2 {
        assert_eq!(found(&bucket), [Some(sample(0)), Some(b"new".to_vec()), None]);
        compact(&bucket);
    }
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
