//! Bad input, limits, and compilers that crash or hang.

use std::fs::File;

use crate::project::{Project, VERTEX, fragment};

#[test]
fn an_error_names_its_file_and_line_and_is_not_stored() {
    let project = Project::new();
    project
        .write("good.vert", VERTEX)
        .write("bad.frag", fragment("#include \"lib/broken.glsl\"", "after"))
        .write("lib/broken.glsl", "\n\nfloat f() { return inside; }\n");
    let run = project.compile("opengl .").expect(0, 1, 1);
    assert_eq!(run.each("status"), ["failed", "compiled"]);
    run.says("lib/broken.glsl:3: error: 'inside'").says("bad.frag:4: error: 'after'");
    project.compile("opengl .").expect(1, 0, 1);
}

#[test]
fn the_rest_go_on_after_a_crash_or_a_hang() {
    // Each macro doubles the one before it.
    let doubling = |seed: &str, levels: u32| {
        let macros = (1..=levels).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1));
        format!("#define M0 {seed}\n{}", macros.collect::<String>())
    };
    let project = Project::new();
    project.write("a.vert", VERTEX).write("c.vert", VERTEX.replace("1.0", "2.0"));
    project.write("b.frag", fragment(&doubling("", 60), "M60 1.0"));
    project.compile("opengl . -j 1 --timeout 2").expect(0, 2, 1).says("did not finish in 2 s");

    // The compiler recurses once for each operand.
    let chain = doubling("+ gl_FragCoord.x", 18);
    project.write("b.frag", fragment(&chain, "1.0 M18"));
    project.compile("vulkan1.0 . -j 1").expect(0, 2, 1).says("b.frag: error: the compiler crashed");
}

#[test]
fn includes_past_a_limit_are_refused() {
    let project = Project::new();
    project.write("a.frag", fragment("#include \"0.glsl\"", "1.0"));
    let refused = |reason| drop(project.compile("opengl a.frag").expect(0, 0, 1).says(reason));
    refused("a.frag:2: error: cannot include 0.glsl: no such file");

    project.write("0.glsl", "#include \"1.glsl\"").write("1.glsl", "\n#include \"./0.glsl\"");
    refused("1.glsl:2: error: cannot include ./0.glsl: the includes form a cycle");

    let chain = |length: u32, copies: usize| {
        for n in 0..length {
            let include = format!("#include \"{}.glsl\"\n", n + 1);
            project.write(format!("{n}.glsl"), include.repeat(copies));
        }
        project.write(format!("{length}.glsl"), " ".repeat(100_000));
    };
    chain(63, 1);
    project.compile("opengl a.frag").expect(0, 1, 0);
    chain(64, 1);
    refused("deeper than the limit of 64");
    chain(40, 2);
    refused("past the limit of 256 MiB");
}

#[test]
fn files_that_are_no_source_are_refused_by_cause() {
    let project = Project::new();
    let utf16: Vec<u8> = VERTEX.encode_utf16().flat_map(u16::to_le_bytes).collect();
    project.write("wide.vert", utf16).write("empty.shader_test", "[require]\n");
    File::create(project.path("huge.vert")).unwrap().set_len(if cfg!(windows) { 17 << 20 } else { 1 << 40 }).unwrap();
    let run = project.compile("opengl .").expect(0, 0, 3);
    run.says("save it as UTF-8").says("limit of 16 MiB").says("no GLSL section");
}

#[test]
fn a_huge_array_of_structs_is_refused() {
    let project = Project::new();
    let array = "struct S { vec4 a; float b[2]; }; uniform S s[100000000];";
    project.write("a.frag", fragment(array, "s[int(gl_FragCoord.x)].a"));
    project.compile("opengl .").expect(0, 0, 1).says("limit");
}

#[test]
#[cfg(unix)]
fn names_print_as_text() {
    let project = Project::new();
    project.write("a\u{1b}[2J.vert", "#version 450\noops");
    let run = project.compile_with("opengl .", |command| command.env("CLICOLOR_FORCE", "1"));
    assert!(!run.expect(0, 0, 1).says("a\\u{1b}[2J.vert").stderr.contains("\u{1b}[2J"));
}

#[test]
fn wrong_usage_exits_with_two() {
    let project = Project::new();
    project.write("a.vert", VERTEX).write("notes.txt", "");
    project.compile("opengl absent").misused("(os error 2)");
    project.compile("opengl notes.txt").misused("gives no shader stage");
    project.compile("metal a.vert").misused("vulkan1.4");
    project.compile("opengl a.vert -D 1X").misused("macro's name");
    project.compile("opengl a.vert --depfile a.d").misused("--output");
    project.compile("opengl a.vert --xfb-varying v").misused("--target driver");
    project.compile("driver a.vert -g").misused("SPIR-V");
}
