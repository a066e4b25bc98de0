//! Tests that need what cannot be arranged from outside: a power cut, a network mount, a month
//! going by, keys with one hash, and forged checksums.

use crate::disk::{Access, Item};
use crate::format::record::Trailer;
use crate::format::slot::{Tag, TaggedKey};
use crate::os::journal::{self, Event};
use crate::session::Patience;
use crate::{Bucket, Options, Selector, Space, Store};
use fastrand::Rng;
use std::collections::HashMap;
use std::path::Path;
use tempfile::tempdir;

fn open(dir: &Path, cap: u64) -> Bucket {
    let (dir, packs) = (Some(dir.to_owned()), Some(Vec::new()));
    let options = Options {
        dir,
        packs,
        disabled: Some(false),
        initial_max_bytes: Some(cap),
        no_thread: true,
        ..Options::default()
    };
    Store::open(&options).bucket(Space::Bytes, "driver")
}

fn value(entry: u32, version: u8) -> Vec<u8> {
    let mut random = Rng::with_seed(u64::from(entry) << 8 | u64::from(version));
    let noise: Vec<_> = std::iter::repeat_with(|| random.u8(..)).take(300).collect();
    [&[version][..], &noise, &noise, &[b'x'; 1400]].concat()
}

fn put(bucket: &Bucket, entry: u32, version: u8) {
    bucket.put(&entry.to_le_bytes(), &value(entry, version)).unwrap();
}

fn version_of(bucket: &Bucket, entry: u32) -> Option<u8> {
    let hit = bucket.get(&entry.to_le_bytes()).ok()?;
    assert!(*hit == value(entry, hit[0]), "entry {entry} has bytes that were never put");
    Some(hit[0])
}

/// Writes what a disk might hold after `events` and a power cut. All before `settled` is safe.
/// Each later write that was not synced lands, vanishes or, if `garbles`, turns to garbage; and
/// each change of a name that was not synced happens or does not.
fn cut_power(events: &[Event], settled: usize, garbles: bool, random: &mut Rng, dir: &Path) {
    let mut synced: HashMap<usize, usize> = HashMap::new();
    let mut names_synced = settled;
    for (time, event) in events.iter().enumerate() {
        match event {
            Event::Sync { file } => _ = synced.insert(*file, time),
            Event::SyncNames => names_synced = names_synced.max(time),
            _ => {}
        }
    }
    let mut contents: HashMap<usize, Vec<u8>> = HashMap::new();
    let (mut on_disk, mut in_memory) = (HashMap::new(), HashMap::new());
    for (time, event) in events.iter().enumerate() {
        let happens = time < names_synced || random.bool();
        match event {
            Event::Write { file, offset, bytes } => {
                let safe = time < settled || synced.get(file).is_some_and(|sync| time < *sync);
                let fate = if safe { 0 } else { random.u8(..2 + u8::from(garbles)) };
                if fate != 1 {
                    let (content, range) =
                        (contents.entry(*file).or_default(), *offset as usize..*offset as usize + bytes.len());
                    content.resize(content.len().max(range.end), 0);
                    if fate == 0 { content[range].copy_from_slice(bytes) } else { random.fill(&mut content[range]) }
                }
            }
            Event::Create { name, file } => {
                in_memory.insert(name, *file);
                on_disk.extend(happens.then_some((name, *file)));
            }
            Event::Rename { from, to } => {
                let file = in_memory[from];
                if happens {
                    on_disk.remove(from);
                    on_disk.insert(to, file);
                }
            }
            Event::Remove { name } if happens => _ = on_disk.remove(name),
            _ => {}
        }
    }
    std::fs::create_dir(dir.join("v1")).unwrap();
    for (name, file) in on_disk {
        std::fs::write(dir.join("v1").join(name), contents.get(&file).map_or(&[][..], |content| content)).unwrap();
    }
}

const OLD: u32 = 600;
const REPLACED: u32 = 700;
const PURGED: u32 = 720;
const NEW: u32 = 2000;

/// Puts, replaces, grows the index, trains, compresses, promotes, purges and compacts.
/// Returns the events, when the first entries were safe, and when the purge had returned.
fn busy_day(cap: u64) -> (Vec<Event>, usize, usize) {
    let dir = tempdir().unwrap();
    journal::start();
    let bucket = open(dir.path(), cap);
    (0..PURGED).for_each(|entry| put(&bucket, entry, 0));
    let settled = journal::len();
    for entry in PURGED..NEW {
        put(&bucket, entry, 0);
        put(&bucket, OLD + entry % (REPLACED - OLD), (entry / 500) as u8);
        version_of(&bucket, entry % 60);
        if entry % 100 == 0 {
            bucket.store().wait_for_idle();
        }
    }
    let key_prefixes = (REPLACED..PURGED).map(|entry| crate::admin::hex(&entry.to_le_bytes())).collect();
    bucket.store().purge(&Selector { key_prefixes, ..Selector::default() }, false, &mut |_, _| {}).unwrap();
    let purged = journal::len();
    bucket.store().compact(&mut |_, _| {}).unwrap();
    drop(bucket);
    (journal::finish(), settled, purged)
}

#[test]
fn after_a_power_cut_there_are_the_right_bytes_or_a_miss() {
    for (cap, evicts) in [(4 << 20, false), (512 << 10, true)] {
        let ((events, settled, purged), mut random) = (busy_day(cap), Rng::with_seed(cap));
        // Cuts around a sync or a change of name are the likeliest to show a wrong order.
        let moments: Vec<_> = (0..events.len()).filter(|time| !matches!(events[*time], Event::Write { .. })).collect();
        for trial in 0..60 {
            let end = if trial % 3 == 0 { random.usize(..=events.len()) } else { random.choice(&moments).unwrap() + 1 };
            let (dir, garbles) = (tempdir().unwrap(), trial % 2 == 0);
            cut_power(&events[..end], if end < settled { 0 } else { settled }, garbles, &mut random, dir.path());

            let bucket = open(dir.path(), cap);
            let found: Vec<_> = (0..NEW).map(|entry| version_of(&bucket, entry)).collect();
            let lost = found[..OLD as usize].iter().filter(|found| found.is_none()).count();
            assert!(lost == 0 || garbles || evicts || end < settled, "a cut at {end} lost {lost} older entries");
            assert!(
                end < purged || found[REPLACED as usize..PURGED as usize].iter().all(Option::is_none),
                "a purge was undone"
            );

            (OLD..REPLACED).for_each(|entry| put(&bucket, entry, 200));
            assert_eq!(bucket.remove(&OLD.to_le_bytes()), Ok(true));
            bucket.store().wait_for_idle();
            assert_eq!(version_of(&bucket, OLD), None);
            assert!((OLD + 1..REPLACED).all(|entry| version_of(&bucket, entry) == Some(200)), "after a cut at {end}");
        }
    }
}

#[test]
fn nothing_is_mapped_on_a_network_mount() {
    let dir = tempdir().unwrap();
    journal::REMOTE.set(true);
    let bucket = open(dir.path(), 64 << 20);
    (0..100).for_each(|entry| put(&bucket, entry, 0));
    assert!((0..100).all(|entry| version_of(&bucket, entry) == Some(0)));
    assert!(!std::fs::read_to_string("/proc/self/maps").unwrap().contains(dir.path().to_str().unwrap()));
}

#[test]
fn a_dead_drivers_favourites_go_before_what_is_new() {
    let dir = tempdir().unwrap();
    for _launch in 0..3 {
        let bucket = open(dir.path(), 1 << 20);
        (0..1200).for_each(|entry| put(&bucket, entry, 0));
    }
    journal::CLOCK_AHEAD.set(40 * 24 * 3_600_000);
    let bucket = open(dir.path(), 1 << 20);
    (5000..6600).for_each(|entry| put(&bucket, entry, 0));
    assert!((5000..6600).all(|entry| version_of(&bucket, entry).is_some()));
    let month_old =
        Selector { older_than: Some(std::time::Duration::from_secs(30 * 24 * 3600)), ..Selector::default() };
    assert!((1..1000).contains(&bucket.store().purge(&month_old, false, &mut |_, _| {}).unwrap().removed));
    assert_eq!(bucket.store().summary().unwrap().entries, 1600);
}

#[test]
fn keys_with_the_same_hash_all_stay() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), 64 << 20);
    let (session, keys) = (bucket.store().session(), [b"a", b"b", b"c", b"d"]);
    let tagged = |key: &'static [u8; 1]| TaggedKey { tag: Tag::new(Space::Bytes, false, b"any"), key };
    for key in keys.into_iter().chain(keys) {
        let item = Item { key: tagged(key), value: key, trailer: Trailer::plain(key, 0), driver: "", apps: &[] };
        session.put(&item, Patience::Host).unwrap();
    }
    assert_eq!(session.remove(tagged(b"b")), Ok(true));
    bucket.store().compact(&mut |_, _| {}).unwrap();
    assert_eq!(
        keys.map(|key| session.get(tagged(key), Access::Borrow).ok().map(|hit| hit[0])),
        [Some(b'a'), None, Some(b'c'), Some(b'd')]
    );
}

/// zstd refused it only when asked to compress, so every step of upkeep failed and the store filled up.
#[test]
fn a_dictionary_that_is_intact_but_unusable_is_replaced() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), 1 << 20);
    put(&bucket, 0, 0);
    let driver = crate::format::labels::Labels::default().driver_id("driver");
    let magic_then_nonsense = [&0xec30_a437_u32.to_le_bytes()[..], &[0xff; 200]].concat();
    let path = dir.path().join(format!("v1/dictionary-{:04x}", driver.0));
    std::fs::write(path, crate::format::frame::twice(&magic_then_nonsense)).unwrap();
    (1..1000).for_each(|entry| put(&bucket, entry, 0));
    assert!((0..1000).all(|entry| version_of(&bucket, entry).is_some()));
}
