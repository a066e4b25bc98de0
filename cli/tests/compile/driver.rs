//! The `driver` target, on the system's GL driver.

use crate::project::{Project, VERTEX, named};

/// A project, if there is a driver to compile it.
pub fn with_driver() -> Option<Project> {
    let project = Project::new();
    let run = project.write("probe.vert", VERTEX).compile("driver probe.vert");
    shadercache_tests::have(run.code == 0, &format!("a GL driver ({})", run.stderr)).then_some(project)
}

#[test]
fn old_glsl_compiles_with_includes_and_link_state() {
    let Some(project) = with_driver() else { return };
    let vertex = "#version 130\n#include \"scale.glsl\"\nin vec4 p; out vec4 moved; out float age;
        void main() { moved = p * scale; age = AGE; gl_Position = moved; }";
    project
        .write("src/a.vert", vertex)
        .write("src/scale.glsl", "uniform float scale;")
        .write("src/a.frag", "#version 130\nout vec4 c; void main() { c = vec4(1.0); }");
    let words = "driver src -o out -D AGE=1.0 --explain --xfb-varying age,moved \
                 --xfb-mode separate --bind-frag-data c=2 --bind-attrib";
    project.compile(&format!("{words} p=5")).expect(0, 1, 0);
    let binary = project.read("out/a.bin");
    project.compile(&format!("{words} p=5")).expect(1, 0, 0);
    assert_eq!(project.read("out/a.bin"), binary);
    let program = project.metadata("a");
    assert_eq!(program["binary"]["data"]["bytes"], binary.len());
    assert_eq!(named(&program["inputs"], "p")["location"], 5);
    assert_eq!(named(&program["outputs"], "c")["location"], 2);
    assert_eq!(named(&program["xfb"]["varyings"], "moved")["buffer"], 1);
    project.compile(&format!("{words} p=6")).expect(0, 1, 0).says("attribute p changed from 5 to 6");
}

#[test]
fn the_drivers_errors_name_the_file_and_line() {
    let Some(project) = with_driver() else { return };
    project.write("broken.glsl", "\nfloat f() { return inside; }");
    for version in ["120", "330", "100", "300 es"] {
        let source = format!("#version {version}\n#include \"broken.glsl\"\nvoid main() {{ after; }}");
        let run = project.write("a.vert", source).compile("driver a.vert").expect(0, 0, 1);
        run.says("broken.glsl:2:").says("a.vert:3:");
    }
}

#[test]
fn a_replaced_shader_is_neither_stored_nor_served() {
    let Some(project) = with_driver() else { return };
    let replacing =
        || project.compile_with("driver a.vert", |command| command.env("MESA_SHADER_READ_PATH", "replaced"));
    project.write("a.vert", VERTEX.replace("1.0", "2.0"));
    replacing().expect(0, 1, 0).says("MESA_SHADER_READ_PATH has the driver replace shaders");
    project.compile("driver a.vert").expect(0, 1, 0);
    replacing().expect(0, 1, 0);
}

#[test]
fn an_option_that_only_the_driver_knows_is_in_the_key() {
    let Some(project) = with_driver() else { return };
    let run = |name, value| {
        project.compile_with("driver probe.vert", |command| command.env("LIBGL_ALWAYS_SOFTWARE", "1").env(name, value))
    };
    let plain = run("UNRELATED", "1").each("key")[0].clone();
    assert_ne!(*run("GALLIVM_PERF", "nopt").expect(0, 1, 0).each("key")[0], plain);
    run("MESA_SHADER_CACHE_DISABLE", "true").expect(1, 0, 0);
}
