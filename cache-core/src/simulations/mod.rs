//! The store on a simulated disk.

mod batches;
mod copies;
mod interruptions;
mod oddities;
mod power_cuts;
mod windows_rules;

use crate::vfs::simulated::Simulated;
use crate::{Bucket, Options, Space, Store};
use fastrand::Rng;
use std::ops::Range;
use std::sync::Arc;

const DIR: &str = if cfg!(windows) { "C:\\store" } else { "/store" };
const MIB: u64 = 1 << 20;
const DAY: u32 = 24 * 3600;

fn options(cap: u64) -> Options {
    let (dir, app, packs) = (Some(DIR.into()), Some("game".into()), Some(Vec::new()));
    Options { dir, app, packs, disabled: Some(false), initial_max_bytes: Some(cap), ..Options::default() }
}

fn open_with(disk: &Simulated, options: &Options) -> Bucket {
    Store::open_on(options, disk.mount()).bucket(Space::Bytes, "driver")
}

/// With no thread, and so with no upkeep unless it is asked for.
fn open(disk: &Simulated, cap: u64) -> Bucket {
    open_with(disk, &Options { no_thread: true, ..options(cap) })
}

fn value(entry: u32, version: u8) -> Vec<u8> {
    let mut random = Rng::with_seed(u64::from(entry) << 8 | u64::from(version));
    let noise: Vec<_> = std::iter::repeat_with(|| random.u8(..)).take(300).collect();
    [&[version][..], &noise, &noise, &[b'x'; 1400]].concat()
}

fn put(bucket: &Bucket, entry: u32, version: u8) {
    bucket.put(&entry.to_le_bytes(), &value(entry, version)).unwrap();
}

fn fill(bucket: &Bucket, entries: Range<u32>) {
    entries.for_each(|entry| put(bucket, entry, 0));
}

fn version_of(bucket: &Bucket, entry: u32) -> Option<u8> {
    let hit = bucket.get(&entry.to_le_bytes()).ok()?;
    assert!(*hit == value(entry, hit[0]), "entry {entry} has bytes that were never put");
    Some(hit[0])
}

fn count_hits(bucket: &Bucket, entries: Range<u32>) -> usize {
    entries.filter_map(|entry| version_of(bucket, entry)).count()
}
