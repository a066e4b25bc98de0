//! Sources as people really save, name and include them.

use crate::project::{Project, VERTEX, fragment};

#[test]
fn encodings_and_line_endings_give_the_same_spirv() {
    let clean = fragment("#include \"t.glsl\" // note", "TINT");
    let header = "#define TINT \\\n 0.5 // note\n";
    let variants: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.trim_end().into(),
        |text| text.replace("note", "caf\u{e9}").chars().map(|c| c as u8).collect(),
    ];
    let project = Project::new();
    for (variant, number) in variants.iter().zip(0..) {
        project.write(format!("{number} é/a.frag"), variant(&clean));
        project.write(format!("{number} é/t.glsl"), variant(header));
    }
    let run = project.compile("vulkan1.0 . -o out").expect(0, 6, 0);
    assert!(run.each("key")[..5].iter().all(|key| *key == run.each("key")[0]));
    assert_eq!(project.read("out/5 é/a.frag.spv"), project.read("out/0 é/a.frag.spv"));
}

#[test]
fn other_spellings_of_a_name_make_the_same_program() {
    let project = Project::new();
    let pairs = [
        ["a/sky.vert", "a/sky.frag"],
        ["b/SKY.VERT", "b/SKY.FRAG"],
        ["c/sky.vert.glsl", "c/sky.frag.GLSL"],
        ["d/SKY.VERT", "d/sky.frag"],
        ["e/sky.v2.vert", "e/sky.v2.frag"],
    ];
    for [vertex, frag] in pairs {
        project.write(vertex, VERTEX).write(frag, fragment("", "1.0"));
    }
    project.write("a/._sky.vert", [0u8; 4]).write("a/common.glsl", "no shader");
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", project.path("a/up")).unwrap();
    let run = project.compile("opengl . -o out").expect(0, 5, 0);
    assert!(run.each("key").iter().all(|key| *key == run.each("key")[0]));
    for output in ["b/SKY.VERT.spv", "c/sky.vert.spv", "e/sky.v2.vert.spv"] {
        assert_eq!(project.read(format!("out/{output}")), project.read("out/a/sky.vert.spv"));
    }
}

#[test]
fn includes_obey_conditions_and_guards() {
    let project = Project::new();
    let declarations = "#extension GL_GOOGLE_include_directive : require
        #if 0
        #include \"absent.glsl\"
        #include \"guarded.glsl\"
        #include \"once.glsl\"
        #endif
        #include \"lib\\user.glsl\"
        #include \"guarded.glsl\"
        #include \"once.glsl\"
        #include \"./once.glsl\"";
    project
        .write("a.frag", fragment(declarations, "guarded() + once() + LAST"))
        .write(
            "guarded.glsl",
            "#ifndef G\n#define G\n#include \"guarded.glsl\"\nfloat guarded() { return 1.0; }\n#endif",
        )
        .write("once.glsl", "#pragma once\nfloat once() { return 2.0; }")
        .write(
            "lib/user.glsl",
            "#if !defined(U)\n#define U\n#include \"user.glsl\"\n#include \"../once.glsl\"\n#endif",
        );
    project.compile("opengl a.frag -D LAST=3.0").expect(0, 1, 0);
    project.compile("opengl a.frag").expect(0, 0, 1).says("a.frag:13: error: 'LAST'");
}

#[test]
fn the_version_may_come_from_an_include() {
    let project = Project::new();
    project
        .write("a.vert", VERTEX.replace("#version 450", "// Licence.\n#include \"prelude.glsl\""))
        .write("prelude.glsl", "#version 430\n");
    project.compile("opengl a.vert -o out").expect(0, 1, 0);
    assert_eq!(project.metadata("a")["glsl_version"], 430);
}

#[test]
fn guarded_headers_that_all_include_each_other_stay_small() {
    let project = Project::new();
    for number in 0..50 {
        let earlier: String = (0..number).map(|n| format!("#include \"{n}.glsl\"\n")).collect();
        let text = format!("#ifndef H{number}\n#define H{number}\n{earlier}const int c{number} = 1;\n#endif");
        project.write(format!("{number}.glsl"), text);
    }
    project.write("a.frag", fragment("#include \"49.glsl\"", "c0 + c49"));
    project.compile("opengl a.frag").expect(0, 1, 0);
}
