use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::time::Duration;

use shadercache_core::programs::{ByteCache, Compiler, Outcome, ProgramCache};
use shadercache_core::{Dropped, Miss, Options, Space, Store};
use tempfile::tempdir;

use crate::stand_in::{STORED, StandIn, open};

const OFF: Outcome = Outcome::Compiled { why: Miss::Off, stored: Err(Dropped::Off) };

#[test]
fn the_next_run_gets_the_same_program_with_its_warnings() {
    let (dir, compiler) = (tempdir().unwrap(), StandIn::default());
    let first = open(dir.path()).1.get_or_compile(&compiler, "a warning").unwrap();
    let second = open(dir.path()).1.get_or_compile(&compiler, "a warning").unwrap();
    assert_eq!((first.outcome, second.outcome, compiler.compiles()), (STORED(Miss::Absent), Outcome::Hit, 1));
    assert_eq!(second.program.info_log, "a warning");
    assert_eq!((first.program, first.loaded), (second.program, second.loaded));
}

#[test]
fn a_failed_compile_returns_its_log_and_is_not_stored() {
    let (dir, compiler) = (tempdir().unwrap(), StandIn::default());
    let (store, cache) = open(dir.path());
    for _ in 0..2 {
        assert_eq!(cache.get_or_compile(&compiler, "an error").unwrap_err().log, "0:1: an error");
    }
    assert_eq!((compiler.compiles(), store.counters().puts), (2, 0));
}

#[test]
fn a_rejected_binary_is_replaced_and_the_next_run_hits() {
    let dir = tempdir().unwrap();
    StandIn::default().ask(&open(dir.path()).1, "sky");
    let updated = StandIn { format: 1, ..StandIn::default() };
    let (store, cache) = open(dir.path());
    assert_eq!(updated.ask(&cache, "sky"), STORED(Miss::Rejected));
    assert_eq!((store.counters().rejected, store.counters().hits), (1, 0));
    assert_eq!(updated.ask(&open(dir.path()).1, "sky"), Outcome::Hit);
}

#[test]
fn two_gpus_keep_their_entries_side_by_side() {
    let dir = tempdir().unwrap();
    let gpus = ["integrated", "discrete"].map(|gpu| StandIn { gpu, ..StandIn::default() });
    for expected in [STORED(Miss::Absent), Outcome::Hit] {
        assert_eq!(gpus.each_ref().map(|gpu| gpu.ask(&open(dir.path()).1, "sky")), [expected; 2]);
    }
}

/// Flips a bit in the middle of each copy of `bytes` under `path`, and counts them.
fn spoil(path: &Path, bytes: &[u8]) -> usize {
    if path.is_dir() {
        return path.read_dir().unwrap().map(|entry| spoil(&entry.unwrap().path(), bytes)).sum();
    }
    let Some(at) = std::fs::read(path).unwrap().windows(bytes.len()).position(|window| window == bytes) else {
        return 0;
    };
    let mut file = std::fs::File::options().write(true).open(path).unwrap();
    file.seek(SeekFrom::Start(at as u64 + 1000)).and_then(|_| file.write_all(&[bytes[1000] ^ 1])).unwrap();
    1
}

#[test]
fn a_flipped_bit_costs_one_compile_of_one_program() {
    let (dir, compiler) = (tempdir().unwrap(), StandIn::default());
    let run = || {
        let (_, cache) = open(dir.path());
        ["sky", "sea"].map(|source| compiler.ask(&cache, source))
    };
    run();
    assert_eq!(spoil(dir.path(), &compiler.binary("sky")), 1);
    assert_eq!(run(), [STORED(Miss::Damaged), Outcome::Hit]);
    assert_eq!(run(), [Outcome::Hit; 2]);
}

#[test]
fn an_intact_entry_that_is_not_the_program_asked_for_is_replaced() {
    let (dir, compiler) = (tempdir().unwrap(), StandIn::default());
    let (store, cache) = open(dir.path());
    let sea = compiler.compile("sea").unwrap().0.encode(&compiler.key("sea")).unwrap();
    for wrong in [&b""[..], b"garbage", &sea] {
        cache.put_encoded(&compiler.key("sky"), wrong, Duration::ZERO).unwrap();
        assert_eq!(compiler.ask(&cache, "sky"), STORED(Miss::Damaged));
        assert_eq!(compiler.ask(&cache, "sky"), Outcome::Hit);
    }
    assert_eq!(store.counters().damaged, 3);
}

#[test]
fn the_split_calls_meet_the_one_call() {
    let (dir, compiler) = (tempdir().unwrap(), StandIn::default());
    let (_, cache) = open(dir.path());
    let (key, (program, _)) = (compiler.key("sky"), compiler.compile("sky").unwrap());
    assert_eq!(cache.get(&key), Err(Miss::Absent));
    cache.put(&key, &program, Duration::ZERO).unwrap();
    assert_eq!(cache.get(&key).unwrap(), program);
    assert_eq!(compiler.ask(&cache, "sky"), Outcome::Hit);
    cache.reject(&key);
    assert_eq!(cache.get(&key), Err(Miss::Absent));
    cache.try_put(&key, &program).unwrap();
    assert_eq!(compiler.ask(&cache, "sky"), Outcome::Hit);
    cache.put_encoded(&key, b"garbage", Duration::ZERO).unwrap();
    assert_eq!([cache.get(&key), cache.get(&key)], [Err(Miss::Damaged), Err(Miss::Absent)]);
}

#[test]
fn a_disabled_cache_compiles_and_says_so() {
    let (dir, compiler) = (tempdir().unwrap(), StandIn::default());
    let store = Store::open(&Options { dir: Some(dir.path().into()), disabled: Some(true), ..Options::default() });
    let cache = ProgramCache::new(&store, "stand-in");
    assert_eq!([compiler.ask(&cache, "sky"), compiler.ask(&cache, "sky")], [OFF; 2]);
}

#[test]
fn a_folder_that_cannot_be_made_fails_no_compile() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let outcome = StandIn::default().ask(&open(file.path()).1, "sky");
    assert!(matches!(outcome, Outcome::Compiled { stored: Err(_), .. }), "{outcome}");
}

#[test]
fn a_driver_without_binaries_leaves_the_store_alone() {
    let dir = tempdir().unwrap();
    let (store, cache) = open(dir.path());
    StandIn::default().ask(&cache, "sky");
    assert_eq!(StandIn { no_binaries: true, format: 1, ..StandIn::default() }.ask(&cache, "sky"), OFF);
    assert_eq!(StandIn::default().ask(&cache, "sky"), Outcome::Hit);
    assert_eq!(store.counters().puts, 1);
}

#[test]
fn plain_bytes_are_compiled_kept_and_replaced() {
    let dir = tempdir().unwrap();
    let cache = ByteCache::new(open(dir.path()).0.bucket(Space::Bytes, "stand-in"));
    let ask = |version: &[u8]| {
        let bytes = cache.get_or_compile(b"key", |bytes| bytes == version, || Ok::<_, ()>(version.into())).unwrap();
        assert_eq!(*bytes, *version);
        bytes.outcome()
    };
    assert_eq!(cache.get_or_compile(b"key", |_| true, || Err("log")).err(), Some("log"));
    assert_eq!(
        [ask(b"1"), ask(b"1"), ask(b"2"), ask(b"2")],
        [STORED(Miss::Absent), Outcome::Hit, STORED(Miss::Rejected), Outcome::Hit]
    );
}
