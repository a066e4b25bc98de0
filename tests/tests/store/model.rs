//! Seeded sequences of calls on two handles, held against a map.

use crate::support::*;
use shadercache_core::Selector;
use shadercache_tests::*;
use std::collections::HashMap;
use tempfile::tempdir;

/// Under a cap that is too small, an entry may be forgotten. Under a large one, never.
fn run(seed: u64, cap: u64, may_forget: bool) {
    const KEYS: u64 = 600;
    let (dir, mut random) = (tempdir().unwrap(), fastrand::Rng::with_seed(seed));
    let mut handles = ["one", "two"].map(|app| open(dir.path(), app, cap));
    let mut model = HashMap::new();
    for step in 0..4000 {
        let (which, entry) = (random.usize(..2), random.u64(..KEYS));
        let bucket = &handles[which];
        match random.u32(..1000) {
            0..420 => {
                let version = random.u64(..3);
                bucket.put(&key(entry), &value(entry, version)).unwrap();
                model.insert(entry, version);
            }
            420..920 => {
                let found = version_of(bucket, entry);
                if found.is_none() && may_forget {
                    model.remove(&entry);
                }
                assert_eq!(found, model.get(&entry).copied(), "seed {seed}, step {step}");
            }
            920..960 => {
                let (removed, expected) = (bucket.remove(&key(entry)).unwrap(), model.remove(&entry).is_some());
                assert!(removed == expected || expected && may_forget, "seed {seed}, step {step}");
            }
            960..985 => _ = bucket.store().upkeep(),
            985..994 => handles[which] = open(dir.path(), &format!("app {}", step % 5), cap),
            994..998 => {
                let prefix = format!("{:x}", random.u8(..16));
                model.retain(|entry, _| !hex(&key(*entry)).starts_with(&prefix));
                purge(bucket, &Selector { key_prefixes: vec![prefix], ..Selector::default() });
            }
            _ => _ = compact(bucket),
        }
    }
    let summary = handles[0].store().summary().unwrap();
    assert_eq!(summary.counters.evictions > 0, may_forget);
    assert!(summary.entries == model.len() as u64 || may_forget);
    assert_eq!(damaged(&handles[1]), 0);
}

#[test]
fn with_room_for_everything_it_is_a_map() {
    (0..3).for_each(|seed| run(seed, 4 * MIB, false));
}

#[test]
fn without_room_it_forgets_and_never_lies() {
    (3..6).for_each(|seed| run(seed, 400 << 10, true));
}
