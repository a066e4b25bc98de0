//! `push` and `pull` through a folder.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use tempfile::{TempDir, tempdir};

use crate::machine::{Machine, NEW_DRIVER, OLD_DRIVER, assert_has, flip_middle_byte, key, snapshot};

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempdir().unwrap())
    }

    /// With racer's entries 0 to 29, which make one pack.
    fn with_racer() -> (Self, Machine) {
        let (folder, machine) = (Self::new(), Machine::new());
        machine.fill("racer", OLD_DRIVER, 0..30);
        machine.run(&["push", folder.url()], 0);
        (folder, machine)
    }

    fn url(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    fn objects(&self, kind: &str) -> Vec<PathBuf> {
        snapshot(&self.0.path().join("v1").join(kind)).into_keys().collect()
    }
}

/// Holds for any remote that starts empty.
pub fn check_only_what_is_missing_travels(url: &str, env: &[(&'static str, String)]) {
    let (mut studio, mut player) = (Machine::with_games(), Machine::new());
    (studio.env, player.env) = (env.into(), env.into());
    let moved = |machine: &Machine, args: &[&str]| {
        let report = machine.json(&[&args[..1], &[url], &args[1..]].concat());
        (report["entries"].as_u64().unwrap(), report["bytes"].as_u64().unwrap())
    };
    let (entries, bytes) = moved(&studio, &["push"]);
    assert_eq!(entries, 50);
    assert_eq!(moved(&studio, &["push"]), (0, 0));

    let by_driver = moved(&player, &["pull", "--driver", "26.2.3"]);
    let by_app = moved(&player, &["pull", "--app", "puzzle"]);
    let rest = moved(&player, &["pull"]);
    assert_eq!([by_driver.0, by_app.0, rest.0], [20, 10, 20]);
    assert_eq!(by_driver.1 + by_app.1 + rest.1, bytes);
    assert_eq!([moved(&player, &["pull"]), moved(&player, &["push"])], [(0, 0); 2]);

    player.fill("racer", NEW_DRIVER, 50..52);
    let pushed = moved(&player, &["push"]);
    assert_eq!((pushed.0, moved(&studio, &["pull"])), (2, pushed));
    assert_eq!([studio.held().len(), player.held().len()], [52, 52]);
}

/// Holds for any remote that starts empty.
pub fn check_many_push_at_once(url: &str, env: &[(&'static str, String)]) {
    let mut machines: Vec<_> = (0..7).map(|_| Machine::new().with_env(env.into())).collect();
    let puller = machines.pop().unwrap();
    for (number, machine) in (0..).zip(&machines) {
        // Neighbours overlap, and pairs are identical.
        machine.fill("racer", OLD_DRIVER, number / 2 * 20..number / 2 * 20 + 30);
    }
    let start = |machine: &Machine| machine.command(&["push", url]).stdout(Stdio::null()).spawn().unwrap();
    let pushes: Vec<_> = machines.iter().map(start).collect();
    pushes.into_iter().for_each(|mut push| assert!(push.wait().unwrap().success()));
    assert_eq!(puller.json(&["pull", url])["entries"], 70);
    assert_eq!(puller.held(), Vec::from_iter(0..70));
}

/// Holds for any remote that starts empty.
pub fn check_a_second_machine_compiles_nothing(url: &str, env: &[(&'static str, String)]) {
    let machines = [(); 2].map(|()| Machine::new().with_env(env.into()));
    for machine in &machines {
        let source = "#version 450\n#include \"origin.glsl\"\nvoid main() { gl_Position = ORIGIN; }\n";
        fs::write(machine.path("sky.vert"), source).unwrap();
        fs::write(machine.path("origin.glsl"), "#define ORIGIN vec4(0)\n").unwrap();
    }
    let compiled = |machine: &Machine| machine.json(&["compile", "--target", "opengl", "sky.vert"])["compiled"].clone();
    assert_eq!(compiled(&machines[0]), 1);
    // The program, and the record of what it includes.
    assert_eq!(machines[0].json(&["push", url])["entries"], 2);
    assert_eq!(machines[1].json(&["pull", url])["entries"], 2);
    assert_eq!(compiled(&machines[1]), 0);
}

#[test]
fn only_what_is_missing_travels() {
    check_only_what_is_missing_travels(&format!("file://{}/new%20folder", Folder::new().url()), &[]);
}

#[test]
fn many_push_at_once() {
    check_many_push_at_once(Folder::new().url(), &[]);
}

#[test]
fn a_second_machine_compiles_nothing() {
    check_a_second_machine_compiles_nothing(Folder::new().url(), &[]);
}

#[test]
fn another_application_can_claim_entries_without_sending_them() {
    let (folder, _) = Folder::with_racer();
    let (other, player) = (Machine::new(), Machine::new());
    other.fill("puzzle", OLD_DRIVER, 25..30);
    assert_eq!(other.json(&["push", folder.url()])["bytes"], 0);
    assert_eq!(player.json(&["pull", folder.url(), "--app", "puzzle"])["entries"], 5);
    assert_eq!(player.count(&["--app", "puzzle"]), 5);
    assert_has(&player.run(&["pull", folder.url(), "--app", "chess"], 1).stderr, &["Nothing matches", "racer"]);
    assert_has(&other.run(&["push", folder.url(), "--app", "chess"], 1).stderr, &["Nothing matches", "puzzle"]);
    assert_eq!(player.count(&[folder.url(), "--app", "puzzle"]), 5);
}

#[test]
fn the_newest_value_is_pulled_and_a_local_one_is_kept() {
    let (folder, studio) = Folder::with_racer();
    fs::File::open(&folder.objects("manifests")[0]).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let (early, late) = (Machine::new(), Machine::new());
    early.run(&["pull", folder.url()], 0);
    studio.bucket("racer", OLD_DRIVER).put(&key(0), b"grown").unwrap();
    assert_eq!(studio.json(&["push", folder.url()])["entries"], 1);
    assert_eq!([&early, &late].map(|machine| machine.json(&["pull", folder.url()])["entries"].clone()), [0, 30]);
    assert_eq!(late.bucket("racer", OLD_DRIVER).get_vec(&key(0)).unwrap(), b"grown");
    assert_eq!(early.held().len(), 30);
}

#[test]
fn a_damaged_object_is_named_and_never_used() {
    for kind in ["packs", "manifests"] {
        let (folder, studio) = Folder::with_racer();
        let object = &folder.objects(kind)[0];
        flip_middle_byte(object);
        let player = Machine::new();
        let name = object.file_name().unwrap().to_str().unwrap();
        assert_has(&player.run(&["pull", folder.url()], 1).stderr, &[name, "damaged"]);
        assert_eq!(player.count(&[]), 0);

        fs::remove_file(object).unwrap();
        assert_eq!(studio.json(&["push", folder.url()])["entries"], 30);
        assert_eq!(player.json(&["pull", folder.url()])["entries"], 30);
    }
}

#[test]
fn another_pack_makes_up_for_a_damaged_one() {
    let (folder, _) = Folder::with_racer();
    let (overlap, other) = (Folder::new(), Machine::new());
    other.fill("racer", OLD_DRIVER, 20..35);
    other.run(&["push", overlap.url()], 0);
    flip_middle_byte(&folder.objects("packs")[0]);
    for (path, content) in snapshot(overlap.0.path()) {
        let copy = folder.0.path().join(path.strip_prefix(&overlap.0).unwrap());
        fs::write(&copy, content).unwrap();
        fs::File::open(copy).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    assert_eq!(Machine::new().json_with_status(&["pull", folder.url()], 1)["entries"], 15);
}

#[test]
fn a_push_that_stopped_before_its_manifest_shows_nothing() {
    let (folder, studio) = Folder::with_racer();
    let manifest = &folder.objects("manifests")[0];
    fs::rename(manifest, format!("{}#1", manifest.display())).unwrap();
    let player = Machine::new();
    assert_has(&player.run(&["pull", folder.url()], 0).stderr, &["Nothing has been pushed"]);
    assert_eq!(studio.json(&["push", folder.url()])["entries"], 30);
    assert_eq!(player.json(&["pull", folder.url()])["entries"], 30);
}

#[test]
fn pull_does_not_create_a_mistyped_folder() {
    let machine = Machine::new();
    assert_has(&machine.run(&["pull", "shaers"], 1).stderr, &["cannot use the folder shaers"]);
    assert!(!machine.path("shaers").exists());
}

/// `compile` and `exec` made its entries from the shaders beside it.
#[test]
fn a_released_remote_opens_whole() {
    let (machine, remote) = (Machine::new(), "./remote");
    let sample = PathBuf::from(env!("CARGO_MANIFEST_DIR")).with_file_name("tests/released/remote-1");
    shadercache_tests::copy_store(&sample, &machine.path(remote));
    assert_eq!(machine.json(&["pull", remote, "--app", "game"])["entries"], 4);
    let mut names = machine.listed(&[], "name");
    names.sort_by_key(ToString::to_string);
    assert_eq!(names, ["shaders/sky.frag (what it reads)", "shaders/sky.frag", "sky.frag (what it reads)", "sky.frag"]);
    assert_has(&machine.run(&["list"], 0).stdout, &["\n502105a1d3651b35 "]);
    // Only another glslang may make this miss.
    assert_eq!(machine.json(&["compile", "--target", "vulkan1.2", &format!("{remote}/shaders")])["hits"], 1);
}

/// Windows refuses to replace it.
#[test]
fn a_push_succeeds_while_another_has_the_same_pack_open() {
    let (folder, machine) = Folder::with_racer();
    let _held = fs::File::open(&folder.objects("packs")[0]).unwrap();
    fs::remove_file(&folder.objects("manifests")[0]).unwrap();
    assert_eq!(machine.json(&["push", folder.url()])["entries"], 30);
    assert_eq!(Machine::new().json(&["pull", folder.url()])["entries"], 30);
}
