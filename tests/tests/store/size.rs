//! The cap, and what stays under it.

use crate::support::*;
use shadercache_core::{Bucket, Dropped, Options, Selector, Space};
use shadercache_tests::*;
use std::ops::{ControlFlow, Range};
use std::path::Path;
use tempfile::tempdir;

const CAP: u64 = 4 * MIB;

/// One run of an application: what misses is compiled and put. Returns the hits.
fn launch(dir: &Path, cap: u64, entries: Range<u64>) -> usize {
    let bucket = open(dir, &format!("game {}", entries.start), cap);
    let hits = play(&bucket, entries);
    bucket.store().wait_for_idle();
    hits
}

fn play(bucket: &Bucket, entries: Range<u64>) -> usize {
    let hit = |entry: &u64| {
        version_of(bucket, *entry).is_some() || {
            fill(bucket, [*entry]);
            false
        }
    };
    entries.filter(hit).count()
}

fn compressed_entries(bucket: &Bucket, app: &str) -> usize {
    let mut count = 0;
    let mut visit = |entry: &shadercache_core::Entry| {
        count += usize::from(entry.compressed);
        ControlFlow::Continue(())
    };
    bucket.store().for_each(&of_app(app), &mut visit).unwrap();
    count
}

#[test]
fn a_full_store_stays_between_85_and_105_percent_of_its_cap() {
    for (cap, max_len, count) in [(CAP, 16_000, 3000), (MIB, 40, 20_000), (256 << 10, 3000, 2000), (CAP, 300_000, 120)]
    {
        let dir = tempdir().unwrap();
        let (bucket, mut random) = (open(dir.path(), "game", cap), fastrand::Rng::with_seed(cap));
        let (mut least, mut most) = (u64::MAX, 0);
        for entry in 0..count {
            bucket.put(&key(entry), &compile(entry, 0, random.usize(..max_len))).unwrap();
            if entry % (count / 100) == 0 {
                let used = disk_bytes(dir.path());
                most = most.max(used);
                least = least.min(if entry > count * 3 / 4 { used } else { u64::MAX });
            }
        }
        assert!(bucket.store().summary().unwrap().counters.evictions > 0);
        assert!(least * 100 > cap * 85 && most * 100 <= cap * 105, "{least} to {most} of {cap}");
    }
}

#[test]
fn the_cap_holds_when_every_handle_is_short_lived_and_upkeep_gets_no_time() {
    let dir = tempdir().unwrap();
    for entry in 0..3000 {
        let bucket = open_without_upkeep(dir.path(), "script", MIB);
        fill(&bucket, [entry]);
        assert_eq!(count_hits(&bucket, entry.saturating_sub(9)..=entry) as u64, entry.min(9) + 1);
        assert!(disk_bytes(dir.path()) <= MIB / 100 * 105);
    }
    assert!(disk_bytes(dir.path()) > MIB / 100 * 85 && files(dir.path(), "").len() < 50);
}

#[test]
fn a_put_does_not_do_the_shrinking_for_a_lowered_cap() {
    let dir = tempdir().unwrap();
    fill(&open_without_upkeep(dir.path(), "game", 8 * CAP), 0..6000);
    let (before, lowered) =
        (disk_bytes(dir.path()), Options { max_bytes: Some(CAP), no_thread: true, ..options(dir.path(), "game", CAP) });
    let bucket = open_with(&lowered);
    fill(&bucket, [6000]);
    assert!((before - 2 * MIB..before).contains(&disk_bytes(dir.path())));
    bucket.store().wait_for_idle();
    assert!((CAP / 100 * 85..=CAP).contains(&disk_bytes(dir.path())));
}

#[test]
fn more_than_the_cap_fits_once_it_is_compressed() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", CAP);
    fill(&bucket, 0..1600);
    assert_eq!(count_hits(&bucket, 0..1600), 1600);
}

#[test]
fn an_entry_that_cannot_fit_is_refused_and_evicts_nothing() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", CAP);
    fill(&bucket, 0..900);
    assert_eq!(bucket.put(b"huge", &vec![1; CAP as usize]), Err(Dropped::TooLarge));
    assert_eq!(count_hits(&bucket, 0..900), 900);
    bucket.put(b"large", &vec![1; CAP as usize / 10 * 7]).unwrap();
    assert!(bucket.get(b"large").is_ok() && disk_bytes(dir.path()) <= CAP);
}

#[test]
fn a_loop_over_a_fifth_more_than_fits_hits_60_percent_from_its_third_pass() {
    let dir = tempdir().unwrap();
    launch(dir.path(), CAP, 0..6000);
    let entries = open(dir.path(), "count", CAP).store().summary().unwrap().entries * 12 / 10;
    let (separate, shared) = (tempdir().unwrap(), tempdir().unwrap());
    let one_handle = open(shared.path(), "game", CAP);
    for pass in 1..=5 {
        for hits in [launch(separate.path(), CAP, 0..entries), play(&one_handle, 0..entries)] {
            assert!(pass < 3 || hits as u64 * 100 >= entries * 60, "pass {pass}: {hits} of {entries}");
        }
    }
    assert!(one_handle.store().summary().unwrap().too_small);
}

#[test]
fn in_a_store_full_of_favourites_a_new_game_hits_by_its_third_launch() {
    let dir = tempdir().unwrap();
    for _round in 0..4 {
        (0..12).for_each(|game| _ = launch(dir.path(), CAP, game * 200..game * 200 + 200));
    }
    let hits = [0; 3].map(|_| launch(dir.path(), CAP, 10_000..11_000));
    assert!(hits[2] >= 950, "{hits:?}");
}

#[test]
fn games_played_once_do_not_push_out_a_favourite() {
    let dir = tempdir().unwrap();
    (0..3).for_each(|_| _ = launch(dir.path(), CAP, 0..300));
    (1..20).for_each(|game| _ = launch(dir.path(), CAP, game * 300..game * 300 + 300));
    assert_eq!(launch(dir.path(), CAP, 0..300), 300);
}

#[test]
fn replaced_entries_go_before_live_ones() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", CAP);
    fill(&bucket, 0..500);
    for version in 1..12 {
        (1000..1500).for_each(|entry| bucket.put(&key(entry), &value(entry, version)).unwrap());
    }
    assert_eq!(count_hits(&bucket, (0..500).chain(1000..1500)), 1000);
}

/// Main's dead space was not held against its share, so it came out of probation's.
#[test]
fn a_small_new_game_hits_on_its_second_launch_though_main_has_dead_space() {
    let dir = tempdir().unwrap();
    let twice = |entries: Range<u64>| [0; 2].map(|_| launch(dir.path(), CAP, entries.clone()))[1];
    (0..24).for_each(|game| _ = twice(game * 100..game * 100 + 100));
    let bucket = open(dir.path(), "patch", CAP);
    (0..2400).step_by(8).for_each(|entry| _ = bucket.remove(&key(entry)).unwrap());
    (24..40).for_each(|game| _ = twice(game * 40 + 5000..game * 40 + 5040));
    assert_eq!(twice(10_000..10_130), 130);
}

#[test]
fn an_old_game_that_is_launched_twice_again_lies_uncompressed() {
    let dir = tempdir().unwrap();
    (0..8).for_each(|game| _ = launch(dir.path(), 16 * MIB, game * 200..game * 200 + 200));
    let watcher = open(dir.path(), "watcher", CAP);
    assert_eq!(compressed_entries(&watcher, "game 0"), 200);
    assert_eq!([0; 2].map(|_| launch(dir.path(), CAP, 0..200)), [200; 2]);
    assert_eq!(compressed_entries(&watcher, "game 0"), 0);
}

#[test]
fn a_game_larger_than_the_hot_tier_does_not_churn_it() {
    let dir = tempdir().unwrap();
    (0..4).for_each(|_| _ = launch(dir.path(), 8 * MIB, 0..1000));
    let before = files(dir.path(), "hot");
    assert_eq!(launch(dir.path(), 8 * MIB, 0..1000), 1000);
    assert_eq!(files(dir.path(), "hot"), before);
}

#[test]
fn a_full_store_gives_up_most_of_its_hot_tier() {
    let dir = tempdir().unwrap();
    let hot_bytes = || files(dir.path(), "hot").iter().map(|file| file.metadata().unwrap().len()).sum::<u64>();
    launch(dir.path(), CAP, 0..500);
    assert!(hot_bytes() > CAP / 12);
    launch(dir.path(), CAP, 500..4000);
    assert!(hot_bytes() <= CAP / 16, "{}", hot_bytes());
}

#[test]
fn what_was_compressed_loosely_is_compressed_again_by_compact_and_only_once() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", 16 * MIB);
    let stored_bytes = |bucket: &Bucket| {
        let mut bytes = None;
        let first = Selector { key_prefixes: vec![hex(&key(0))], ..Selector::default() };
        let mut visit = |entry: &shadercache_core::Entry| {
            bytes = entry.compressed.then_some(entry.stored_bytes);
            ControlFlow::Break(())
        };
        bucket.store().for_each(&first, &mut visit).unwrap();
        bytes.unwrap()
    };
    // Literals that only a thorough compression shrinks.
    let mut random = fastrand::Rng::with_seed(1);
    let digits: Vec<_> = std::iter::repeat_with(|| random.u8(..16)).take(8000).collect();
    open(dir.path(), "game", 16 * MIB).put(&key(0), &[&digits[..], &digits].concat()).unwrap();
    launch(dir.path(), CAP, 1..800);
    let loose = stored_bytes(&bucket);
    compact(&bucket);
    assert!(stored_bytes(&bucket) < loose * 3 / 4, "{loose} to {}", stored_bytes(&bucket));
    let segments = files(dir.path(), "probation");
    compact(&bucket);
    assert_eq!((files(dir.path(), "probation"), damaged(&bucket)), (segments, 0));
}

#[test]
fn recipes_are_evicted_last() {
    let dir = tempdir().unwrap();
    let recipes = open(dir.path(), "game", MIB).store().bucket(Space::Recipes, "");
    fill(&recipes, 0..30);
    for round in 0..6 {
        (0..2).for_each(|_| _ = launch(dir.path(), MIB, round * 300..round * 300 + 300));
    }
    assert_eq!((count_hits(&recipes, 0..30), recipes.keys().len()), (30, 30));
    // A store of nothing but recipes still makes room.
    fill(&recipes, 30..2000);
    assert!(disk_bytes(dir.path()) <= MIB);
}

/// Upkeep copied the recipes round and round, since they were all that was left to evict.
#[test]
fn recipes_do_go_when_nothing_else_makes_room() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", MIB);
    let (recipes, mut random) = (bucket.store().bucket(Space::Recipes, ""), fastrand::Rng::with_seed(5));
    for entry in 0..60 {
        recipes.put(&key(entry), &std::iter::repeat_with(|| random.u8(..)).take(4000).collect::<Vec<_>>()).unwrap();
    }
    assert_eq!(bucket.put(b"large", &vec![1; MIB as usize / 4 * 3 - 100]), Ok(()));
    assert!((40..60).contains(&recipes.keys().len()));
}

#[test]
#[cfg(target_os = "linux")]
fn overhead_is_at_most_150_bytes_an_entry_and_opening_scans_nothing() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", 1024 * MIB);
    for entries in 1..=60_000 {
        bucket.put(&key(entries - 1), &[1; 9]).unwrap();
        assert!(entries % 1000 > 0 || disk_bytes(dir.path()) <= entries * (9 + 150) + MIB, "at {entries}");
    }
    assert_eq!(open_with(&options(dir.path(), "watcher", CAP)).store().summary().unwrap().entries, 60_000);
    let [bytes_read, heap] = numbers(&mut actor(dir.path(), CAP, "first-hit"));
    assert!(bytes_read < 4096 && heap < 16 << 10, "{bytes_read} {heap}");
}

#[test]
fn hits_and_puts_of_what_is_there_write_nothing() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", 64 * MIB);
    fill(&bucket, 0..100);
    compact(&bucket);
    fill(&bucket, 100..200);
    let before = contents(dir.path());
    assert_eq!(count_hits(&bucket, 0..200), 200);
    fill(&bucket, 0..200);
    assert!(contents(dir.path()) == before);
}

#[test]
fn the_cap_belongs_to_the_store() {
    let dir = tempdir().unwrap();
    let cap = || open(dir.path(), "watcher", MIB).store().summary().unwrap().max_bytes.value;
    fill(&open(dir.path(), "first", 100 * MIB), [0]);
    let modest = open(dir.path(), "modest", MIB);
    fill(&modest, 0..1000);
    assert_eq!((cap(), count_hits(&modest, 0..1000)), (100 * MIB, 1000));

    modest.store().set_limit(MIB).unwrap();
    assert!(cap() == MIB && (MIB / 100 * 85..=MIB).contains(&disk_bytes(dir.path())));
    assert!(modest.store().set_limit(1000).is_err());
    output(actor(dir.path(), CAP, "fill 0 1").env("SHADERCACHE_MAX_SIZE", "1.5G"));
    assert_eq!(cap(), 1536 * MIB);
}

#[test]
fn labels_of_applications_long_gone_are_dropped() {
    let dir = tempdir().unwrap();
    (0..600).for_each(|app| fill(&open(dir.path(), &format!("{app:0200}"), 256 << 10), [app]));
    assert!(files(dir.path(), "labels")[0].metadata().unwrap().len() < 128 << 10);
    purge(&open(dir.path(), "cleaner", MIB), &Selector::default());
    assert_eq!(files(dir.path(), "labels")[0].metadata().unwrap().len(), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn on_a_full_disk_puts_are_dropped_and_purge_works() {
    on_a_small_disk("full-disk");
}

#[test]
#[cfg(target_os = "linux")]
fn promotion_stops_at_the_disks_reserve() {
    on_a_small_disk("read-on-a-full-disk");
}

#[cfg(target_os = "linux")]
fn on_a_small_disk(role: &str) {
    let dir = tempdir().unwrap();
    let mounted = |program: &str| {
        let mut command = std::process::Command::new("unshare");
        let script = r#"mount -t tmpfs -o size=32m,mode=700 none "$1" && exec "$0" "$@""#;
        with_role(command.args(["--map-root-user", "--mount", "sh", "-c", script, program]), dir.path(), 0, role);
        command
    };
    if have(mounted("true").output().is_ok_and(|output| output.status.success()), "a mount namespace") {
        output(&mut mounted(ACTOR));
    }
}
