//! Whatever a store's files hold, every call returns, and the store caches again.
#![no_main]

mod reseal;

use reseal::{SAMPLE_ENTRIES, Sample, is_sample_value, sample_key, samples};
use shadercache_core::{Options, Selector, Space, Store};
use std::ops::ControlFlow;
use std::sync::LazyLock;

static SAMPLE: LazyLock<Sample> =
    LazyLock::new(|| Sample::read(samples().join("v1").read_dir().unwrap().map(|file| file.unwrap().path())));

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (mut sample, dir) = (SAMPLE.clone(), tempfile::tempdir().unwrap());
    let forged = sample.edit(input);
    std::fs::create_dir(dir.path().join("v1")).unwrap();
    sample.files.iter().for_each(|file| std::fs::write(dir.path().join("v1").join(&file.name), &file.bytes).unwrap());

    let store = Store::open(&Options {
        dir: Some(dir.path().into()),
        packs: Some(Vec::new()),
        no_thread: true,
        ..Options::default()
    });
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
