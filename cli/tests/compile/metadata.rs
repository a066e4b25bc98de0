//! Metadata is right, or it is marked unknown, or the shader is refused.

use serde_json::{Value, json};

use crate::project::{Project, Run, named};

const CONSTANTS: &str = "#extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_buffer_reference : require
    layout(local_size_x = 1) in;
    layout(constant_id = 0) const int N = 6;
    layout(constant_id = 1) const bool LOW = false;
    layout(constant_id = 2) const int BIAS = -3;
    layout(constant_id = 3) const int64_t WIDE = 0x300000000l;
    layout(constant_id = 4) const int8_t NARROW = int8_t(-2);";

fn compile(extension: &str, declarations: &str, body: &str) -> (Run, Value) {
    let project = Project::new();
    project
        .write("a.comp", format!("#version 460\n{extension}\n{CONSTANTS}\n{declarations}\nvoid main() {{ {body} }}"));
    let run = project.compile("vulkan1.3 a.comp -o out");
    let metadata = if run.code == 0 { project.metadata("a.comp") } else { Value::Null };
    (run, metadata)
}

#[test]
fn any_expression_of_constants_gives_its_length() {
    let cases = [
        ("N >= 4 ? 4 : N", 4),
        ("N <= 8 ? 8 : N", 8),
        ("-BIAS", 3),
        ("~BIAS", 2),
        ("!LOW ? 2 : 1", 2),
        ("LOW == false ^^ N < BIAS ? 5 : 1", 5),
        ("uint(BIAS) >= 7u ? 9 : 1", 9),
        ("(BIAS * 4 >> 1) / -2", 3),
        ("int(WIDE >> 32)", 3),
        ("int(NARROW) + 9", 7),
        ("int(uint8_t(NARROW))", 254),
        ("(ivec3(N, 1, 2).zxy * ivec3(2, N, 2)).y", 36),
        ("N % 4 + int(LOW)", 2),
    ];
    let arrays = cases
        .iter()
        .zip(0..)
        .map(|((length, _), n)| format!("layout(binding = {n}) uniform sampler s{n}[{length}];\n"));
    let (run, program) = compile("", &arrays.collect::<String>(), "");
    assert_eq!(run.expect(0, 1, 0).stderr, "");
    for ((length, count), n) in cases.into_iter().zip(0..) {
        assert_eq!(named(&program["descriptors"], &format!("s{n}"))["count"], count, "{length}");
    }
}

#[test]
fn what_cannot_be_described_is_marked_and_named() {
    for (extension, declaration, culprit) in [
        ("", "layout(binding = 0) uniform sampler odd[N / (BIAS + 3)];", "`odd`"),
        ("", "layout(binding = 0) buffer Odd { int values[N + 2 * BIAS]; };", "`Odd`"),
        ("#extension GL_ARM_tensors : require", "layout(binding = 0) uniform tensorARM<float, 2> odd;", "`odd`"),
    ] {
        let (run, program) = compile(extension, declaration, "");
        run.expect(0, 1, 0).says("warning: the metadata is incomplete").says(culprit);
        assert_eq!(program["interface_unknown"], true);
    }
    let heap = "layout(descriptor_heap) uniform texture2D images[]; layout(binding = 0) buffer B { ivec2 size; };";
    let extensions =
        "#extension GL_EXT_descriptor_heap : require\n#extension GL_EXT_samplerless_texture_functions : require";
    let (run, program) = compile(extensions, heap, "size = textureSize(images[1], 0);");
    run.says("descriptor heap");
    assert_eq!(program["interface_unknown"], true);
}

#[test]
fn members_that_overlap_or_lose_their_alignment_are_refused() {
    let inner = "struct S { vec4 splits[N + 1]; };";
    for (declarations, message) in [
        ("layout(binding = 0) uniform B { vec4 splits[N + 1]; vec4 tint; };", "`splits` and `tint` overlap"),
        (&format!("{inner} layout(binding = 0) buffer B {{ S s; vec4 tint; }};"), "`s` and `tint` overlap"),
        (&format!("{inner} layout(binding = 0) buffer B {{ S s[]; }};"), "in `s`: the elements of an array overlap"),
        (
            "layout(buffer_reference) buffer R { int a[N * 2]; int b; }; layout(push_constant) uniform P { R r; };",
            "`a` and `b` overlap",
        ),
        ("layout(binding = 0) uniform B { vec4 a; layout(align = 0x20) vec4 b; };", "write std140"),
        ("const int A = 32; layout(binding = 0) uniform B { vec4 a; layout(align = A) vec4 b; };", "write std140"),
    ] {
        compile("", declarations, "").0.expect(0, 0, 1).says(message);
    }
    let tight = "layout(binding = 0) buffer B { vec3 a; float b; layout(row_major) mat2x3 m; vec4 last[N + 1]; };";
    compile("", tight, "").0.expect(0, 1, 0);
}

#[test]
fn shared_bytes_are_unknown_where_padding_is_the_drivers_choice() {
    for (variables, bytes) in [
        ("vec4 a[N + 1]; shared float b[4]", json!(128)),
        ("vec3 a[4]; shared float b[4]", json!("unknown")),
        ("vec4 a[4]; shared float b[1]", json!("unknown")),
    ] {
        let (_, program) = compile("", &format!("shared {variables};"), "a[0].x = b[0];");
        assert_eq!(program["stages"][0]["info"]["usage"]["shared_bytes"], bytes, "{variables}");
    }
}
