use crate::declare::*;
use crate::sample;

#[test]
fn tables_and_json_are_as_pinned() {
    sample::assert_golden("graphics.txt", sample::graphics().to_string().as_bytes());
    sample::assert_golden("vulkan.txt", sample::vulkan().to_string().as_bytes());
    sample::assert_golden("vulkan.json", &serde_json::to_vec_pretty(&sample::vulkan()).unwrap());
}

#[test]
fn control_characters_print_as_text() {
    let mut program = linked(&[with_uniforms(Stage::Vertex, [uniform("é\u{1b}[2J\n\u{202e}", FLOAT)])]);
    program.info_log = "one\r\n'two'\u{7}".into();
    let text = program.to_string();
    assert!(text.contains(r"é\u{1b}[2J\n\u{202e}"), "{text}");
    assert!(text.ends_with("  one\n  'two'\\u{7}\n"), "{text}");
}

#[test]
fn json_tells_unknown_from_none_and_from_zero() {
    let json = serde_json::to_value(sample::graphics()).unwrap();
    let info = &json["stages"][0]["info"];
    assert_eq!(info["usage"]["discard"], "unknown");
    assert_eq!(info["clip_distances"], 0);
    assert_eq!(json["uniforms"][0]["block"], serde_json::Value::Null);
    assert_eq!(json["uniforms"][0]["type"], "mat4");
    assert_eq!(json["binary"]["data"]["bytes"], 12);
}

#[test]
fn types_have_their_glsl_names_and_gl_enumerators() {
    let known = [
        (0x8B52, "vec4"),
        (0x8DC7, "uvec3"),
        (0x8B56, "bool"),
        (0x8B67, "mat3x2"),
        (0x8F4E, "dmat4x3"),
        (0x8FEB, "i64vec4"),
        (0x8DC4, "sampler2DArrayShadow"),
        (0x910C, "isampler2DMSArray"),
        (0x9067, "uimageBuffer"),
        (0x9054, "imageCubeArray"),
        (0x8D66, "samplerExternalOES"),
        (0x92DB, "atomic_uint"),
    ];
    for (value, name) in known {
        assert_eq!(Type::from_gl(value).unwrap().to_string(), name);
    }
    assert!(
        (0..0xFFFF)
            .filter_map(|value| Some((value, Type::from_gl(value)?)))
            .all(|(value, ty)| ty.to_gl() == Some(value))
    );
    assert_eq!(FLOAT.array(2).array(0).to_string(), "float[][2]");
}
