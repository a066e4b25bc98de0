//! `purge`, `limit`, `compact` and `verify`.

use std::fs;

use crate::inspect::ambiguous_prefix;
use crate::machine::{Machine, NEW_DRIVER, OLD_DRIVER, assert_has, du, hex_key, key, snapshot, value};

#[test]
fn each_selector_removes_what_its_dry_run_said() {
    let cases: [(&[&str], Vec<u32>); 5] = [
        (&["--all"], vec![]),
        (&["--app", "racer"], (20..50).collect()),
        (&["--driver", "26.2.3"], (0..30).collect()),
        (&["--older-than", "1d"], (0..50).collect()),
        (&[&hex_key(0), &hex_key(1)[..8]], (2..50).collect()),
    ];
    for (selector, kept) in cases {
        let machine = Machine::with_games();
        let before = machine.json(&["list"]);
        let predicted = machine.json(&[&["purge", "--dry-run"], selector].concat());
        assert_eq!(machine.json(&["list"]), before, "{selector:?}");
        let purged = machine.json(&[&["purge"], selector].concat());
        assert_eq!([&predicted["removed"], &purged["removed"]], [50 - kept.len(); 2], "{selector:?}");
        assert_eq!(machine.held(), kept, "{selector:?}");
    }
}

#[test]
fn the_space_really_comes_back() {
    let machine = Machine::with_games();
    machine.fill("big", NEW_DRIVER, 1000..3000);
    let disk = || du(&machine.path("store"));
    let before = disk();
    let predicted = machine.json(&["purge", "--to-size", "6M", "--dry-run"]);
    let purged = machine.json(&["purge", "--to-size", "6M"]);
    assert!((5 << 20..=6 << 20).contains(&disk()), "{}", disk());
    assert_eq!(predicted["removed"], purged["removed"]);
    for report in [predicted, purged] {
        assert!(report["freed_bytes"].as_u64().unwrap().abs_diff(before - disk()) < before / 20, "{report}");
    }
    machine.run(&["purge", "--app", "big"], 0);
    assert!(disk() < 1 << 20, "{}", disk());
}

#[test]
fn a_running_game_keeps_what_it_borrowed_and_goes_on() {
    let machine = Machine::with_games();
    let game = machine.bucket("racer", OLD_DRIVER);
    let borrowed = game.get(&key(3)).unwrap();
    let report = machine.json(&["purge", "--all"]);
    assert_eq!(report["removed"], 50);
    assert!(report["held_bytes"].as_u64().unwrap() > 0, "{report}");
    assert_eq!(*borrowed, value(3)[..]);
    assert!(game.get(&key(3)).is_err());
    game.put(&key(7), &value(7)).unwrap();
    assert_eq!(machine.held(), [7]);
}

#[test]
fn a_slip_removes_nothing() {
    let machine = Machine::with_games();
    for args in [&["purge"][..], &["purge", "--all", "--app", "racer"], &["purge", "--app", ""], &["purge", ""]] {
        machine.run(args, 2);
    }
    assert_has(&machine.run(&["purge", &ambiguous_prefix()], 2).stderr, &["more than one key"]);
    let typo = machine.run(&["purge", "--app", "racr"], 0);
    assert_has(&typo.stderr, &["Nothing matches", "racer", "puzzle", OLD_DRIVER, NEW_DRIVER]);
    assert_eq!(machine.held().len(), 50);
}

#[test]
fn purge_touches_only_its_own_files() {
    let machine = Machine::with_games();
    fs::write(machine.path("store/thesis.txt"), "mine").unwrap();
    machine.run(&["purge", "--all"], 0);
    assert_eq!(fs::read(machine.path("store/thesis.txt")).unwrap(), b"mine");
}

#[test]
fn a_limit_lasts_and_holds_at_once() {
    let machine = Machine::new();
    assert_eq!(machine.json(&["limit"])["max_bytes"], 4u64 << 30);
    machine.fill("big", NEW_DRIVER, 0..2000);
    assert_eq!(machine.json(&["limit", "1.5M"])["max_bytes"], 3 << 19);
    assert_eq!(machine.json(&["limit"])["max_bytes"], 3 << 19);
    assert!(du(&machine.path("store")) <= (3 << 19) * 105 / 100);
}

#[test]
fn compact_shrinks_the_store_and_loses_nothing() {
    let machine = Machine::new();
    machine.fill("racer", OLD_DRIVER, 0..500);
    let before = du(&machine.path("store"));
    let report = machine.json(&["compact"]);
    assert_eq!(report["disk_bytes"], du(&machine.path("store")));
    assert!(report["disk_bytes"].as_u64().unwrap() < before * 3 / 4, "{report}");
    assert_eq!((machine.count(&[]), machine.held().len()), (500, 100));
}

#[test]
fn verify_finds_one_flipped_byte() {
    let machine = Machine::with_games();
    let report = machine.json(&["verify"]);
    assert_eq!([&report["entries"], &report["damaged"]], [50, 0]);
    for (path, mut bytes) in snapshot(&machine.path("store")) {
        if let Some(at) = bytes.windows(64).position(|window| *window == value(5)[..64]) {
            bytes[at] ^= 1;
            fs::write(path, bytes).unwrap();
        }
    }
    let report = machine.json_with_status(&["verify"], 1);
    assert_eq!([&report["entries"], &report["damaged"]], [50, 1]);
}
