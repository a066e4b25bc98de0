//! A get is never older than a change that has returned, whatever other processes do or suffer.

use crate::support::*;
use shadercache_core::{Dropped, Pack, Selector};
use shadercache_tests::*;
use std::path::Path;
use std::time::Duration;
use tempfile::tempdir;

/// Three processes change their own keys and read everybody's, each checking the order, while `disturb` runs.
fn hold_to_the_model(cap: u64, removes: bool, mut disturb: impl FnMut(&Path, &[Running], &mut fastrand::Rng)) {
    let (dir, mut random) = (tempdir().unwrap(), fastrand::Rng::with_seed(cap));
    std::fs::write(dir.path().join("model"), [0; 8 * MODEL_KEYS as usize]).unwrap();
    let start =
        |me| Running::start(&mut actor(dir.path(), cap, &format!("order {me} 3 {}", u8::from(removes)))).ready();
    let mut actors = [0, 1, 2].map(start);
    (0..60).for_each(|_| disturb(dir.path(), &actors, &mut random));
    actors.iter_mut().for_each(|actor| drop(actor.0.stdin.take()));
    actors.into_iter().for_each(Running::succeeds);
}

fn pause(random: &mut fastrand::Rng) {
    std::thread::sleep(Duration::from_millis(random.u64(10..50)));
}

#[test]
fn while_processes_are_stopped_at_random() {
    hold_to_the_model(MIB, true, |_, actors, random| {
        let actor = &random.choice(actors).unwrap().0;
        for is_stopped in [true, false] {
            set_stopped(actor, is_stopped);
            pause(random);
        }
    });
}

#[test]
fn while_files_are_deleted_and_cut() {
    hold_to_the_model(2 * MIB, true, |dir, _, random| {
        pause(random);
        let prefix = random.choice(["index", "index", "hot", "state", ""]).unwrap();
        match (random.choice(files(dir, prefix)), random.u8(..8)) {
            (_, 0) => _ = std::fs::remove_dir_all(dir.join("v2")),
            (Some(file), 1..4) => {
                _ = std::fs::File::options().write(true).open(file).map(|file| file.set_len(random.u64(..9000)))
            }
            (Some(file), _) => _ = std::fs::remove_file(file),
            (None, _) => {}
        }
    });
}

/// The pack has version 0 of every key, and nothing is removed or evicted to make way for it.
#[test]
fn while_a_pack_is_imported_and_the_store_compacted() {
    let source = tempdir().unwrap();
    let (bucket, path) = (open(&source.path().join("store"), "old", 64 * MIB), source.path().join("pack"));
    fill(&bucket, 0..MODEL_KEYS);
    bucket.store().export(&Selector::default(), &path, &mut |_, _| {}).unwrap();
    let pack = Pack::open(&path).unwrap();
    hold_to_the_model(4096 * MIB, false, |dir, _, random| {
        let importer = open(dir, "importer", 4096 * MIB);
        importer.store().import(&pack, &Selector::default(), &mut |_, _| {}).unwrap();
        if random.u8(..20) == 0 {
            compact(&importer);
        }
    });
}

#[test]
fn a_put_that_fails_ends_the_earlier_value() {
    let dir = tempdir().unwrap();
    let (bucket, other) = (open(dir.path(), "game", MIB), open(dir.path(), "other", MIB));
    fill(&bucket, 0..3);
    bucket.try_put(&key(1), &value(1, 1)).unwrap();
    for entry in [0, 1] {
        assert_eq!(bucket.put(&key(entry), &vec![0; MIB as usize]), Err(Dropped::TooLarge));
    }
    assert_eq!(bucket.try_put(&key(2), &vec![0; 9 * MIB as usize]), Err(Dropped::TooLarge));
    assert_eq!(count_hits(&bucket, 0..3), 0);
    bucket.store().flush();
    assert_eq!(count_hits(&other, 0..3), 0);
    fill(&other, 0..3);
    assert_eq!(count_hits(&bucket, 0..3), 3);
}

#[test]
fn a_deferred_put_is_written_by_closing_or_counted_as_dropped() {
    let dir = tempdir().unwrap();
    let bucket = open_with(&options(dir.path(), "game", MIB));
    (0..50).for_each(|entry| bucket.try_put(&key(entry), &value(entry, 0)).unwrap());
    bucket.try_put(b"too large", &vec![0; MIB as usize]).unwrap();
    drop(bucket);
    let next = open(dir.path(), "game", MIB);
    assert_eq!((count_hits(&next, 0..50), next.store().summary().unwrap().counters.dropped), (50, 1));
}

#[test]
fn a_put_hides_a_deferred_one_only_once_it_is_there() {
    let dir = tempdir().unwrap();
    let (bucket, floor) = (open_with(&options(dir.path(), "game", 64 * MIB)), std::sync::atomic::AtomicU64::new(0));
    let order = std::sync::atomic::Ordering::SeqCst;
    fill(&bucket, [0]);
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for version in 1..4000 {
                let value = value(0, version);
                if version % 2 == 0 { bucket.put(&key(0), &value) } else { bucket.try_put(&key(0), &value) }.unwrap();
                floor.store(version, order);
            }
        });
        while !writer.is_finished() {
            let least = floor.load(order);
            assert!(version_of(&bucket, 0).is_none_or(|version| version >= least));
        }
    });
}
