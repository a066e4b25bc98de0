//! Runs the recipes in the manual as they are written there.
//!
//! A recipe is a fenced block of shell commands, or a build file. A page's blocks of commands run in order, in one
//! folder. Comments on the lines before a block say more:
//!
//! - `<!-- run by PATH -->`: the test or script at that path runs it, and this test does not.
//! - `<!-- on another machine -->`: it starts with an empty store.
//! - `<!-- prints TEXT -->`: its output has this text.

#[path = "../../../capi/tests/support/mod.rs"]
#[allow(dead_code, reason = "only the building is needed here")]
mod libraries;
#[path = "../../../mesa-formats/tests/writer/mod.rs"]
#[allow(dead_code, reason = "one entry is enough here")]
mod mesa;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use shadercache_mesa_formats::Format;
use shadercache_tests::have;

use crate::project::{Project, files_in, fragment, has_tool};

const COMMANDS: [&str; 6] = ["sh", "bash", "shell", "console", "bat", "powershell"];
const BUILD_FILES: [&str; 3] = ["make", "ninja", "cmake"];
const NO_RECIPES: [&str; 7] = ["text", "rust", "c", "cpp", "glsl", "json", "toml"];

/// `cargo run` starts what `cargo test` has built. No recipe may build anything else, or change the machine.
const PRELUDE: &str = r#"
cargo() {
    [[ $1 = run && $* != *--manifest-path* ]] || refuse cargo "$@"
    while [ $# -gt 0 ] && [ "$1" != -- ]; do
        case $1 in -p) program=$2 ;; --example) program=examples/$2 ;; esac
        shift
    done
    "$BUILT/$program" "${@:2}"
}
sudo() { refuse sudo "$@"; }
apt-get() { refuse apt-get "$@"; }
refuse() { echo "This test cannot run '$*'. Put <!-- run by PATH --> before the block." >&2; exit 1; }
PATH=.:$PATH
exec 2>&1
"#;

struct Recipe {
    /// The page and the line.
    place: String,
    language: String,
    comments: Vec<String>,
    text: String,
}

impl Recipe {
    fn comment(&self, start: &str) -> Option<&str> {
        self.comments.iter().find_map(|comment| Some(comment.strip_prefix(start)?.trim_start()))
    }

    /// Whether this machine has what it calls for.
    fn can_run(&self) -> bool {
        let words: Vec<_> = self.text.split_whitespace().collect();
        let uses = |names: &[&str]| names.iter().any(|name| words.contains(name));
        let is_built = |words: &[&str]| match words {
            [.., "--example", name] => have(built().join("examples").join(name).exists(), name),
            ["run", "-p", name] if !uses(&["--example"]) => have(built().join(name).exists(), name),
            _ => true,
        };
        (cfg!(feature = "share") || !uses(&["push", "pull"]))
            && (!uses(&["glslc"]) || has_tool("glslc"))
            && (!uses(&["slangc"]) || have(Command::new("slangc").arg("-v").output().is_ok(), "slangc"))
            && (!uses(&["driver", "triangle"]) || crate::driver::with_driver().is_some())
            && (!uses(&["shadercache-example-pipeline"]) || have(has_vulkan_driver(), "a Vulkan driver"))
            && words.windows(3).all(is_built)
    }
}

fn has_vulkan_driver() -> bool {
    !files_in("/usr/share/vulkan/icd.d".as_ref()).is_empty()
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn built() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_shadercache")).parent().unwrap()
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let pages = files_in(&workspace().join("docs")).into_iter().filter(|page| page.extension().unwrap() == "md");
    pages.chain([workspace().join("README.md")])
}

/// Those that nothing else runs.
fn recipes(page: &Path, languages: &[&str]) -> Vec<Recipe> {
    let (text, mut recipes, mut comments) = (fs::read_to_string(page).unwrap(), Vec::new(), Vec::new());
    let mut lines = text.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        if let Some(comment) = line.trim().strip_prefix("<!-- ").and_then(|rest| rest.strip_suffix(" -->")) {
            comments.push(comment.to_owned());
            continue;
        }
        let comments = std::mem::take(&mut comments);
        let Some((indent, info)) = line.split_once("```").filter(|(indent, _)| indent.trim().is_empty()) else {
            continue;
        };
        let body = lines.by_ref().map(|(line, _)| line).take_while(|line| line.trim() != "```");
        let text = body.flat_map(|line| [line.strip_prefix(indent).unwrap_or(line), "\n"]).collect();
        let place = format!("{}:{number}", page.file_name().unwrap().display());
        let recipe = Recipe { place, language: info.split(',').next().unwrap().into(), comments, text };
        let Recipe { place, language, .. } = &recipe;
        let known = [&COMMANDS[..], &BUILD_FILES, &NO_RECIPES].concat();
        assert!(known.contains(&&**language), "{place}: give the block one of the languages {known:?}");
        match recipe.comment("run by") {
            Some(path) => assert!(workspace().join(path).is_file(), "{place}: there is no {path}"),
            None if languages.contains(&&**language) => recipes.push(recipe),
            None => {}
        }
    }
    recipes
}

/// The files that the recipes speak of. It is also the home folder.
fn project() -> Project {
    let project = Project::example("shaders");
    symlink(workspace().join("examples"), project.path("examples")).unwrap();
    project
        .write("sparks.vert", project.read("shaders/sparks.vert"))
        .write("sky.frag", fragment("", "1.0"))
        .write("sky.hlsl", "float4 main() : SV_Target { return 1; }")
        .write("sky.slang", "[shader(\"fragment\")] float4 main() : SV_Target { return 1; }")
        .write("water/main.frag", fragment("#include \"tint.glsl\"", "TINT"))
        .write("lava/main.frag", fragment("", "0.5"));
    // These stand in for games, and leave an entry under their own name.
    for game in ["game", "my-game", "vkcube"] {
        project
            .write(game, format!("#!/bin/sh\nSHADERCACHE_APP={game} shadercache compile --target opengl sky.frag\n"));
        fs::set_permissions(project.path(game), fs::Permissions::from_mode(0o755)).unwrap();
    }
    mesa::put(&project.path(".cache/mesa_shader_cache"), Format::MultiFile, &mesa::item(1, 32));
    project
}

fn run(project: &Project, place: &str, script: &str) -> Result<String, String> {
    let mut bash = project.command("bash");
    // A folder stands in for each bucket.
    bash.args(["-ec", &format!("{PRELUDE}{}", script.replace("s3://", "./s3-"))]);
    let variables = ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];
    let bash = variables.iter().fold(&mut bash, |bash, name| bash.env_remove(name));
    let output = bash.env("HOME", project.path("")).env("BUILT", built()).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    if output.status.success() { Ok(printed) } else { Err(format!("{place} failed:\n{script}{printed}\n")) }
}

fn run_page(page: &Path) -> Result<(), String> {
    let project = project();
    for recipe in recipes(page, &COMMANDS).into_iter().take_while(Recipe::can_run) {
        if recipe.comment("on another machine").is_some() {
            fs::remove_dir_all(project.path(".store")).unwrap();
        }
        let typed = recipe.text.split_inclusive('\n').filter_map(|line| line.strip_prefix("$ "));
        let script = if recipe.language == "console" { typed.collect() } else { recipe.text.clone() };
        let printed = run(&project, &recipe.place, &script)?;
        if let Some(wanted) = recipe.comment("prints").filter(|wanted| !printed.contains(wanted)) {
            return Err(format!("{} did not print {wanted:?}:\n{printed}\n", recipe.place));
        }
    }
    let uncached = &project.json("inspect")["uncached"];
    if *uncached == serde_json::json!({}) { Ok(()) } else { Err(format!("{page:?} ran uncached: {uncached}\n")) }
}

#[test]
fn every_block_of_commands_runs() {
    assert!(pages().flat_map(|page| recipes(&page, &COMMANDS)).count() > 10);
    // `run` preloads one.
    libraries::build_libraries();
    let failures: String = pages().filter_map(|page| run_page(&page).err()).collect();
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn every_build_file_follows_headers_and_keeps_files_of_one_name_apart() {
    let recipes: Vec<_> = pages().flat_map(|page| recipes(&page, &BUILD_FILES)).collect();
    assert!(recipes.len() >= BUILD_FILES.len());
    if !BUILD_FILES.into_iter().all(has_tool) {
        return;
    }
    for Recipe { place, language, text, .. } in recipes.into_iter().filter(Recipe::can_run) {
        let (file, preface, script) = match &*language {
            "make" => ("Makefile", "", "make"),
            "ninja" => ("build.ninja", "", "ninja"),
            _ => (
                "CMakeLists.txt",
                "cmake_minimum_required(VERSION 3.20)\nproject(shaders NONE)\n",
                "cmake -G Ninja -B build && cmake --build build",
            ),
        };
        let project = project();
        project.write(file, preface.to_owned() + &text);
        let binaries = ["0.25", "0.75"].map(|tint| {
            project.write("water/tint.glsl", format!("#define TINT {tint}\n"));
            run(&project, &place, script).unwrap_or_else(|failure| panic!("{failure}"));
            // The clock of a file system is coarse, and the next edit must be later than this build.
            std::thread::sleep(std::time::Duration::from_millis(20));
            project.read("build/water/main.frag.spv")
        });
        assert_ne!(binaries[0], binaries[1], "{place}");
        assert!(!binaries.contains(&project.read("build/lava/main.frag.spv")), "{place}");
    }
}
