//! The sweep command, on the system's driver and a few programs of our own.

use std::process::Command;

const SCENE: &str = "[require]
GLSL >= 4.50

[vertex shader]
struct Light { vec3 colour; float reach[2]; };
layout(location = 4) uniform Light lights[2];
layout(location = 20) uniform float unused;
uniform vec2 bias = vec2(0.25, 0.5);
layout(std140, binding = 2) uniform Camera { float near; mat3 view; } camera;
layout(location = 1) in vec3 corner;
layout(xfb_buffer = 1, xfb_offset = 4) out vec3 lit;
void main() {
    int i = gl_VertexID;
    lit = camera.view * lights[i].colour * lights[i].reach[i];
    gl_Position = vec4(corner + bias.xyy, camera.near);
}

[fragment shader]
layout(binding = 3) uniform sampler2D maps[2];
layout(binding = 1, offset = 8) uniform atomic_uint drawn;
layout(std430, binding = 1) buffer Log { uint first; vec3 lines[]; };
in vec3 lit;
layout(location = 0) out vec4 colour;
void main() {
    lines[first + atomicCounterIncrement(drawn)] = lit;
    colour = texture(maps[0], lit.xy) + texture(maps[1], lit.yz);
}
";

const OVERLAP: &str = "[require]
GLSL >= 4.50

[vertex shader]
layout(location = 1) uniform vec4 first;
void main() { gl_Position = first; }

[fragment shader]
layout(location = 1) uniform vec4 second;
out vec4 colour;
void main() { colour = second; }

[test]
link error
";

/// The exit status and the report, with single spaces. `None` if there is no driver.
fn sweep(target: &str, programs: &[&str]) -> Option<(i32, String)> {
    let folder = tempfile::tempdir().unwrap();
    for (number, text) in programs.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{number}.shader_test")), text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_shadercache-sweep"));
    let output = command.args(["--target", target, "-j1"]).arg(folder.path()).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    if !shadercache_tests::have(!errors.contains("Install EGL"), "a GL driver") {
        return None;
    }
    let report = String::from_utf8_lossy(&output.stdout) + errors;
    Some((output.status.code().unwrap(), report.split_whitespace().collect::<Vec<_>>().join(" ")))
}

#[test]
fn both_targets_agree_with_the_driver() {
    for (target, of_overlap) in
        [("driver", "1 1 the driver does not link it"), ("opengl", "1 1 links that the test expects to fail")]
    {
        let Some((status, report)) = sweep(target, &[SCENE, OVERLAP]) else { return };
        assert!(status == 0 && report.contains("1 1 programs compared") && report.contains(of_overlap), "{report}");
    }
}

#[test]
fn a_disagreement_without_a_reason_fails_the_sweep() {
    let Some((status, report)) = sweep("opengl", &[&format!("{SCENE}\n[test]\nlink error\n")]) else { return };
    assert!(status == 1 && report.contains("it must fail, but both link it"), "{report}");
}
