//! Which processes count as one application. Each launch is this test program, under another name.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use shadercache_core::programs::{PipelineCache, Recipes};
use shadercache_core::{Options, Store};
use tempfile::TempDir;

/// Prints what this application has stored, then stores `STORE_THIS`.
#[test]
#[ignore = "the other tests run it"]
fn launched() {
    let Ok(word) = env::var("STORE_THIS") else { return };
    let store = Store::open(&Options::default());
    let (recipes, pipelines) = (Recipes::new(&store), PipelineCache::new(&store, "driver", b"gpu"));
    let mut found: Vec<_> = recipes.iter().map(|recipe| recipe.to_vec()).collect();
    found.sort();
    found.extend(pipelines.load().map(|blob| blob.to_ascii_uppercase()));
    println!("\nfound [{}]", String::from_utf8_lossy(&found.join(&b' ')));
    recipes.add(word.as_bytes()).unwrap();
    pipelines.save(word.as_bytes()).unwrap();
}

struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        // On this program's file system, where it can be linked.
        Self(tempfile::tempdir_in(env::current_exe().unwrap().parent().unwrap()).unwrap())
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file.replace("{exe}", env::consts::EXE_SUFFIX))
    }

    fn install(&self, file: &str) -> &Self {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::hard_link(env::current_exe().unwrap(), self.path(file)).unwrap();
        self
    }

    /// The test harness takes `arguments` for more filters.
    fn command(&self, program: &Path, folder: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).args(["--ignored", "--nocapture", "--exact", "applications::launched"]);
        for name in ["SHADERCACHE_APP", "SHADERCACHE_DISABLE", "SteamAppId", "FLATPAK_ID", "PWD"] {
            command.env_remove(name);
        }
        command.current_dir(self.path(folder)).env("SHADERCACHE_DIR", self.path("cache"));
        command
    }

    fn launch(&self, file: &str, word: &str) -> String {
        found_by(&mut self.command(&self.path(file), "", &[]), word)
    }
}

fn found_by(command: &mut Command, word: &str) -> String {
    let output = String::from_utf8(command.env("STORE_THIS", word).output().unwrap().stdout).unwrap();
    output.split_once("found [").and_then(|(_, rest)| rest.split_once(']')).expect(&output).0.into()
}

#[test]
fn programs_under_one_runtime_share_nothing() {
    for (runtime, program) in [("python3.11{exe}", "main.py"), ("java{exe}", "Main"), ("wine64-preloader", "Game.exe")]
    {
        let machine = Machine::new();
        machine.install(runtime).install("racer/main.py").install("puzzle/main.py");
        let launch = |folder, word| {
            // Not even a launcher's Flatpak joins them.
            let mut command = machine.command(&machine.path(runtime), folder, &[program]);
            found_by(command.env("FLATPAK_ID", "org.launcher"), word)
        };
        assert_eq!([launch("racer", "road"), launch("puzzle", "tile")], ["", ""], "{runtime}");
        assert_eq!([launch("racer", "car"), launch("puzzle", "gem")], ["road ROAD", "tile TILE"], "{runtime}");
    }
}

#[test]
fn a_script_is_one_application_from_any_folder_and_with_any_arguments() {
    let machine = Machine::new();
    machine.install("python3{exe}").install("racer/main.py");
    let python = machine.path("python3{exe}");
    found_by(&mut machine.command(&python, "racer", &["main.py"]), "road");
    assert_eq!(found_by(&mut machine.command(&python, "", &["racer/main.py", "level2"]), "car"), "road ROAD");
}

#[test]
fn executables_of_one_name_share_nothing() {
    let (machine, racer, puzzle) = (Machine::new(), "racer/game{exe}", "puzzle/game{exe}");
    machine.install(racer).install(puzzle);
    assert_eq!([machine.launch(racer, "road"), machine.launch(puzzle, "tile")], ["", ""]);
    assert_eq!(machine.launch(racer, "car"), "road ROAD");
    // Windows may refuse to delete a program that has only just ended.
    fs::rename(machine.path(racer), machine.path("gone")).unwrap();
    assert_eq!(machine.launch(puzzle, "gem"), "tile TILE");
}

#[test]
fn an_executable_finds_what_was_stored_under_its_name_even_after_a_move() {
    let machine = Machine::new();
    machine.install("old/game{exe}");
    // With a label given, the keys are those of every release.
    let mut earlier = machine.command(&env::current_exe().unwrap(), "", &[]);
    found_by(earlier.env("SHADERCACHE_APP", format!("game{}", env::consts::EXE_SUFFIX)), "road");
    assert_eq!(machine.launch("old/game{exe}", "car"), "road ROAD");
    fs::rename(machine.path("old"), machine.path("new")).unwrap();
    assert_eq!(machine.launch("new/game{exe}", "bus"), "car road CAR");
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
fn a_program_that_the_dynamic_loader_runs_is_itself() {
    let machine = Machine::new();
    machine.install("racer").install("puzzle").launch("racer", "road");
    let load = |program| found_by(&mut machine.command("/lib64/ld-linux-x86-64.so.2".as_ref(), "", &[program]), "car");
    assert_eq!([load("./racer"), load("./puzzle")], ["road ROAD", ""]);
}
