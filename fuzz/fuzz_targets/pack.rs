//! Whatever a pack holds, it can be looked up, listed, checked and imported.
#![no_main]

mod reseal;

use reseal::{SAMPLE_ENTRIES, Sample, is_sample_value, sample_key, samples};
use shadercache_core::{Options, Pack, Selector, Space, Store};
use std::ops::ControlFlow;
use std::sync::LazyLock;

static SAMPLE: LazyLock<Sample> = LazyLock::new(|| Sample::read(&samples(), "sample.pack"));

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (mut sample, dir) = (SAMPLE.clone(), tempfile::tempdir().unwrap());
    let (forged, path) = (sample.edit(input), dir.path().join("sample.pack"));
    sample.write(dir.path());

    let store = Store::open(&Options {
        dir: Some(dir.path().join("store")),
        packs: Some(vec![path.clone()]),
        no_thread: true,
        ..Options::default()
    });
    if let Ok(pack) = Pack::open(&path) {
        let (all, quietly) = (Selector::default(), &mut |_, _| {});
        match input.first().map_or(0, |mode| mode / 32) {
            0 => _ = store.import(&pack, &all, quietly).unwrap(),
            1..4 => _ = pack.verify(quietly).unwrap(),
            _ => pack.for_each(&all, &mut |entry| ControlFlow::Continue(_ = pack.read(entry))).unwrap(),
        }
    }
    let bucket = store.bucket(Space::Bytes, "");
    for entry in (0..SAMPLE_ENTRIES).step_by(5) {
        assert!(bucket.get(&sample_key(entry)).ok().is_none_or(|value| forged || is_sample_value(entry, &value)));
    }
});
