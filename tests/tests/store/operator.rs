//! Seeing and pruning.

use crate::support::*;
use shadercache_core::{Bucket, Group, Options, Selector, Space, Store};
use shadercache_tests::*;
use std::ops::ControlFlow;
use std::time::Duration;
use tempfile::tempdir;

const CAP: u64 = 64 * MIB;

fn counts(groups: &[Group]) -> Vec<(&str, u64)> {
    groups.iter().map(|group| (&*group.label, group.entries)).collect()
}

/// Purges, and checks that a dry run had changed nothing and foretold it.
fn purge_as_foretold(bucket: &Bucket, selector: &Selector) -> u64 {
    let foretold = bucket.store().purge(selector, true, &mut |_, _| {}).unwrap();
    let purged = purge(bucket, selector);
    assert_eq!(
        (foretold.removed, foretold.freed_bytes, foretold.shared),
        (purged.removed, purged.freed_bytes, purged.shared)
    );
    purged.removed
}

#[test]
fn the_summary_adds_up_over_handles() {
    let dir = tempdir().unwrap();
    let racer = open(dir.path(), "racer", CAP);
    racer.put_compiled(b"slow", b"", Duration::from_millis(7)).unwrap();
    fill(&racer, 0..30);
    let puzzle = open(dir.path(), "puzzle", CAP).store().bucket(Space::Bytes, "other driver");
    assert_eq!(count_hits(&puzzle, 20..33), 10);
    assert!(puzzle.get(b"slow").is_ok() && puzzle.get(&key(0)).is_ok());
    puzzle.reject(&key(0));
    fill(&puzzle, 30..33);
    drop((racer, puzzle));

    let summary = open(dir.path(), "watcher", CAP).store().summary().unwrap();
    assert_eq!((summary.entries, summary.disk_bytes), (33, disk_bytes(dir.path())));
    assert_eq!(counts(&summary.apps), [("racer", 30), ("puzzle", 14)]);
    assert_eq!(counts(&summary.drivers), [("test driver", 30), ("other driver", 3)]);
    let counters = summary.counters;
    assert_eq!(
        (counters.hits, counters.absent, counters.rejected, counters.puts, counters.saved_micros),
        (11, 3, 1, 34, 7000)
    );
    assert_eq!((summary.ages[0].entries, summary.too_small), (33, false));
}

#[test]
fn purging_an_application_spares_what_another_uses() {
    let dir = tempdir().unwrap();
    fill(&open(dir.path(), "racer", CAP), 0..600);
    assert_eq!(count_hits(&open(dir.path(), "puzzle", CAP), 0..100), 100);
    fill(&open(dir.path(), "puzzle", CAP), 500..700);
    let (cleaner, before) = (open(dir.path(), "cleaner", CAP), disk_bytes(dir.path()));
    assert_eq!(purge_as_foretold(&cleaner, &of_app("racer")), 400);
    assert!(disk_bytes(dir.path()) < before - 400 * 3500);
    assert_eq!(counts(&cleaner.store().summary().unwrap().apps), [("puzzle", 300)]);
    assert_eq!(damaged(&cleaner), 0);
    assert_eq!(purge_as_foretold(&cleaner, &of_app("puzzle")), 300);
}

#[test]
fn two_drivers_live_side_by_side_and_are_purged_apart() {
    let dir = tempdir().unwrap();
    let old = open(dir.path(), "game", CAP);
    let new = old.store().bucket(Space::Bytes, "new driver");
    fill(&old, 0..300);
    fill(&new, 300..600);
    compact(&old);
    assert_eq!((count_hits(&new, 0..600), files(dir.path(), "dictionary").len()), (600, 2));
    assert_eq!(purge_as_foretold(&new, &Selector { drivers: vec!["test driver".into()], ..Selector::default() }), 300);
    assert_eq!((count_hits(&new, 300..600), files(dir.path(), "dictionary").len()), (300, 1));
}

#[test]
fn purging_by_age_size_and_key() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", CAP);
    fill(&bucket, 0..1000);
    assert_eq!(count_hits(&bucket, 0..100), 100);
    let older_than = |age| Selector { older_than: Some(age), ..Selector::default() };
    assert_eq!(purge_as_foretold(&bucket, &older_than(Duration::from_secs(3600))), 0);

    let removed = purge_as_foretold(&bucket, &Selector { to_size: Some(2 * MIB), ..Selector::default() });
    assert!((MIB * 3 / 2..=2 * MIB).contains(&disk_bytes(dir.path())));
    assert_eq!((count_hits(&bucket, 0..100), count_hits(&bucket, 100..400)), (100, 0), "the least recently used went");

    let key_prefixes =
        vec![hex(&key(1)).to_uppercase(), hex(&key(2))[..9].into(), hex(&key(2))[..11].into(), hex(&key(101))];
    assert_eq!(purge_as_foretold(&bucket, &Selector { key_prefixes, ..Selector::default() }), 2);
    assert_eq!(purge_as_foretold(&bucket, &older_than(Duration::ZERO)), 1000 - removed - 2);
    // On Windows an empty table is no hole.
    assert!(disk_bytes(dir.path()) < if cfg!(windows) { 400 << 10 } else { 200 << 10 });
}

#[test]
fn a_listed_entry_can_be_read_without_counting_as_a_hit() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", CAP);
    fill(&bucket, [5]);
    bucket.put(&[9; 500], b"long key").unwrap();
    let mut listed = Vec::new();
    let mut visit = |entry: &shadercache_core::Entry| {
        listed.push((entry.key.clone(), bucket.store().read(entry).unwrap(), entry.size as usize));
        ControlFlow::Continue(())
    };
    bucket.store().for_each(&Selector::default(), &mut visit).unwrap();
    listed.sort_by_key(|(key, ..)| key.len());
    assert_eq!(listed, [(key(5).to_vec(), value(5, 0), value(5, 0).len()), (vec![9; 500], b"long key".to_vec(), 8)]);
    assert_eq!(bucket.store().counters().hits, 0);
}

#[test]
fn looking_changes_nothing_whatever_cap_the_environment_has() {
    let dir = tempdir().unwrap();
    fill(&open(dir.path(), "game", CAP), 0..300);
    count_hits(&open(dir.path(), "other", CAP), 0..100);
    let before = contents(dir.path());
    let store = Store::open(&Options { max_bytes: Some(MIB / 4), ..options(dir.path(), "watcher", CAP) });
    assert_eq!(counts(&store.summary().unwrap().apps), [("game", 300), ("other", 100)]);
    store.for_each(&Selector::default(), &mut |entry| ControlFlow::Continue(_ = store.read(entry).unwrap())).unwrap();
    assert_eq!(store.verify(&mut |_, _| {}).unwrap().entries, 300);
    assert_eq!(store.purge(&Selector::default(), true, &mut |_, _| {}).unwrap().removed, 300);
    drop(store);
    assert!(contents(dir.path()) == before);
}
