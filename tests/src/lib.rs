//! What tests share with each other, and with the processes that they start.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::*;

use shadercache_core::{Bucket, Options, Space, Store};
use std::path::{Path, PathBuf};

/// A mebibyte.
pub const MIB: u64 = 1 << 20;

/// How many keys the processes that are held to a model share.
pub const MODEL_KEYS: u64 = 300;

/// Whether the store has Linux's own calls, and so maps its files.
pub const IS_LINUX_FLAVOUR: bool = cfg!(all(target_os = "linux", not(feature = "posix")));

/// Passes `available` on. A test that lacks something says so, and fails under `CI=true`.
pub fn have(available: bool, what: &str) -> bool {
    if !available {
        skip(what);
    }
    available
}

/// As [`have`], where `what` is known to be missing.
pub fn skip(what: &str) {
    assert!(std::env::var_os("CI").is_none_or(|ci| ci != "true"), "this test needs {what}");
    eprintln!("skipped: this test needs {what}");
}

/// Options that take nothing from the environment but the cap.
pub fn options(dir: &Path, app: &str, cap: u64) -> Options {
    let (dir, app) = (Some(dir.to_owned()), Some(app.to_owned()));
    Options {
        dir,
        app,
        packs: Some(Vec::new()),
        disabled: Some(false),
        initial_max_bytes: Some(cap),
        ..Options::default()
    }
}

/// Opens a store's plain key space.
pub fn open_with(options: &Options) -> Bucket {
    Store::open(options).bucket(Space::Bytes, "test driver")
}

/// A handle with no thread, whose puts do their own upkeep, so that a test does the same every time.
pub fn open(dir: &Path, app: &str, cap: u64) -> Bucket {
    open_without_upkeep(dir, app, cap).patient()
}

/// Stands for a host whose threads never get any time.
pub fn open_without_upkeep(dir: &Path, app: &str, cap: u64) -> Bucket {
    open_with(&Options { no_thread: true, ..options(dir, app, cap) })
}

/// The key of the entry with this number.
pub fn key(entry: u64) -> [u8; 32] {
    let mut key = [0; 32];
    fastrand::Rng::with_seed(entry).fill(&mut key);
    key
}

/// A stand-in compiler: its output is a pure function of its input, and begins with the version.
/// It compresses to about a third, and entries have enough in common to train a dictionary on.
pub fn compile(entry: u64, version: u64, len: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(entry ^ version.rotate_left(32));
    let mut value = version.to_le_bytes().to_vec();
    while value.len() < len {
        let mut phrase = fastrand::Rng::with_seed(random.u64(..64));
        value.extend(
            [random.u64(..), phrase.u64(..), phrase.u64(..), phrase.u64(..)].map(u64::to_le_bytes).as_flattened(),
        );
    }
    value.truncate(len);
    value
}

/// What [`compile`] gives at a length between 8 bytes and 8 KiB that suits the entry and version.
pub fn value(entry: u64, version: u64) -> Vec<u8> {
    compile(entry, version, fastrand::Rng::with_seed(!entry ^ version << 20).u64(8..8192) as usize)
}

/// The version of an entry that was put with [`value`], if it hits. Panics on any other bytes.
pub fn version_of(bucket: &Bucket, entry: u64) -> Option<u64> {
    Some(checked_version(entry, &bucket.get(&key(entry)).ok()?))
}

/// The version of a hit on `entry`, which must be what [`value`] gave.
pub fn checked_version(entry: u64, hit: &[u8]) -> u64 {
    let version = u64::from_le_bytes(*hit.first_chunk().expect("a value begins with its version"));
    assert!(*hit == value(entry, version), "entry {entry} has bytes that were never put");
    version
}

/// Puts version 0 of each entry.
pub fn fill(bucket: &Bucket, entries: impl IntoIterator<Item = u64>) {
    for entry in entries {
        bucket.put(&key(entry), &value(entry, 0)).unwrap_or_else(|why| panic!("entry {entry}: {why}"));
    }
}

/// How many of the entries hit.
pub fn count_hits(bucket: &Bucket, entries: impl IntoIterator<Item = u64>) -> usize {
    entries.into_iter().filter_map(|entry| version_of(bucket, entry)).count()
}

/// As `du` counts.
pub fn disk_bytes(path: &Path) -> u64 {
    let inside = std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| disk_bytes(&entry.path()));
    inside.sum::<u64>() + path.symlink_metadata().map_or(0, |file| room_taken(&file))
}

/// The files under `dir`, sorted.
pub fn all_files(dir: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = paths.flat_map(|path| if path.is_dir() { all_files(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

/// Copies the files under `from`, with their folders.
pub fn copy_store(from: &Path, to: &Path) {
    for file in all_files(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::copy(file, copy).unwrap();
    }
}
