//! `export`, `import`, and packs under `inspect` and `verify`.

use std::fs;

use crate::machine::{Machine, OLD_DRIVER, assert_has, flip_middle_byte};

/// A new machine that has the games' pack as `games.pack`.
fn receiver(selectors: &[&str]) -> Machine {
    let receiver = Machine::new();
    let pack = receiver.path("games.pack");
    Machine::with_games().run(&[&["export", pack.to_str().unwrap()], selectors].concat(), 0);
    receiver
}

#[test]
fn a_pack_carries_a_selection_with_its_labels() {
    let machine = receiver(&["--app", "puzzle"]);
    assert_eq!(machine.json(&["inspect", "games.pack"])["entries"], 30);
    assert_has(&machine.run(&["inspect", "games.pack"], 0).stdout, &["30 entries", "puzzle", OLD_DRIVER]);
    assert_eq!(machine.json(&["verify", "games.pack"])["entries"], 30);
    assert_eq!(machine.json(&["import", "games.pack", "--driver", "26.2.3"])["entries"], 20);
    let rest = machine.json(&["import", "games.pack"]);
    assert_eq!([&rest["entries"], &rest["present"]], [10, 20]);
    assert_eq!(machine.count(&["--app", "puzzle"]), 30);
    assert_eq!(machine.held(), Vec::from_iter(20..50));
}

#[test]
fn the_same_entries_give_the_same_bytes() {
    let (forwards, backwards) = (Machine::new(), Machine::new());
    forwards.fill("racer", OLD_DRIVER, 0..40);
    (0..40).rev().for_each(|number| backwards.fill("racer", OLD_DRIVER, number..number + 1));
    backwards.run(&["compact"], 0);
    let packs = [forwards, backwards].map(|machine| {
        assert_eq!(machine.json(&["export", "a.pack"])["entries"], 40);
        fs::read(machine.path("a.pack")).unwrap()
    });
    assert!(packs[0] == packs[1]);
}

#[test]
fn a_damaged_pack_costs_only_what_it_lost() {
    let machine = receiver(&[]);
    flip_middle_byte(&machine.path("games.pack"));
    assert_eq!(machine.json_with_status(&["verify", "games.pack"], 1)["damaged"], 1);
    let report = machine.json_with_status(&["import", "games.pack"], 1);
    assert_eq!([&report["entries"], &report["damaged"]], [49, 1]);
    assert_eq!(machine.held().len(), 49);
}

#[test]
fn export_replaces_a_pack_and_nothing_else() {
    let machine = Machine::with_games();
    machine.run(&["export", "a.pack"], 0);
    assert_eq!(machine.json(&["export", "a.pack", "--app", "racer"])["entries"], 30);
    assert_has(&machine.run(&["export", "a.pack", "--app", "racr"], 1).stderr, &["Nothing matches", "racer"]);
    assert_eq!(machine.json(&["inspect", "a.pack"])["entries"], 30);
    fs::write(machine.path("sky.vert"), "void main() {}").unwrap();
    assert_has(&machine.run(&["export", "sky.vert"], 1).stderr, &["is not a pack"]);
    assert_eq!(fs::read(machine.path("sky.vert")).unwrap(), b"void main() {}");
}

/// The warning read a count that no handle kept, so it never came.
#[test]
fn an_import_that_evicts_says_so() {
    let (machine, small) = (Machine::new(), Machine::new());
    machine.fill("racer", OLD_DRIVER, 0..200);
    let pack = machine.path("racer.pack");
    machine.run(&["export", pack.to_str().unwrap()], 0);
    small.run(&["limit", "256K"], 0);
    let run = small.run(&["import", pack.to_str().unwrap()], 0);
    assert_has(&run.stderr, &["making room evicted"]);
    let store = small.json(&["inspect"]);
    assert_eq!(store["entries"].as_u64().unwrap() + store["evictions"].as_u64().unwrap(), 200);
}
