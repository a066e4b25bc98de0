//! An unmodified program on Mesa 26, whose install folder is in `MESA26`.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::shadercache;
use crate::support::*;

const LINKED: &[&str] = &["-DLINKED", "-lEGL"];
const OPENED: &[&str] = &["-ldl"];

/// A home folder with `draw.c` built in it.
struct Game {
    home: TempDir,
    mesa: PathBuf,
}

impl Game {
    fn new(flags: &[&str]) -> Option<Self> {
        let mesa = env::var_os("MESA26");
        shadercache_tests::have(mesa.is_some(), "Mesa 26, in the folder that MESA26 names");
        let game = Self { home: tempfile::tempdir().unwrap(), mesa: mesa?.into() };
        game.compile("draw.c", "game", flags);
        Some(game)
    }

    fn compile(&self, source: &str, output: &str, flags: &[&str]) {
        let mut cc = isolated("cc", self.home.path());
        cc.args(["-Wall", "-Wextra", "-Werror", "-o", output]).arg(workspace().join("cli/tests/run").join(source));
        succeed(cc.args(flags));
    }

    fn on_mesa26(&self, mut command: Command) -> Command {
        command.env("__EGL_VENDOR_LIBRARY_FILENAMES", self.mesa.join("share/glvnd/egl_vendor.d/50_mesa.json"));
        command.env("LD_LIBRARY_PATH", self.mesa.join("lib")).env("LIBGL_ALWAYS_SOFTWARE", "1");
        command
    }

    fn shadercache(&self, arguments: &[&str]) -> Command {
        let mut command = self.on_mesa26(shadercache(self.home.path()));
        command.args(["--dir", "store", "--json"]).args(arguments);
        command
    }

    fn run(&self, command: &[&str]) -> Value {
        report_of(self.shadercache(&["run", "--"]).args(command))
    }

    fn inspect(&self) -> Value {
        serde_json::from_slice(&succeed(&mut self.shadercache(&["inspect"])).stdout).unwrap()
    }

    fn bytes_in_mesas_cache(&self) -> u64 {
        let report = succeed(&mut self.shadercache(&["inspect", ".cache/mesa_shader_cache"]));
        serde_json::from_slice::<Value>(&report.stdout).unwrap()["bytes"].as_u64().unwrap()
    }

    /// Runs it twice, and returns how many entries it has.
    fn misses_then_hits(&self, command: &[&str]) -> u64 {
        let (cold, warm) = (self.run(command), self.run(command));
        let (entries, early_hits) = (cold["misses"].as_u64().unwrap(), cold["hits"].as_u64().unwrap());
        // On a busy machine, Mesa also hands over some of what it built before it had the callbacks.
        assert!(entries > 0 && cold["stored"].as_u64() >= Some(entries), "{cold}");
        assert_eq!([&warm["hits"], &warm["misses"]], [entries + early_hits, 0], "{warm}");
        let store = self.inspect();
        assert_eq!([&store["hits"], &store["misses"]], [entries + 2 * early_hits, entries], "{store}");
        entries
    }
}

fn report_of(run: &mut Command) -> Value {
    let output = succeed(run);
    assert!(text(&output.stdout).starts_with("red 51\n"), "{}", text(&output.stdout));
    serde_json::from_str(text(&output.stderr).lines().last().unwrap()).unwrap()
}

fn assert_unused(report: &Value, reason: &str) {
    assert!(report["unused"].as_str().is_some_and(|unused| unused.contains(reason)), "{report}");
}

#[test]
fn a_program_that_links_libegl_hits_and_is_named_in_the_store() {
    let Some(game) = Game::new(LINKED) else { return };
    game.misses_then_hits(&["sh", "-c", "cd /; ~/game"]);
    let store = game.inspect().to_string();
    assert!(store.contains("\"game\"") && store.contains("Mesa 26"), "{store}");
}

#[test]
fn a_program_that_opens_libegl_hits() {
    for way in ["dlsym", "proc"] {
        let Some(game) = Game::new(OPENED) else { return };
        game.misses_then_hits(&["./game", way]);
    }
}

#[test]
fn a_plugin_that_links_libegl_hits_and_its_hosts_dlsym_is_undisturbed() {
    let Some(game) = Game::new(&[LINKED, &["-shared", "-fPIC"]].concat()) else { return };
    game.compile("launcher.c", "launcher", &["-ldl"]);
    game.misses_then_hits(&["./launcher", "./game"]);
}

#[test]
fn a_program_with_address_sanitizer_starts() {
    let Some(game) = Game::new(&[LINKED, &["-fsanitize=address"]].concat()) else { return };
    let report = report_of(game.shadercache(&["run", "--", "./game"]).env("ASAN_OPTIONS", "detect_leaks=0"));
    assert!(report["stored"].as_u64() > Some(0), "{report}");
}

#[test]
fn a_display_that_is_initialized_again_is_cached_again() {
    let (Some(once), Some(twice)) = (Game::new(LINKED), Game::new(LINKED)) else { return };
    assert!(twice.misses_then_hits(&["./game", "again"]) > once.misses_then_hits(&["./game"]));
}

#[test]
fn a_program_that_never_terminates_its_display_loses_nothing() {
    let Some(game) = Game::new(LINKED) else { return };
    game.misses_then_hits(&["./game", "abandon"]);
}

#[test]
fn a_program_with_a_value_that_mesa_cannot_take_back_is_left_with_mesas_cache() {
    let Some(game) = Game::new(LINKED) else { return };
    let first = game.run(&["./game", "large"]);
    assert_eq!(first["too_large"], 1, "{first}");
    let bytes_in_mesas = game.bytes_in_mesas_cache();
    assert_unused(&game.run(&["./game", "large"]), "64 KiB");
    assert!(game.bytes_in_mesas_cache() > bytes_in_mesas + 200_000);

    let other = report_of(game.shadercache(&["run", "--", "./game"]).env("SHADERCACHE_APP", "other"));
    assert!(other["unused"].is_null(), "{other}");
    let without_mesas = report_of(game.shadercache(&["run", "--", "./game"]).env("MESA_SHADER_CACHE_DISABLE", "1"));
    assert!(without_mesas["unused"].is_null(), "{without_mesas}");
    succeed(&mut game.shadercache(&["purge", "--app", "game"]));
    assert!(game.run(&["./game"])["unused"].is_null());
}

#[test]
fn a_program_that_outgrows_the_store_is_left_with_mesas_cache_until_the_cap_is_raised() {
    let Some(game) = Game::new(LINKED) else { return };
    succeed(&mut game.shadercache(&["limit", "256K"]));
    assert_eq!(game.run(&["./game", "many"])["too_large"], 0);
    assert_unused(&game.run(&["./game", "many"]), "cap is too small");
    succeed(&mut game.shadercache(&["limit", "64M"]));
    assert!(game.run(&["./game", "many"])["unused"].is_null());
}

#[test]
fn precompiled_shaders_and_a_store_that_cannot_be_written_leave_mesa_its_cache() {
    let Some(game) = Game::new(LINKED) else { return };
    let steam = [("MESA_DISK_CACHE_SINGLE_FILE", "1"), ("MESA_DISK_CACHE_READ_ONLY_FOZ_DBS", "steam_cache")];
    assert_unused(&report_of(game.shadercache(&["run", "--", "./game"]).envs(steam)), "precompiled");
    let mut unwritable = game.on_mesa26(shadercache(game.home.path()));
    unwritable.args(["--dir", "/proc/self/store", "--json", "run", "--", "./game"]);
    assert_unused(&report_of(&mut unwritable), "cannot be written");
}

#[test]
fn an_imported_mesa_cache_hits() {
    for (format, folder) in [("MULTI_FILE", "mesa_shader_cache"), ("DATABASE", "mesa_shader_cache_db")] {
        let Some(game) = Game::new(LINKED) else { return };
        let mut alone = game.on_mesa26(isolated("./game", game.home.path()));
        succeed(alone.env("MESA_SHADER_CACHE_DIR", "old").env(format!("MESA_DISK_CACHE_{format}"), "1"));
        succeed(&mut game.shadercache(&["import", &format!("old/{folder}")]));
        let first = game.run(&["./game"]);
        assert!(first["hits"].as_u64() > Some(0) && first["misses"] == 0, "{first}");
    }
}

#[test]
fn the_report_says_why_the_cache_was_not_used() {
    let Some(game) = Game::new(LINKED) else { return };
    let run = || game.shadercache(&["run", "--", "./game"]);
    assert_unused(&report_of(run().env("SHADERCACHE_DISABLE", "1")), "disabled by SHADERCACHE_DISABLE");
    assert!(!game.home.path().join("store").exists());
    assert_unused(&report_of(run().arg("own")), "its own EGL blob cache");
    assert_unused(&report_of(run().env("MESA_DISK_CACHE_MULTI_FILE", "0")), "asked for nothing");
    for (entry_point, api) in [("__glx_Main", "SDL_VIDEO_X11_FORCE_EGL=1"), ("vk_icdGetInstanceProcAddr", "Vulkan")] {
        game.compile("launcher.c", "launcher", &["-ldl"]);
        let output = game.shadercache(&["run", "--", "./launcher", "libm.so.6", entry_point]).output().unwrap();
        assert_unused(&serde_json::from_slice(&output.stderr).unwrap(), api);
    }
}
