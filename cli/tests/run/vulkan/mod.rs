//! `game.c` on RADV, ANV and NVK, which `.ci/gpu` runs from the folder in `GPU_DRIVERS`.

mod engine;
mod layer;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use crate::shadercache;
use crate::support::*;

/// The folder of the libraries, where the games are built too.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let (libraries, drivers) = (build_libraries(), env::var_os("GPU_DRIVERS").unwrap());
    let folder = libraries.join("games");
    fs::create_dir_all(&folder).unwrap();
    let build = |name| {
        let mut build = isolated(workspace().join("cli/tests/run/vulkan/build.sh"), &folder);
        build.arg(&drivers).arg(name);
        build
    };
    succeed(&mut build("game"));
    succeed(with_library(build("engine").arg("-DENGINE"), &libraries));
    libraries
});

fn with_library<'a>(cc: &'a mut Command, libraries: &Path) -> &'a mut Command {
    cc.arg("-I").arg(workspace().join("capi/include")).arg("-L").arg(libraries).arg("-lshadercache")
}

/// A home folder, and a driver.
struct Machine {
    home: TempDir,
    driver: &'static str,
}

fn machines() -> impl Iterator<Item = Machine> {
    let have = shadercache_tests::have(env::var_os("GPU_DRIVERS").is_some(), "`GPU_DRIVERS=$(.ci/gpu --install)`");
    ["radv", "anv", "nvk"].into_iter().filter(move |_| have).map(Machine::new)
}

impl Machine {
    fn new(driver: &'static str) -> Self {
        Self { home: tempfile::tempdir().unwrap(), driver }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Completes a command that runs what follows it. Khronos's validation layer is below everything.
    fn then_run(&self, mut command: Command, program: &str, words: &str) -> Command {
        command.arg(workspace().join(".ci/gpu")).arg(self.driver).arg(BUILT.join("games").join(program));
        command.args(words.split(' ')).env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
        command.env("GPU_DRIVERS", env::var_os("GPU_DRIVERS").unwrap()).env("LD_LIBRARY_PATH", &*BUILT);
        command
    }

    fn alone(&self, program: &str, words: &str) -> Command {
        self.then_run(isolated("env", self.home.path()), program, words)
    }

    fn shadercache(&self, words: &str) -> Command {
        let mut command = shadercache(self.home.path());
        command.arg("--json").args(words.split(' '));
        command
    }

    fn ask(&self, words: &str) -> Value {
        serde_json::from_slice(&succeed(&mut self.shadercache(words)).stdout).unwrap()
    }

    /// The entries in the driver's own cache, apart from RADV's built-in shaders.
    fn drivers_entries(&self) -> usize {
        shadercache_tests::all_files(&self.path(".cache/mesa_shader_cache")).len()
    }

    fn empty_drivers_cache(&self) {
        fs::remove_dir_all(self.path(".cache/mesa_shader_cache")).unwrap();
    }

    /// Every kind that the driver has, and how many pipelines 8 variants of them compile and then find again.
    fn every_kind(&self) -> (&'static str, [u64; 2]) {
        // One vertex library serves all 8. So do the two libraries of state, which RADV alone has something to keep of.
        match self.driver {
            "nvk" => ("compute graphics libraries", [8 + 8 + 17, 7]),
            "radv" => ("compute graphics libraries rays", [8 + 8 + 19 + 16, 21]),
            _ => ("compute graphics libraries rays", [8 + 8 + 17 + 16, 7]),
        }
    }
}
