//! After a power cut there are the right bytes or a miss, and older entries survive.

use super::*;
use crate::Selector;
use crate::vfs::simulated::Event;

const OLD: u32 = 600;
const REPLACED: u32 = 700;
const PURGED: u32 = 720;
const NEW: u32 = 2400;

/// Puts, replaces, grows the index, trains, compresses, promotes, purges and compacts, with the threads
/// at work too. Returns when the first entries were safe, and when the purge had returned.
fn busy_day(disk: &Simulated, cap: u64) -> (usize, usize) {
    let first = open(disk, cap).patient();
    fill(&first, 0..PURGED);
    drop(first);
    disk.contents().date += DAY;
    disk.write_back();
    let settled = disk.contents().events.len();
    let bucket = open_with(disk, &options(cap));
    for entry in PURGED..NEW {
        put(&bucket, entry, 0);
        put(&bucket, OLD + entry % (REPLACED - OLD), (entry / 500) as u8);
        version_of(&bucket, entry % 60);
        if entry % 40 == 0 {
            bucket.store().wait_for_idle();
        }
    }
    let key_prefixes = (REPLACED..PURGED).map(|entry| crate::format::hex(&entry.to_le_bytes())).collect();
    bucket.store().purge(&Selector { key_prefixes, ..Selector::default() }, false, &mut |_, _| {}).unwrap();
    let purged = disk.contents().events.len();
    bucket.store().compact(&mut |_, _| {}).unwrap();
    (settled, purged)
}

fn cut_at_many_moments(cap: u64, evicts: bool) {
    let (disk, mut random) = (Simulated::new(), Rng::with_seed(cap));
    let (settled, purged) = busy_day(&disk, cap);
    let events = disk.contents().events.clone();
    // Cuts around a sync or a change of name are the likeliest to show a wrong order.
    let moments: Vec<_> = (0..events.len()).filter(|time| !matches!(events[*time], Event::Write { .. })).collect();
    for trial in 0..90 {
        let end = if trial % 3 == 0 { random.usize(..=events.len()) } else { random.choice(&moments).unwrap() + 1 };
        let garbles = trial % 2 == 0;
        let bucket = open(&disk.after_power_cut(end, garbles, &mut random), cap).patient();
        let found: Vec<_> = (0..NEW).map(|entry| version_of(&bucket, entry)).collect();
        let lost = found[..OLD as usize].iter().filter(|found| found.is_none()).count();
        assert!(lost == 0 || garbles || evicts || end < settled, "a cut at {end} lost {lost} older entries");
        assert!(
            end < purged || found[REPLACED as usize..PURGED as usize].iter().all(Option::is_none),
            "a purge was undone"
        );

        (OLD..REPLACED).for_each(|entry| put(&bucket, entry, 200));
        // A full store may have evicted it already.
        assert!(bucket.remove(&OLD.to_le_bytes()).unwrap() || evicts);
        bucket.store().wait_for_idle();
        assert_eq!(version_of(&bucket, OLD), None);
        let now: Vec<_> = (OLD + 1..REPLACED).map(|entry| version_of(&bucket, entry)).collect();
        assert!(
            now.iter().all(|found| *found == Some(200) || evicts && found.is_none()),
            "after a cut at {end}: {now:?}"
        );
    }
}

#[test]
fn in_a_store_with_room() {
    cut_at_many_moments(4 * MIB, false);
}

#[test]
fn in_a_store_that_evicts() {
    cut_at_many_moments(MIB / 2, true);
}
