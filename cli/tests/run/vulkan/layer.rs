//! An unmodified program.

use super::*;

impl Machine {
    fn under_run(&self, words: &str) -> Command {
        self.then_run(self.shadercache("run --"), "game", words)
    }

    /// The hits and misses of a launch under `run`.
    fn run(&self, words: &str) -> [u64; 2] {
        let report = report_of(&mut self.under_run(words));
        assert_eq!(report["stored"], report["misses"], "{report}");
        ["hits", "misses"].map(|count| report[count].as_u64().unwrap())
    }
}

/// Stdout has what the validation layer has found.
fn report_of(run: &mut Command) -> Value {
    let output = succeed(run);
    assert_eq!(text(&output.stdout), "", "{run:?}");
    serde_json::from_str(text(&output.stderr).lines().last().unwrap()).unwrap()
}

fn assert_unused(run: &mut Command, reason: &str) {
    let report = report_of(run);
    assert!(report["unused"].as_str().is_some_and(|unused| unused.contains(reason)), "{report}");
}

/// The first example of docs/players.md. Only ANV can present a frame with no GPU.
#[test]
fn vkcube_hits_on_its_second_launch() {
    let is_there = |tool| Command::new(tool).arg("--help").output().is_ok();
    let have = shadercache_tests::have(["vkcube", "xvfb-run"].into_iter().all(is_there), "vkcube and xvfb-run");
    for machine in machines().filter(|machine| have && machine.driver == "anv") {
        let mut launch = machine.shadercache("run -- xvfb-run -a");
        launch.arg(workspace().join(".ci/gpu")).args(["anv", "vkcube", "--c", "3"]).env("MESA_VK_WSI_DEBUG", "sw");
        launch.env("GPU_DRIVERS", env::var_os("GPU_DRIVERS").unwrap());
        let reports = [(); 2].map(|()| {
            let report: Value =
                serde_json::from_str(text(&succeed(&mut launch).stderr).lines().last().unwrap()).unwrap();
            ["hits", "misses", "stored"].map(|count| report[count].as_u64().unwrap())
        });
        assert_eq!(reports, [[0, 1, 1], [1, 0, 0]]);
    }
}

#[test]
fn every_kind_of_pipeline_is_stored_here_alone_and_a_pack_takes_them_to_another_machine() {
    for machine in machines() {
        let (kinds, [compiled, repeated]) = machine.every_kind();
        machine.run(&format!("0 0 {kinds}"));
        let drivers_own = machine.drivers_entries();
        assert_eq!(machine.run(&format!("0 8 control cold {kinds}")), [repeated, compiled], "{}", machine.driver);
        assert_eq!(machine.drivers_entries(), drivers_own, "{}", machine.driver);

        let warm = format!("0 8 control warm {kinds}");
        machine.empty_drivers_cache();
        assert_eq!(machine.run(&warm), [compiled + repeated, 0]);
        assert_eq!(machine.drivers_entries(), drivers_own, "{}", machine.driver);

        let other = Machine::new(machine.driver);
        machine.ask("export --app game game.pack");
        succeed(other.shadercache("import").arg(machine.path("game.pack")));
        assert_eq!(other.run(&warm), [compiled + repeated, 0]);
    }
}

#[test]
fn another_gpu_is_given_nothing() {
    for (machine, other_gpu) in machines().zip([("AMDGPU_GPU_ID", "navi31"), ("INTEL_STUB_GPU_PLATFORM", "tgl")]) {
        assert_eq!(machine.run("0 1 compute libraries")[0], 0);
        assert_eq!(report_of(machine.under_run("0 1 compute libraries").envs([other_gpu]))["hits"], 0);
        assert_eq!(machine.run("0 1 compute libraries")[1], 0);
    }
}

#[test]
fn any_version_of_vulkan_with_any_features_hits() {
    for machine in machines() {
        machine.run("0 0 compute");
        let drivers_own = machine.drivers_entries();
        assert_eq!(machine.run("0 2 1.0 compute graphics"), [0, 4]);
        assert_eq!(machine.drivers_entries(), drivers_own);
        assert_eq!(machine.run("0 2 1.0 compute graphics"), [4, 0]);
        if machine.driver != "nvk" {
            // The layer needs a feature that this program has turned off, in read-only memory.
            assert_eq!(machine.run("2 2 1.3 compute cache"), [0, 2]);
            assert_eq!(machine.run("2 3 1.3 compute cache"), [0, 1]);
        }
    }
}

#[test]
fn pipelines_that_share_stages_are_each_stored_whole() {
    for machine in machines() {
        assert_eq!(machine.run("0 24 graphics mixed"), [0, 24]);
        // The last eight were compiled from what the earlier ones had left.
        assert_eq!(machine.run("16 8 graphics mixed control warm"), [8, 0]);
    }
}

#[test]
fn threads_and_devices_share_the_store() {
    for machine in machines() {
        let counts = machine.run("0 12 compute graphics threads again");
        // ANV may give a process's second instance other keys for either kind of pipeline, with or without the layer.
        let has_other_keys = machine.driver == "anv" && [[12, 36], [0, 48]].contains(&counts);
        assert!(counts == [24, 24] || has_other_keys, "{}: {counts:?}", machine.driver);
    }
}

#[test]
fn flags_feedback_batches_and_identifiers_mean_what_they_do_without_the_layer() {
    for machine in machines() {
        for (words, pipelines) in [("0 1 compute flags2 feedback", 1), ("1 1 batch", 2), ("2 1 identifiers", 1)] {
            assert_eq!(machine.run(&format!("{words} control cold"))[1], pipelines, "{words}");
            let [hits, misses] = machine.run(&format!("{words} control warm"));
            assert!(hits >= pipelines && misses == 0, "{words}");
        }
    }
}

#[test]
fn the_programs_own_cache_gets_every_pipeline_and_is_asked_first() {
    for machine in machines() {
        assert_eq!(machine.run("0 2 compute graphics cache feedback"), [2, 4]);
        fs::remove_file(machine.path("cache")).unwrap();
        assert_eq!(machine.run("0 4 compute graphics cache threads"), [4, 4]);

        // Without the layer, and with nothing but that cache.
        machine.empty_drivers_cache();
        succeed(&mut machine.alone("game", "0 4 compute graphics cache control warm"));
        assert_unused(&mut machine.under_run("0 4 compute cache feedback expect-cache-hit"), "own pipeline cache");
        assert_eq!(machine.run("0 5 compute cache"), [0, 1]);
    }
}

#[test]
fn the_layer_stands_aside_and_says_why() {
    for machine in machines().take(1) {
        let steam = [("MESA_DISK_CACHE_SINGLE_FILE", "1"), ("MESA_DISK_CACHE_READ_ONLY_FOZ_DBS", "steam_cache")];
        assert_unused(machine.under_run("0 1 compute").envs(steam), "precompiled");
        assert_unused(machine.under_run("0 1 compute").env("SHADERCACHE_DIR", "/proc/self/store"), "cannot be written");
        assert_unused(
            machine.under_run("0 1 compute").env("SHADERCACHE_NO_VULKAN", "1"),
            "kept the layer from loading",
        );
        assert_unused(&mut machine.under_run("0 1 compute binaries"), "its own pipeline binaries");
        machine.ask("limit 256K");
        machine.run("0 150 graphics");
        let before = machine.drivers_entries();
        assert_unused(&mut machine.under_run("0 1 graphics"), "cap is too small");
        assert!(machine.drivers_entries() > before);

        let mut on_lavapipe = machine.shadercache("run --");
        on_lavapipe.arg(BUILT.join("games/game")).args(["0", "1", "1.0", "compute"]);
        on_lavapipe.env("VK_DRIVER_FILES", format!("/usr/share/vulkan/icd.d/lvp_icd.{}.json", env::consts::ARCH));
        assert_unused(&mut on_lavapipe, "lacks VK_KHR_pipeline_binary");
    }
}

#[test]
fn an_installed_manifest_loads_the_layer_when_a_variable_asks_for_it() {
    for machine in machines().take(1) {
        // As a release archive lays them out.
        let (manifests, library) = (machine.path(".local/share/vulkan/implicit_layer.d"), "libshadercache_egl_hook.so");
        [&manifests, &machine.path(".local/lib")].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        fs::copy(workspace().join("vulkan/layer/shadercache.json"), manifests.join("shadercache.json")).unwrap();
        std::os::unix::fs::symlink(BUILT.join(library), machine.path(".local/lib").join(library)).unwrap();

        succeed(&mut machine.alone("game", "0 1 compute"));
        assert!(!machine.path(".cache/shadercache").exists());
        succeed(machine.alone("game", "0 2 compute again").env("SHADERCACHE_VULKAN", "1"));
        assert_eq!(machine.run("0 2 compute"), [2, 0]);
    }
}
