//! `inspect` on the store and on its entries.

use serde_json::json;

use crate::machine::{Machine, NEW_DRIVER, OLD_DRIVER, assert_has, du, hex_key, key, value};

#[test]
fn looking_at_a_missing_store_creates_nothing() {
    let machine = Machine::new();
    let report = machine.json(&["inspect"]);
    for field in ["entries", "disk_bytes", "hits", "misses"] {
        assert_eq!(report[field], 0, "{field}");
    }
    assert_eq!(machine.json(&["verify"])["entries"], 0);
    assert_eq!(machine.json(&["purge", "--all"])["removed"], 0);
    assert_eq!(machine.count(&[]), 0);
    assert!(!machine.path("store").exists());
}

#[test]
fn shows_the_store_with_counts_from_all_processes() {
    let machine = Machine::with_games();
    let bucket = machine.bucket("racer", OLD_DRIVER);
    assert_eq!([0, 1, 2, 99].map(|number| bucket.get(&key(number)).is_ok()), [true, true, true, false]);
    drop(bucket);

    let report = machine.json(&["inspect"]);
    assert_eq!([&report["entries"], &report["hits"], &report["misses"]], [50, 3, 1]);
    assert_eq!(report["disk_bytes"], du(&machine.path("store")));
    let group = |groups: &str, name: &str| {
        report[groups].as_array().unwrap().iter().find(|group| group["name"] == name).unwrap()["entries"].clone()
    };
    assert_eq!([group("apps", "racer"), group("apps", "puzzle")], [30, 30]);
    assert_eq!([group("drivers", OLD_DRIVER), group("drivers", NEW_DRIVER)], [30, 20]);

    let screen = machine.run(&["inspect"], 0).stdout;
    assert_has(&screen, &["(SHADERCACHE_DIR)", "4 GiB", "75% of 4 lookups", "1 absent", "racer", NEW_DRIVER, "█"]);
    assert!(screen.lines().count() <= 24, "{screen}");
    assert_eq!(machine.json(&["inspect"]), report, "looking must count as nothing");
}

#[test]
fn says_why_the_cache_is_off() {
    let mut machine = Machine::with_games();
    machine.env.push(("SHADERCACHE_DISABLE", "1".into()));
    assert_has(&machine.run(&["inspect"], 0).stdout, &["The cache is off", "SHADERCACHE_DISABLE"]);
    assert_has(&machine.run(&["purge", "--all"], 1).stderr, &["SHADERCACHE_DISABLE"]);
    assert_eq!(machine.held().len(), 50);
}

#[test]
fn says_when_the_cap_is_too_small() {
    use shadercache_tests::{open, open_with, open_without_upkeep, options};
    let hosts: [fn(&_, &_, _) -> _; 3] =
        [open, open_without_upkeep, |dir, app, cap| open_with(&options(dir, app, cap))];
    for (host, open) in hosts.into_iter().enumerate() {
        let machine = Machine::new();
        machine.run(&["limit", "1M"], 0);
        assert_eq!(machine.json(&["inspect"])["too_small"], false);
        for _launch in 0..4 {
            let bucket = open(&machine.path("store"), "racer", 0);
            for number in (0..800).filter(|&number| bucket.get(&key(number)).is_err()) {
                bucket.put(&key(number), &value(number)).unwrap();
            }
        }
        assert!(machine.run(&["inspect"], 0).stdout.contains("The cap is too small"), "host {host}");
    }
}

#[test]
fn finds_an_entry_by_the_start_of_its_key() {
    let machine = Machine::with_games();
    let report = machine.json(&["inspect", &hex_key(25)[..8].to_uppercase()]);
    assert_eq!((&report["key"], &report["size"]), (&json!(hex_key(25)), &json!(value(25).len())));
    assert_eq!((&report["driver"], &report["program"]), (&json!(OLD_DRIVER), &json!(null)));
    assert_has(&machine.run(&["inspect", &hex_key(99)], 1).stderr, &["no key starts with"]);
    assert_has(&machine.run(&["inspect", &ambiguous_prefix()], 2).stderr, &["more than one key"]);
}

/// A digit that starts several of the games' keys.
pub fn ambiguous_prefix() -> String {
    let digits: Vec<_> = (0..50).map(|number| hex_key(number)[..1].to_owned()).collect();
    digits.iter().find(|digit| digits.iter().filter(|other| other == digit).count() > 1).unwrap().clone()
}

#[test]
fn prints_a_program_as_tables_and_as_json() {
    let machine = Machine::new();
    let source = "#version 450\nlayout(location = 3) uniform vec4 tint;\nvoid main() { gl_Position = tint; }\n";
    std::fs::write(machine.path("sky.vert"), source).unwrap();
    let compiled = machine.json(&["compile", "--target", "opengl", "sky.vert"]);
    let key = compiled["results"][0]["key"].as_str().unwrap();
    assert_has(&machine.run(&["inspect", &key[..10]], 0).stdout, &[key, "tint", "vec4"]);
    assert_has(&machine.json(&["inspect", key])["program"].to_string(), &["tint"]);
    assert_eq!(machine.listed(&[], "key"), [key]);
}

#[test]
fn names_a_path_that_is_nothing_it_knows() {
    let machine = Machine::new();
    std::fs::write(machine.path("notes.txt"), "hello").unwrap();
    assert_has(&machine.run(&["inspect", "notes.txt"], 1).stderr, &["notes.txt is neither"]);
    assert_has(&machine.run(&["inspect", "."], 1).stderr, &["no Mesa cache"]);
    assert_has(&machine.run(&["inspect", "missing.pack"], 1).stderr, &["cannot read missing.pack"]);
}
