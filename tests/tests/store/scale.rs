//! Cost stays linear in the number of applications, drivers and packs. It is counted, not timed.

use crate::support::*;
use shadercache_core::{Options, Pack, Selector, Space};
use shadercache_tests::*;
use tempfile::tempdir;

const CAP: u64 = 256 * MIB;

/// This thread's calls to read, and the bytes that they gave.
fn reads() -> [u64; 2] {
    let counts = std::fs::read_to_string("/proc/thread-self/io").unwrap();
    ["syscr: ", "rchar: "].map(|name| counts.lines().find_map(|line| line.strip_prefix(name)).unwrap().parse().unwrap())
}

fn reads_in(work: impl FnOnce()) -> [u64; 2] {
    let before = reads();
    work();
    std::array::from_fn(|index| reads()[index] - before[index])
}

#[test]
fn a_thousand_applications_that_share_shaders_all_keep_their_names() {
    const SHARED: usize = 60;
    let (dir, mut random) = (tempdir().unwrap(), fastrand::Rng::with_seed(1));
    for app in 0..1000 {
        let bucket = open(&dir.path().join("store"), &format!("game {app}"), CAP);
        random
            .choose_multiple(0..600, SHARED)
            .into_iter()
            .for_each(|entry| bucket.put(&key(entry), b"shared").unwrap());
    }
    let assert_named = |name: &str| {
        let bucket = open(&dir.path().join(name), "watcher", CAP);
        compact(&bucket);
        let summary = bucket.store().summary().unwrap();
        assert!(summary.apps.len() == 1000 && summary.apps.iter().all(|app| app.entries == SHARED as u64));
        assert!(summary.disk_bytes < 1000 * SHARED as u64 * 10 + MIB / 2, "{}", summary.disk_bytes);
        bucket
    };
    let pack = dir.path().join("pack");
    assert_named("store").store().export(&Selector::default(), &pack, &mut |_, _| {}).unwrap();
    let copy = open(&dir.path().join("copy"), "importer", CAP);
    copy.store().import(&Pack::open(&pack).unwrap(), &Selector::default(), &mut |_, _| {}).unwrap();
    assert_named("copy");
}

#[test]
fn twenty_drivers_that_take_turns_cost_what_they_do_one_after_another() {
    let [in_turns, in_order] = [1, 300].map(|run| {
        let dir = tempdir().unwrap();
        let store = open_without_upkeep(dir.path(), "game", 4 * CAP).store().clone();
        let drivers: Vec<_> = (0..20).map(|driver| store.bucket(Space::Bytes, &format!("driver {driver}"))).collect();
        (0..6000).for_each(|entry| fill(&drivers[(entry / run % 20) as usize], [entry]));
        reads_in(|| {
            compact(&drivers[0]);
            assert!(files(dir.path(), "dictionary").len() >= 15);
            assert!((0..6000).all(|entry| drivers[0].get_vec(&key(entry)).is_ok()));
        })[1]
    });
    assert!(in_turns < in_order * 3 / 2, "{in_turns} bytes read, against {in_order}");
}

#[test]
fn a_miss_reads_none_of_two_hundred_packs() {
    let (dir, packs) = (tempdir().unwrap(), tempdir().unwrap());
    for pack in 0..200 {
        let bucket = open(&dir.path().join("source"), &format!("{pack}"), CAP);
        fill(&bucket, pack * 5..pack * 5 + 5);
        bucket
            .store()
            .export(&of_app(&format!("{pack}")), &packs.path().join(format!("{pack}")), &mut |_, _| {})
            .unwrap();
    }
    let bucket = open_with(&Options {
        packs: Some(vec![packs.path().into()]),
        ..options(&dir.path().join("empty"), "player", CAP)
    });
    assert_eq!(count_hits(&bucket, 0..1000), 1000);
    let [calls, _] = reads_in(|| assert_eq!(count_hits(&bucket, 1000..2000), 0));
    assert!(calls < 20, "{calls}");
}
