//! Whatever a store's files hold, every call returns, and the store caches again.
#![no_main]

mod reseal;

use reseal::{SAMPLE_ENTRIES, Sample, is_sample_value, sample_key, samples};
use shadercache_core::{Options, Selector, Space, Store};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::LazyLock;

/// The released store of format 1, and the same once it has been migrated and used.
static SAMPLES: LazyLock<[Sample; 2]> = LazyLock::new(|| {
    let (old, dir) = (Sample::read(&samples(), "v1"), tempfile::tempdir().unwrap());
    old.write(dir.path());
    let bucket = open(dir.path()).bucket(Space::Bytes, "test driver");
    bucket.store().wait_for_idle();
    // More than the first table holds, so that there are two.
    (0..500u32).for_each(|entry| bucket.mark(&entry.to_le_bytes()));
    bucket.get(&sample_key(72)).unwrap();
    drop(bucket);
    [old, Sample::read(dir.path(), "v2")]
});

fn open(dir: &Path) -> Store {
    Store::open(&Options { dir: Some(dir.into()), packs: Some(Vec::new()), no_thread: true, ..Options::default() })
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let is_format_1 = input.first().is_some_and(|mode| mode & 12 == 12);
    let (mut sample, dir) = (SAMPLES[usize::from(!is_format_1)].clone(), tempfile::tempdir().unwrap());
    let forged = sample.edit(input);
    sample.write(dir.path());

    let store = open(dir.path());
    let bucket = store.bucket(Space::Bytes, "test driver");
    let check_all = || {
        for entry in (0..SAMPLE_ENTRIES).rev().take(12) {
            assert!(bucket.get(&sample_key(entry)).ok().is_none_or(|value| forged || is_sample_value(entry, &value)));
        }
    };
    check_all();
    let (all, quietly) = (Selector::default(), &mut |_, _| {});
    match input.first().map_or(0, |mode| mode / 32) {
        0 => _ = store.summary().unwrap(),
        1 => _ = store.verify(quietly).unwrap(),
        2 => store.for_each(&all, &mut |entry| ControlFlow::Continue(_ = store.read(entry))).unwrap(),
        3 => _ = store.compact(quietly).unwrap(),
        4 => _ = store.purge(&Selector { to_size: Some(130_000), ..all }, false, quietly).unwrap(),
        5 => _ = store.purge(&Selector { apps: vec!["first".into()], ..all }, false, quietly).unwrap(),
        6 => store.set_limit(256 << 10).unwrap(),
        _ => store.wait_for_idle(),
    }
    check_all();
    bucket.put(&sample_key(0), b"anew").unwrap();
    assert_eq!(bucket.get_vec(&sample_key(0)).unwrap(), b"anew");
});
