//! Runs the recipes in the manual as they are written there.

use std::fs;
use std::path::Path;

use crate::project::{Project, VERTEX, fragment, has_tool};

/// The fenced blocks of one language in a page.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(page)).unwrap();
    let blocks =
        text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    let blocks: Vec<_> = blocks.map(String::from).collect();
    assert!(!blocks.is_empty(), "{page} has no {language}");
    blocks
}

/// The files that the recipes speak of.
fn project() -> Project {
    let project = Project::example("shaders");
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples");
    std::os::unix::fs::symlink(examples, project.path("examples")).unwrap();
    project
        .write("sparks.vert", project.read("shaders/sparks.vert"))
        .write("sky.frag", fragment("", "1.0"))
        .write("sky.hlsl", "float4 main() : SV_Target { return 1; }")
        .write("sky.slang", "[shader(\"fragment\")] float4 main() : SV_Target { return 1; }")
        .write("water/main.frag", fragment("", "0.25"))
        .write("lava/main.frag", fragment("", "0.5"))
        .write("vulkan/a.vert", VERTEX);
    project
}

#[track_caller]
fn run(project: &Project, script: &str) -> String {
    let output = project.command("sh").args(["-ec", script]).output().unwrap();
    assert!(output.status.success(), "{script}\n{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_commands_that_compile_run() {
    let has_slangc = shadercache_tests::have(std::process::Command::new("slangc").arg("-v").output().is_ok(), "slangc");
    if has_slangc && has_tool("glslc") && crate::driver::with_driver().is_some() {
        let project = project();
        let scripts = ["compiling.md", "exec.md", "driver.md"].into_iter().flat_map(|page| blocks(page, "sh"));
        // The sweep has a test of its own.
        scripts.filter(|script| !script.contains("cargo ")).for_each(|script| drop(run(&project, &script)));
        assert_eq!(project.json("inspect")["uncached"], serde_json::json!({}));
    }
}

#[test]
fn each_build_system_keeps_files_of_one_name_apart() {
    if !["make", "ninja", "cmake", "glslc"].into_iter().all(has_tool) {
        return;
    }
    let preface = "cmake_minimum_required(VERSION 3.20)\nproject(shaders NONE)\n";
    for (page, language, file, preface, script) in [
        ("compiling.md", "make", "Makefile", "", "make"),
        ("exec.md", "make", "Makefile", "", "make"),
        ("compiling.md", "ninja", "build.ninja", "", "ninja"),
        ("compiling.md", "cmake", "CMakeLists.txt", preface, "cmake -G Ninja -B build && cmake --build build"),
    ] {
        let project = project();
        project.write(file, preface.to_owned() + &blocks(page, language)[0]);
        project.write("water/main.frag", fragment("#include \"tint.glsl\"", "TINT"));
        let binaries = ["0.25", "0.75"].map(|tint| {
            project.write("water/tint.glsl", format!("#define TINT {tint}\n"));
            run(&project, script);
            // The clock of a file system is coarse, and the next edit must be later than this build.
            std::thread::sleep(std::time::Duration::from_millis(20));
            project.read("build/water/main.frag.spv")
        });
        assert_ne!(binaries[0], binaries[1], "{script}");
        assert!(!binaries.contains(&project.read("build/lava/main.frag.spv")), "{script}");
    }
}

/// A folder stands in for the bucket. Each block is the build machine's, and the next is that of another machine.
#[cfg(feature = "share")]
#[test]
fn what_is_shared_hits_on_another_machine() {
    let scripts = blocks("sharing.md", "sh").into_iter().map(|script| script.replace("s3://builds/shaders", "remote"));
    for pair in scripts.collect::<Vec<_>>().chunks(2) {
        let project = project();
        assert!(run(&project, &pair[0]).contains("0 hits"), "{}", pair[0]);
        fs::remove_dir_all(project.path(".store")).unwrap();
        assert!(run(&project, &pair[1]).contains(" 0 compiled"), "{}", pair[1]);
    }
}
