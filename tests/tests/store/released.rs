//! What a release stored opens, whole, in every later one. The files under `released/` were
//! written by `write_samples` when their format was released, and are never written again.

use crate::support::*;
use shadercache_core::{Bucket, Group, Options, Pack, Selector, Space};
use shadercache_tests::*;
use std::path::{Path, PathBuf};
use tempfile::tempdir;

const COMPRESSED: u64 = 70;
const ENTRIES: u64 = 75;

/// Of a store's format. Each has a pack that the same release wrote.
fn samples(format: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("released/format-{format}"))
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
    copy_store(&samples(1), dir.path());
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
    copy_store(&samples(1), dir.path());
    let first = open(dir.path(), "today", MIB);
    first.store().wait_for_idle();
    first.put(b"key 0", b"replaced by the new release").unwrap();
    copy_store(&samples(1), dir.path());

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
fn a_store_of_format_2_opens_whole() {
    let dir = tempdir().unwrap();
    copy_store(&samples(2), dir.path());
    let bucket = open(dir.path(), "first", 64 * MIB);
    for _before_and_after_upkeep in 0..2 {
        let summary = bucket.store().summary().unwrap();
        let mut apps: Vec<_> = summary.apps.iter().map(|app| (&*app.label, app.entries)).collect();
        apps.sort_unstable();
        assert_eq!(apps, [("first", ENTRIES + 2), ("second", 13)]);
        assert_eq!(
            (summary.max_bytes.value, summary.counters.puts, &*summary.drivers[0].label),
            (MIB, ENTRIES + 2, "test driver")
        );
        assert_whole(&bucket);
        assert_eq!(bucket.store().bucket(Space::Compressed, "").get_vec(b"binary").unwrap(), b"compressed");
        assert_eq!(damaged(&bucket), 0);
        compact(&bucket);
    }
}

#[test]
fn a_pack_of_format_1_opens_whole() {
    for (format, entries) in [(1, ENTRIES + 1), (2, ENTRIES + 2)] {
        let (dir, path) = (tempdir().unwrap(), samples(format).join("sample.pack"));
        let bucket = open(&dir.path().join("store"), "today", 64 * MIB);
        let imported = bucket.store().import(&Pack::open(&path).unwrap(), &of_app("first"), &mut |_, _| {});
        assert_eq!(imported.unwrap().entries, entries);
        assert_whole(&bucket);
        assert_whole(&open_with(&Options {
            packs: Some(vec![path]),
            ..options(&dir.path().join("none"), "today", MIB)
        }));
    }
}

#[test]
#[ignore = "writes the samples for a new format"]
fn write_samples() {
    let dir = samples(2);
    assert!(!dir.exists(), "released samples never change");
    let name = |entry: u64| format!("key {entry}").into_bytes();
    let put = |bucket: &Bucket, entry: u64| bucket.put(&name(entry), &sample(entry)).unwrap();
    let use_as_second = |entries: std::ops::Range<u64>| {
        let bucket = open(&dir, "second", MIB);
        entries.for_each(|entry| _ = bucket.get(&name(entry)).unwrap());
    };
    let bucket = open(&dir, "first", 8 * MIB);
    (0..COMPRESSED).for_each(|entry| put(&bucket, entry));
    drop(bucket);
    // These go to the main tier, and into the file of shares.
    use_as_second(0..10);
    let bucket = open(&dir, "first", MIB);
    compact(&bucket);
    bucket.store().set_limit(MIB).unwrap();
    (COMPRESSED..ENTRIES).for_each(|entry| put(&bucket, entry));
    bucket.mark(b"marked");
    bucket.store().bucket(Space::Egl, "test driver").put(b"large", &[7; 40_000]).unwrap();
    bucket.store().bucket(Space::Compressed, "test driver").put(b"binary", b"compressed").unwrap();
    bucket.store().export(&Selector::default(), &dir.join("sample.pack"), &mut |_, _| {}).unwrap();
    drop(bucket);
    // These make their segment a favourite, and the last stays in the log.
    use_as_second(70..72);
    open(&dir, "first", MIB).store().wait_for_idle();
    use_as_second(72..73);
    // Or archivers would leave the samples out.
    std::fs::remove_file(dir.join("CACHEDIR.TAG")).unwrap();
}
