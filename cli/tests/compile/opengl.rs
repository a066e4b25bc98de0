//! The `opengl` target: linked SPIR-V, and metadata that is true to it.

use std::fs;

use serde_json::json;

use crate::project::{Project, VERTEX, files_in, fragment, named};

#[test]
fn the_examples_compile_validate_and_then_hit_byte_for_byte() {
    let project = Project::example("shaders");
    let cold = project.compile("opengl shaders -o cold").expect(0, 4, 0);
    assert_eq!(cold.each("name"), ["histogram", "sky", "sparks", "terrain"]);
    assert_eq!(cold.stderr, "");
    project.validate("cold", "opengl4.5", 9);
    let warm = project.compile("opengl shaders -o warm").expect(4, 0, 0);
    assert_eq!(warm.each("key"), cold.each("key"));
    let contents = |folder| {
        let files = files_in(&project.path(folder)).into_iter();
        files.map(|file| fs::read(file).unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(contents("warm"), contents("cold"));
}

#[test]
fn the_examples_have_the_metadata_that_they_declare() {
    let project = Project::example("shaders");
    project.compile("opengl shaders -o out -D LIGHT_COUNT=3").expect(0, 4, 0);
    let terrain = project.metadata("terrain");
    assert_eq!(terrain["stages"].as_array().unwrap().len(), 5);
    assert_eq!(named(&terrain["uniforms"], "wire_color")["location"], 8);
    assert_eq!(named(&terrain["uniforms"], "highlights")["type"], "bool");
    assert_eq!(named(&terrain["uniform_blocks"], "Lights")["binding"], 1);
    named(&terrain["uniforms"], "lights[2].color");
    let xfb = &project.metadata("sparks")["xfb"];
    assert_eq!(named(&xfb["varyings"], "next_velocity")["offset"], 16);
    assert_eq!(xfb["buffers"][0]["stride_dwords"], 8);
    assert_eq!(xfb["buffers"][1]["stride_dwords"], 1);
}

#[test]
#[cfg(unix)]
fn what_is_left_open_is_assigned_alike_in_every_stage() {
    let project = Project::new();
    let vertex = "#version 450
        uniform Free { vec4 free; };
        layout(binding = 0) uniform Fixed { vec4 fixed_; };
        uniform vec4 both[2];
        in vec4 first; in vec4 second;
        out vec4 late; out mat2 early;
        out Block { layout(location = 1) vec4 member; };
        void main() { early = mat2(second); late = first + both[0]; member = free + fixed_; }";
    let inputs = "layout(location = 1) uniform float placed; uniform vec4 both[2];
        in mat2 early; in vec4 late; in Block { layout(location = 1) vec4 member; };";
    project.write("a.vert", vertex);
    project.write("a.frag", fragment(inputs, "late + vec4(early) + member + both[1] * placed"));
    project.compile("opengl . -o out").expect(0, 1, 0);
    project.validate("out", "opengl4.5", 2);
    let program = project.metadata("a");
    assert_eq!(named(&program["inputs"], "first")["location"], 0);
    assert_eq!(named(&program["inputs"], "second")["location"], 1);
    assert_eq!(named(&program["uniforms"], "both")["location"], 2);
    assert_eq!(named(&program["uniform_blocks"], "Fixed")["binding"], 0);
    assert_eq!(named(&program["uniform_blocks"], "Free")["binding"], 1);
    if !crate::project::has_tool("spirv-dis") {
        return;
    }
    for (stage, own) in [("vert", " Binding 1"), ("frag", "%placed Location 1")] {
        let mut disassembler = project.command("spirv-dis");
        let text = disassembler.arg(format!("out/a.{stage}.spv")).output().unwrap().stdout;
        let text = String::from_utf8(text).unwrap();
        for line in ["%late Location 0", "%early Location 2", "%both Location 2", own] {
            assert!(text.contains(&format!("{line}\n")), "no {line} in {text}");
        }
    }
}

#[test]
fn a_shader_test_takes_its_version_from_its_requirements() {
    let project = Project::new();
    let test = "# A comment.\n[require]\nGLSL >= 4.3\n\n[vertex shader passthrough]\n\
        [fragment shader]\nout vec4 color;\nvec4 tint();\nvoid main() { color = tint(); }\n\
        [fragment shader]\nvec4 tint() { return VALUE; }\n[test]\ndraw rect -1 -1 2 2\n";
    project.write("t.shader_test", test);
    project.compile("opengl .").expect(0, 0, 1).says("t.shader_test:11: error: 'VALUE'");
    project.compile("opengl . -o out -D VALUE=vec4(1)").expect(0, 1, 0);
    project.validate("out", "opengl4.5", 2);
    assert_eq!(project.metadata("t")["glsl_version"], json!(430));
}

// glslang takes a patch array in the evaluation shader for an array of vertices, and refuses it.
#[test]
fn patch_arrays_link_only_when_their_sizes_agree() {
    let project = Project::new();
    let control = "#version 450\nlayout(vertices = 1) out; patch out vec4 p[3];
        void main() { p[2] = vec4(1.0); }";
    let evaluation = "#version 450\nlayout(quads) in; patch in vec4 p[SIZE];
        void main() { gl_Position = p[1]; }";
    project.write("a.vert", VERTEX).write("a.tesc", control).write("a.tese", evaluation);
    project.compile("opengl . -D SIZE=3").expect(0, 1, 0);
    project.compile("opengl . -D SIZE=2").expect(0, 0, 1).says("Array sizes");
}

#[test]
fn links_that_gl_refuses_fail_by_name() {
    let vertex = |declarations: &str| format!("#version 450\n{declarations}\nvoid main() {{}}\n");
    for (outputs, inputs, culprit) in [
        ("", "in vec4 v;", "`v`"),
        (
            "layout(xfb_offset = 4) out B { float f; double d; }; out vec4 v;",
            "in vec4 v;",
            "`B` is not a multiple of 8",
        ),
        ("", "uniform B { layout(offset = 16) vec4 u; layout(offset = 16) vec4 v; };", "`u` and `v` overlap"),
        ("out vec3 v;", "in vec4 v;", "Types must match"),
        ("layout(location = 2) uniform vec4 u[2];", "layout(location = 3) uniform vec4 v;", "`v`"),
    ] {
        let project = Project::new();
        project.write("a.vert", vertex(outputs)).write("a.frag", fragment(inputs, "v"));
        project.compile("opengl .").expect(0, 0, 1).says(culprit);
    }
}

#[test]
fn align_is_obeyed_or_refused() {
    let project = Project::new();
    for (block, member) in [(", align = 32", ""), ("", "layout(align = 32)")] {
        let block = format!("layout(PACKING binding = 0{block}) uniform B {{ vec4 a; {member} vec4 b; }};");
        project.write("a.frag", fragment(&block, "b"));
        for (target, name) in [("opengl", "a"), ("vulkan1.0", "a.frag")] {
            project.compile(&format!("{target} . -D PACKING=")).expect(0, 0, 1).says("write std140");
            project.compile(&format!("{target} . -D PACKING=std140, -o out")).expect(0, 1, 0);
            assert!(named(&project.metadata(name)["uniforms"], "b").to_string().contains("\"offset\":32"));
        }
    }
}

#[test]
fn a_compute_shader_needs_a_local_size() {
    let project = Project::new();
    project.write("a.comp", "#version 430\nvoid main() {}");
    project.compile("opengl .").expect(0, 0, 1).says("no local size");
}

#[test]
fn a_stage_in_glsl_150_joins_a_later_program() {
    let project = Project::new();
    project.write("a.vert", VERTEX).write("a.frag", "#version 150\nout vec4 c;\nvoid main() { c = vec4(V); }");
    project.compile("opengl .").expect(0, 0, 1).says("a.frag:3: error: 'V'");
    project.compile("opengl . -D V=1.0 -o out").expect(0, 1, 0);
    project.validate("out", "opengl4.5", 2);
    project.compile("opengl a.frag -D V=1.0").expect(0, 0, 1).says("#version 330 or later");
}

#[test]
fn glsl_with_no_spirv_form_points_to_the_driver_target() {
    let project = Project::new();
    project
        .write("old.vert", VERTEX.replace("450", "120"))
        .write("unversioned.vert", "void main() {}")
        .write("compatible.vert", VERTEX.replace("450", "450 compatibility"))
        .write("routine.frag", fragment("subroutine float f();", "1.0"))
        .write("bindless.frag", fragment("#extension GL_ARB_bindless_texture : require", "1.0"));
    let run = project.compile("opengl .").expect(0, 0, 5);
    for log in run.each("log") {
        assert!(log.as_str().unwrap().contains("--target driver"), "{log}");
    }
}
