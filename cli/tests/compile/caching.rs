//! What hits, what misses, and what `--explain` says about it.

use std::fs;

use crate::project::{Project, VERTEX, files_in, fragment};

fn with_nested_include() -> Project {
    let project = Project::new();
    project
        .write("src/a.frag", fragment("#include \"outer.glsl\"", "TINT * SCALE"))
        .write("src/b.vert", VERTEX)
        .write("lib/outer.glsl", "#include <inner.glsl>\n")
        .write("lib/inner.glsl", "#define TINT 0.25\n");
    project
}

const NESTED: &str = "opengl src -I first -I lib -D SCALE=2.0 --explain -o out";

#[test]
fn an_edit_to_a_nested_include_misses() {
    let project = with_nested_include();
    project.compile(NESTED).expect(0, 2, 0).says("a: missed: it has not been compiled here");
    let before = project.read("out/a.frag.spv");
    project.write("lib/inner.glsl", "#define TINT 0.75\n");
    project.compile(NESTED).expect(1, 1, 0).says("a: missed: lib/inner.glsl changed");
    assert_ne!(project.read("out/a.frag.spv"), before);
    project.write("lib/inner.glsl", "#define TINT 0.25\n");
    project.compile(NESTED).expect(2, 0, 0);
    assert_eq!(project.read("out/a.frag.spv"), before);
}

#[test]
fn a_newly_shadowed_include_misses() {
    let project = with_nested_include();
    project.compile(NESTED).expect(0, 2, 0);
    project.write("first/inner.glsl", "#define TINT 0.5\n");
    let run = project.compile(NESTED).expect(1, 1, 0);
    run.says("first/inner.glsl is now used").says("lib/inner.glsl is no longer used");
    project.write("src/outer.glsl", "#define TINT 0.125\n");
    project.compile(NESTED).expect(1, 1, 0).says("src/outer.glsl is now used");
}

#[test]
fn only_the_headers_that_were_read_count() {
    let project = Project::new();
    let includes = "#ifdef OTHER\n#include \"other.glsl\"\n#endif\n// #include \"other.glsl\"\n#include \"tint.glsl\"";
    project.write("a.frag", fragment(includes, "TINT")).write("tint.glsl", "#define TINT 0.5");
    for target in crate::preprocessor::targets() {
        let words = format!("{target} a.frag --separable -o out --depfile a.d");
        project.write("other.glsl", "// One.").compile(&words).expect(0, 1, 0);
        project.write("other.glsl", "// Two.").compile(&words).expect(1, 0, 0);
        assert!(String::from_utf8(project.read("a.d")).unwrap().contains(": a.frag tint.glsl\n"));
        project.compile(&format!("{words} -D OTHER")).expect(0, 1, 0);
        project.write("other.glsl", "// Three.").compile(&format!("{words} -D OTHER")).expect(0, 1, 0);
    }
}

#[test]
fn a_program_hits_without_its_record() {
    let project = with_nested_include();
    project.compile(NESTED).expect(0, 2, 0);
    assert_eq!(project.json("list --kind bytes")["entries"][0]["name"], "src/a (what it reads)");
    project.json("purge --kind bytes");
    project.compile(NESTED).expect(2, 0, 0);
    assert_eq!(project.json("inspect")["entries"], 3);
}

#[test]
fn each_option_is_in_the_key_and_is_explained() {
    let project = Project::new();
    project.write("a.vert", VERTEX);
    let run = |words: &str| project.compile(&format!("{words} a.vert --explain"));
    run("vulkan1.0 -D A=1 -D B").expect(0, 1, 0);
    run("vulkan1.0 -D B=1 -D A=0 -D A=1").expect(1, 0, 0);
    run("vulkan1.0 -D A=2 -D B").expect(0, 1, 0).says("define A changed from 1 to 2");
    run("vulkan1.0 -D A=2").expect(0, 1, 0).says("define B is no longer set");
    run("vulkan1.0 -D A=2 -g").expect(0, 1, 0).says("-g is now on");
    run("vulkan1.1 -D A=2 -g").expect(0, 1, 0).says("target changed from vulkan1.0 to vulkan1.1");
    run("opengl").expect(0, 1, 0);
    run("opengl --separable").expect(0, 1, 0).says("separable changed from false to true");
}

#[test]
fn the_same_tree_in_another_folder_hits() {
    let (first, second) = (with_nested_include(), with_nested_include());
    for options in ["", " -g"] {
        let words = |project: &Project| {
            let root = project.path("");
            format!("vulkan1.2 {0}src -I {0}lib -D SCALE=2.0{options}", root.display())
        };
        first.compile(&words(&first)).expect(0, 2, 0);
        first.compile(&words(&second)).expect(2, 0, 0);
    }
}

#[test]
fn a_warning_is_kept_and_names_the_file_that_hit() {
    let project = Project::new();
    let source = fragment("#extension GL_NOT_real : enable", "1.0");
    project.write("a.frag", &source).write("b.frag", &source);
    project.compile("opengl a.frag").expect(0, 1, 0).says("a.frag:2: warning: ");
    project.compile("opengl b.frag").expect(1, 0, 0).says("b.frag:2: warning: ");
}

#[test]
fn a_flipped_byte_costs_a_recompile_and_no_error() {
    let project = Project::new();
    project.write("a.vert", VERTEX).compile("opengl a.vert -o out").expect(0, 1, 0);
    let spirv = project.read("out/a.vert.spv");
    let flipped = files_in(&project.path(".store")).into_iter().any(|file| {
        let mut bytes = fs::read(&file).unwrap();
        let at = bytes.windows(spirv.len()).position(|window| window == spirv);
        at.inspect(|at| bytes[at + 100] ^= 1).inspect(|_| fs::write(file, bytes).unwrap()).is_some()
    });
    assert!(flipped);
    project.compile("opengl a.vert -o out --explain").expect(0, 1, 0).says("was damaged");
    project.compile("opengl a.vert -o out").expect(1, 0, 0);
    assert_eq!(project.read("out/a.vert.spv"), spirv);
}

#[test]
fn compiles_go_on_with_the_cache_off() {
    let project = Project::new();
    project.write("a.vert", VERTEX);
    for _ in 0..2 {
        let run = project.compile_with("opengl a.vert", |c| c.env("SHADERCACHE_DISABLE", "1"));
        run.expect(0, 1, 0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn hits_start_no_compiler() {
    if !crate::project::has_tool("strace") {
        return;
    }
    let project = with_nested_include();
    let workers = || {
        let mut traced = project.command("strace");
        traced.args("-f -e execve shadercache compile --target opengl src -j 1 -I lib -D SCALE=2.0".split(' '));
        let output = traced.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stderr).matches("compile-worker").count()
    };
    assert_eq!([workers(), workers()], [1, 0]);
    // Each branch has its own record of what is included.
    let branch = |outer| project.write("lib/outer.glsl", outer);
    branch("#include \"other.glsl\"").write("lib/other.glsl", "#define TINT 0.5");
    assert_eq!([workers(), workers()], [1, 0]);
    branch("#include <inner.glsl>\n");
    assert_eq!(workers(), 0);
}

#[test]
fn a_missing_pack_is_reported() {
    let project = Project::new();
    let run =
        project.write("a.vert", VERTEX).compile_with("opengl a.vert", |c| c.env("SHADERCACHE_PACKS", "typo.pack"));
    run.expect(0, 1, 0).says("typo.pack, which does not exist");
    let report = project.command("shadercache").arg("inspect").env("SHADERCACHE_PACKS", "typo.pack").output().unwrap();
    assert!(String::from_utf8(report.stdout).unwrap().contains("typo.pack, which does not exist"));
}

#[test]
fn names_are_shown_wherever_an_entry_goes() {
    let project = Project::new();
    let run = project.write("water/a.vert", VERTEX).compile("vulkan1.0 water/a.vert -o out").expect(0, 1, 0);
    assert_eq!(project.metadata("a.vert")["driver_section"]["bytes"], 0);
    assert_eq!(project.json(&format!("inspect {}", run.each("key")[0].as_str().unwrap()))["name"], "water/a.vert");
    project.json("export a.pack");
    let mut lists = vec!["list", "list a.pack --driver glslang"];
    if cfg!(feature = "share") {
        project.json("push remote");
        lists.push("list remote --app shadercache --kind programs");
    }
    for list in lists {
        assert_eq!(project.json(list)["entries"][0]["name"], "water/a.vert", "{list}");
    }
    assert_eq!(project.json("list a.pack --app other")["entries"], serde_json::json!([]));
}
