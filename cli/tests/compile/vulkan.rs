//! The Vulkan targets: each file alone, as it is written.

use serde_json::json;

use crate::project::{Project, VERTEX, fragment, named};

const EXAMPLES: &str = "vulkan/shaders -I vulkan/shaders/include -o out";

#[test]
fn all_fourteen_stages_validate() {
    // Vulkan 1.4 adds no SPIR-V version, and older validators do not know it.
    for (target, environment) in [("1.2", "1.2"), ("1.3 -g", "1.3"), ("1.4", "1.3")] {
        let project = Project::example("vulkan");
        project.compile(&format!("vulkan{target} {EXAMPLES}")).expect(0, 14, 0);
        project.validate("out", &format!("vulkan{environment}"), 14);
    }
}

#[test]
fn early_versions_take_the_classic_stages_and_say_what_the_rest_need() {
    for target in ["vulkan1.0", "vulkan1.1"] {
        let project = Project::example("vulkan");
        project.compile(&format!("{target} {EXAMPLES}")).expect(0, 6, 8).says("--target vulkan1.2");
        project.validate("out", target, 6);
    }
}

#[test]
fn the_metadata_has_what_a_pipeline_layout_needs() {
    let project = Project::example("vulkan");
    project.compile(&format!("vulkan1.3 {EXAMPLES}")).expect(0, 14, 0);
    let descriptor = |program: &str, name| {
        let row = named(&project.metadata(program)["descriptors"], name).clone();
        json!([row["set"], row["binding"], row["kind"], row["count"]])
    };
    assert_eq!(descriptor("raster/model.frag", "layers"), json!([1, 1, "sampled_image", 2]));
    assert_eq!(descriptor("raster/model.frag", "behind"), json!([2, 0, "input_attachment", 1]));
    assert_eq!(descriptor("rays/spheres.rgen", "world"), json!([1, 0, "acceleration_structure", 1]));
    assert_eq!(descriptor("meshlets/tiles.task", "Tiles"), json!([1, 0, "storage_buffer", 1]));
    named(&project.metadata("raster/model.vert")["push_constants"], "Draw");
    named(&project.metadata("rays/spheres.rchit")["shader_records"], "Material");
    assert_eq!(
        project.metadata("raster/model.tesc")["specialization_constants"],
        json!([{"name": "LEVEL", "id": 0, "type": "float", "default_bits": 4f32.to_bits()}])
    );
    let compute = project.metadata("compute/scale.comp");
    let workgroup = &compute["stages"][0]["info"]["layout"]["workgroup"];
    assert_eq!(workgroup["size"], json!([64, 1, 1]));
    assert_eq!(workgroup["size_ids"], json!([0, null, null]));
    assert_eq!(compute["specialization_constants"].as_array().unwrap().len(), 1);
}

#[test]
fn descriptor_counts_follow_constants_and_may_be_open() {
    let declarations = "#extension GL_EXT_nonuniform_qualifier : require
        #extension GL_EXT_buffer_reference : require
        layout(constant_id = 3) const int N = 3;
        const ivec2 SWAPPED = ivec3(N, 1, 2).yx;
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; int value; };
        layout(push_constant) uniform Push { Node head; };
        layout(binding = 0) uniform sampler2D sized[N * 2 + 1];
        layout(binding = 1) uniform sampler2D open[];";
    let value = "textureSize(sized[SWAPPED.x], 0), textureSize(open[head.next.value], 0)";
    let project = Project::new();
    project.write("a.frag", fragment(declarations, value));
    project.compile("vulkan1.2 . -o out").expect(0, 1, 0);
    let descriptors = &project.metadata("a.frag")["descriptors"];
    assert_eq!(named(descriptors, "sized")["count"], 7);
    assert_eq!(named(descriptors, "open")["count"], 0);
}

#[test]
fn narrow_constants_and_long_vectors_keep_their_sizes() {
    let declarations = "#extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_long_vector : require
        layout(constant_id = 0) const int16_t NARROW = -1s;
        layout(binding = 0) buffer B { vector<float, 7> wide; };";
    let project = Project::new();
    project.write("a.frag", fragment(declarations, "wide[6] + NARROW"));
    project.compile("vulkan1.3 . -o out").expect(0, 1, 0);
    let program = project.metadata("a.frag");
    assert_eq!(named(&program["specialization_constants"], "NARROW")["default_bits"], 0xffff);
    assert_eq!(named(&program["uniforms"], "wide")["array_elements"], 7);
}

#[test]
fn files_that_share_a_stem_are_not_linked() {
    let project = Project::new();
    project.write("a.vert", VERTEX).write("a.frag", fragment("layout(location = 5) in vec4 v;", "v"));
    let run = project.compile("vulkan1.0 . -o out").expect(0, 2, 0);
    assert_eq!(run.each("name"), ["a.vert", "a.frag"]);
    assert_eq!(named(&project.metadata("a.frag")["inputs"], "v")["location"], 5);
}

#[test]
fn debug_information_holds_the_sources_and_their_names() {
    let project = Project::new();
    project
        .write("a.frag", fragment("#include \"tint.glsl\"", "tint()"))
        .write("tint.glsl", "float tint() { return 0.5; } // a remark");
    for (words, kept) in [("vulkan1.0 . -o out", false), ("vulkan1.0 . -o out -g", true)] {
        project.compile(words).expect(0, 1, 0);
        let spirv = String::from_utf8_lossy(&project.read("out/a.frag.spv")).into_owned();
        for text in ["a remark", "a.frag\0", "tint.glsl\0"] {
            assert_eq!(spirv.contains(text), kept, "{text}");
        }
    }
    project.write("tint.glsl", "\nfloat tint() { return oops; }");
    project.compile("vulkan1.0 . -g").expect(0, 0, 1).says("tint.glsl:2: error: 'oops'");
}
