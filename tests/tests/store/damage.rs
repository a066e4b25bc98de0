//! Damage costs what it touches, and the next put heals it.

use crate::support::*;
use shadercache_core::programs::{ByteCache, Poll};
use shadercache_core::{Miss, Options};
use shadercache_tests::*;
use std::fs;
use tempfile::tempdir;

const CAP: u64 = 64 * MIB;
const ENTRIES: u64 = 400;

/// Both tiers, a dictionary, and a log of uses.
fn full_store() -> tempfile::TempDir {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", CAP);
    fill(&bucket, 0..300);
    compact(&bucket);
    fill(&bucket, 300..ENTRIES);
    count_hits(&bucket, 390..ENTRIES);
    drop(bucket);
    assert!(["hot", "probation", "dictionary", "log"].iter().all(|kind| !files(dir.path(), kind).is_empty()));
    dir
}

#[test]
fn one_bad_bit_anywhere_costs_at_most_one_entry() {
    let (original, mut random, mut losses) = (full_store(), fastrand::Rng::with_seed(1), 0);
    for file in files(original.path(), "") {
        let used = fs::read(&file).unwrap().into_iter().enumerate().filter(|(_, byte)| *byte != 0);
        let used: Vec<_> = used.map(|(offset, _)| offset as u64).collect();
        for offset in std::iter::from_fn(|| random.choice(&used)).take(4).collect::<Vec<_>>() {
            let dir = tempdir().unwrap();
            copy_store(original.path(), dir.path());
            flip(&dir.path().join(file.strip_prefix(&original).unwrap()), *offset, random.u32(..8));
            let bucket = open(dir.path(), "game", MIB);
            let lost: Vec<_> = (0..ENTRIES).filter(|entry| version_of(&bucket, *entry).is_none()).collect();
            assert!(lost.len() <= 1, "{file:?} at {offset} cost {lost:?}");
            assert_eq!(damaged(&bucket), lost.len() as u64, "{file:?} at {offset}");
            losses += lost.len();
            fill(&bucket, lost);
            assert_eq!((count_hits(&bucket, 0..ENTRIES), damaged(&bucket)), (ENTRIES as usize, 0));
            let summary = bucket.store().summary().unwrap();
            assert_eq!((summary.max_bytes.value, &*summary.drivers[0].label), (CAP, "test driver"));
        }
    }
    assert!(losses > 8, "the flips reach entries");
}

#[test]
fn a_damaged_value_is_reported_and_an_identical_put_replaces_it() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", CAP);
    fill(&bucket, [0]);
    flip(&files(dir.path(), "hot")[0], 11, 0);
    assert_eq!(bucket.get_vec(&key(0)), Err(Miss::Damaged));
    assert_eq!(bucket.store().counters().damaged, 1);
    fill(&bucket, [0]);
    assert_eq!(version_of(&bucket, 0), Some(0));
}

/// The handle is open and has the files mapped while each is spoiled.
#[test]
fn any_file_may_be_cut_deleted_or_overwritten_between_two_calls() {
    let (original, mut random) = (full_store(), fastrand::Rng::with_seed(2));
    let names: Vec<_> = files(original.path(), "")
        .iter()
        .map(|file| file.strip_prefix(original.path().join("v2")).unwrap().display().to_string())
        .collect();
    let kinds = names.iter().map(|name| &**name);
    for (name, how) in kinds.chain([""]).flat_map(|name| (0..4).map(move |how| (name, how))) {
        let dir = tempdir().unwrap();
        copy_store(original.path(), dir.path());
        let mut bucket = open(dir.path(), "game", CAP);
        fill(&bucket, [ENTRIES]);
        assert_eq!(count_hits(&bucket, 0..ENTRIES), ENTRIES as usize);
        let harmed = files(dir.path(), &name.replace('\\', "/"));
        for file in &harmed {
            let len = file.metadata().unwrap().len();
            match how {
                0 | 1 => fs::File::options().write(true).open(file).unwrap().set_len(len / 2 * how).unwrap(),
                2 => fs::remove_file(file).unwrap(),
                _ => fs::write(file, std::iter::repeat_with(|| random.u8(..)).take(len as usize).collect::<Vec<_>>())
                    .unwrap(),
            }
        }
        count_hits(&bucket, 0..ENTRIES);
        // Wine 8 deletes an open file only when it is closed, and gives no sign of that before.
        if how == 2 && harmed.iter().any(|file| file.exists()) {
            drop(bucket);
            bucket = open(dir.path(), "game", CAP);
        }
        bucket.store().wait_for_idle();
        fill(&bucket, 0..=ENTRIES);
        assert_eq!(count_hits(&open(dir.path(), "next", CAP), 0..=ENTRIES), ENTRIES as usize + 1, "{name} {how}");
        compact(&bucket);
        assert_eq!((count_hits(&bucket, 0..ENTRIES), damaged(&bucket)), (ENTRIES as usize, 0), "{name} {how}");
    }
}

/// Upkeep saw these slots but could not reach them to remove them, and tried for ever.
#[test]
fn slots_in_the_wrong_shard_count_as_damaged() {
    let dir = full_store();
    let table = &files(dir.path(), "index")[0];
    let mut bytes = fs::read(table).unwrap();
    bytes.copy_within(..4096, 4096);
    fs::write(table, bytes).unwrap();
    let bucket = open(dir.path(), "game", CAP);
    assert!(damaged(&bucket) > 0);
    compact(&bucket);
    bucket.store().set_limit(256 << 10).unwrap();
    assert_eq!(damaged(&bucket), 0);
}

#[test]
fn a_state_from_the_past_does_not_get_records_overwritten() {
    let dir = tempdir().unwrap();
    fill(&open(dir.path(), "game", CAP), 0..2);
    let state = fs::read(dir.path().join("v2/state")).unwrap();
    fill(&open(dir.path(), "game", CAP), 2..10);
    fs::write(dir.path().join("v2/state"), state).unwrap();
    let bucket = open(dir.path(), "game", CAP);
    fill(&bucket, 10..20);
    assert_eq!(count_hits(&bucket, 0..20), 20);
}

#[test]
fn a_put_that_has_returned_outlives_its_process() {
    let dir = tempdir().unwrap();
    assert!(was_killed(actor(dir.path(), 16 * MIB, "fill-and-die 1000").status().unwrap()));
    assert_eq!(count_hits(&open(dir.path(), "game", CAP), 0..1000), 1000);
}

#[test]
fn another_format_version_is_left_alone_and_named() {
    let dir = tempdir().unwrap();
    fs::create_dir(dir.path().join("v7")).unwrap();
    fs::write(dir.path().join("v7/ledger"), "from the future").unwrap();
    let bucket = open(dir.path(), "game", MIB);
    fill(&bucket, 0..1000);
    purge(&bucket, &Default::default());
    assert_eq!(bucket.store().summary().unwrap().other_formats, ["v7"]);
    assert_eq!(fs::read(dir.path().join("v7/ledger")).unwrap(), b"from the future");
}

/// A signal would end the tests.
#[test]
fn files_may_be_cut_in_the_middle_of_a_call_that_copies() {
    let (original, dir, mut random) = (full_store(), tempdir().unwrap(), fastrand::Rng::with_seed(3));
    let pack = dir.path().join("pack");
    open(original.path(), "game", CAP).store().export(&Default::default(), &pack, &mut |_, _| {}).unwrap();
    copy_store(original.path(), dir.path());
    let cache = ByteCache::new(open_with(&Options { packs: Some(vec![pack]), ..options(dir.path(), "game", CAP) }));
    let whole = contents(dir.path());
    std::thread::scope(|scope| {
        let cutter = scope.spawn(|| {
            for (path, bytes) in std::iter::from_fn(|| random.choice(&whole)).take(1500) {
                fs::write(path, bytes).unwrap();
            }
        });
        for entry in (0..ENTRIES).cycle().take_while(|_| !cutter.is_finished()) {
            let polled = if let Poll::Hit(hit) = cache.poll(&key(entry)) { Some(hit.into_vec()) } else { None };
            let compiled = cache.get_or_compile(&key(entry), |_| true, || Err(())).ok().map(|bytes| bytes.to_vec());
            for found in [cache.bucket().get_vec(&key(entry)).ok(), polled, compiled].into_iter().flatten() {
                assert_eq!(checked_version(entry, &found), 0);
            }
        }
    });
    assert!(cache.bucket().store().counters().hits > 0);
}
