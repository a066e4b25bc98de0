use crate::declare::*;

fn by_qualifiers(outputs: impl Into<Vec<VaryingDeclaration>>) -> Result<Program, LinkError> {
    try_link(&[with_outputs(Stage::Vertex, outputs)])
}

fn by_names(outputs: &[VaryingDeclaration], names: &str, xfb_mode: XfbMode) -> Result<Program, LinkError> {
    let state = ApiState { xfb_varyings: names.split(' ').map(String::from).collect(), xfb_mode, ..separable() };
    link(&[with_outputs(Stage::Vertex, outputs)], &state, &Limits::default())
}

/// Each varying as `name size buffer@offset`, then each buffer as `binding:stride`.
#[track_caller]
fn summary(result: Result<Program, LinkError>) -> String {
    let xfb = result.unwrap().xfb.unwrap();
    let varyings = xfb.varyings.iter().map(|varying| match varying.buffer.zip(varying.offset) {
        Some((buffer, offset)) => {
            format!("{} {} {buffer}@{offset}", varying.name, varying.size)
        }
        None => format!("{} {}", varying.name, varying.size),
    });
    let buffers = xfb.buffers.iter().map(|buffer| format!("{}:{}", buffer.binding, 4 * buffer.stride_dwords));
    varyings.chain(buffers).collect::<Vec<_>>().join(", ")
}

/// Each output as slot, first component, count and destination.
#[track_caller]
fn copies(result: Result<Program, LinkError>) -> Vec<(u32, u8, u8, u32)> {
    let copy = |output: &XfbOutput| {
        let source = output.source.known().unwrap();
        (source.slot, source.component, output.components, output.offset_dwords)
    };
    result.unwrap().xfb.unwrap().outputs.iter().map(copy).collect()
}

fn with_stride(stride: u32, output: VaryingDeclaration) -> VaryingDeclaration {
    VaryingDeclaration { xfb: XfbQualifiers { stride: Some(stride), ..output.xfb }, ..output }
}

fn global_stride(stride: u32) -> Unit {
    Unit { qualifiers: Qualifiers { xfb_strides: vec![(0, stride)], ..Default::default() }, ..unit(Stage::Vertex) }
}

#[test]
fn names_expand_through_structs_and_arrays() {
    let pairs = Type::structure("S", [("a", VEC2), ("b", FLOAT.array(2))]).array(2);
    let result = by_qualifiers([captured(0, 0, varying("s", pairs))]);
    assert_eq!(summary(result), "s[0].a 1 0@0, s[0].b 2 0@8, s[1].a 1 0@16, s[1].b 2 0@24, 0:32");
    let result = by_qualifiers([captured(0, 0, varying("a", FLOAT.array(2).array(2)))]);
    assert_eq!(summary(result), "a[0] 2 0@0, a[1] 2 0@8, 0:16");
}

#[test]
fn blocks_use_their_block_name_and_a_buffer_for_each_element() {
    let body = interface_block("Out", [("x", FLOAT), ("d", DOUBLE)]);
    let result = by_qualifiers([captured(1, 0, varying("instance", Type::from(body.clone()).array(2)))]);
    assert_eq!(summary(result), "Out[0].x 1 0@0, Out[0].d 1 0@8, Out[1].x 1 1@0, Out[1].d 1 1@8, 1:16, 2:16");
    let mut partly = body;
    partly.members[1].xfb.offset = Some(8);
    assert_eq!(summary(by_qualifiers([varying("", partly.into())])), "d 1 0@8, 0:16");
}

#[test]
fn qualifiers_sort_and_count_the_buffers_in_use() {
    let outputs =
        [captured(3, 4, varying("c", FLOAT)), captured(1, 8, varying("b", FLOAT)), captured(1, 0, varying("a", FLOAT))];
    assert_eq!(summary(by_qualifiers(outputs)), "a 1 0@0, b 1 0@8, c 1 1@4, 1:12, 3:8");
}

#[test]
fn qualifiers_override_the_names_even_when_they_capture_nothing() {
    let outputs = [captured(0, 0, varying("a", FLOAT)), varying("b", FLOAT)];
    assert_eq!(summary(by_names(&outputs, "b nonsense", XfbMode::Separate)), "a 1 0@0, 0:4");
    assert_eq!(summary(by_names(&[with_stride(16, varying("b", FLOAT))], "b", XfbMode::Interleaved)), "");
    assert_eq!(summary(try_link(&[global_stride(16)])), "");
    assert_eq!(linked(&[global_stride(0)]).xfb, None);
}

#[test]
fn only_the_last_stage_before_rasterization_counts() {
    let mut tessellation = with_outputs(Stage::TessEvaluation, [captured(0, 4, varying("late", FLOAT))]);
    tessellation.qualifiers.input_primitive = Some(Primitive::Quads);
    let vertex = with_outputs(Stage::Vertex, [captured(0, 0, varying("early", FLOAT))]);
    assert_eq!(summary(try_link(&[vertex, tessellation, unit(Stage::Fragment)])), "late 1 0@4, 0:8");
}

#[test]
fn a_double_rounds_an_implicit_stride_only_under_qualifiers() {
    let (d, f) = (varying("d", DOUBLE), varying("f", FLOAT));
    assert_eq!(
        summary(by_qualifiers([captured(0, 0, d.clone()), captured(0, 8, f.clone())])),
        "d 1 0@0, f 1 0@8, 0:16"
    );
    assert_eq!(summary(by_names(&[d, f], "d f", XfbMode::Interleaved)), "d 1 0@0, f 1 0@8, 0:12");
}

#[test]
fn a_struct_that_holds_a_double_is_padded() {
    let padded = Type::structure("S", [("f", FLOAT), ("d", DOUBLE), ("g", FLOAT)]).array(2);
    let expected = "s[0].f 1 0@0, s[0].d 1 0@8, s[0].g 1 0@16, s[1].f 1 0@24, s[1].d 1 0@32, s[1].g 1 0@40, 0:48";
    assert_eq!(summary(by_qualifiers([captured(0, 0, varying("s", padded))])), expected);
}

#[test]
fn an_output_never_written_keeps_its_space_but_is_not_copied() {
    let silent = VaryingDeclaration { unused: true, ..varying_at(0, "a", VEC2) };
    let result = by_qualifiers([captured(0, 0, silent), captured(0, 8, varying_at(1, "b", FLOAT))]);
    assert_eq!(summary(result.clone()), "a 1 0@0, b 1 0@8, 0:12");
    assert_eq!(copies(result), [(1, 0, 1, 2)]);
}

#[test]
fn markers_pad_and_advance_and_leave_empty_buffers_inactive() {
    let outputs = [varying("a", VEC2), varying("x", FLOAT.array(3))];
    let names = "a gl_SkipComponents3 x[1] gl_NextBuffer gl_SkipComponents1 gl_NextBuffer x gl_SkipComponents2";
    let expected = "a 1 0@0, gl_SkipComponents3 3, x[1] 1 0@20, gl_NextBuffer 0, gl_SkipComponents1 1, \
                    gl_NextBuffer 0, x 3 1@0, gl_SkipComponents2 2, 0:24, 2:20";
    assert_eq!(summary(by_names(&outputs, names, XfbMode::Interleaved)), expected);
    assert_eq!(summary(by_names(&outputs, "x a", XfbMode::Separate)), "x 3 0@0, a 1 1@0, 0:12, 1:8");
}

#[test]
fn copies_split_at_slots() {
    let mut packed = varying_at(7, "p", VEC2);
    packed.qualifiers.component = 2;
    let outputs = [
        varying_at(0, "d", Type::vector(Base::Double, 3)),
        varying_at(2, "m", Type::matrix(Base::Float, 2, 3).array(2)),
        varying("gl_ClipDistance", FLOAT.array(6)),
        packed,
    ];
    let of = |name| copies(by_names(&outputs, name, XfbMode::Interleaved));
    assert_eq!(of("d"), [(0, 0, 4, 0), (1, 0, 2, 4)]);
    assert_eq!(of("m[1] p"), [(4, 0, 3, 0), (5, 0, 3, 3), (7, 2, 2, 6)]);
    assert_eq!(of("gl_ClipDistance"), [(0, 0, 4, 0), (1, 0, 2, 4)]);
    assert_eq!(of("gl_ClipDistance[5]"), [(1, 1, 1, 0)]);
}

#[test]
fn bad_names_are_refused() {
    let mut other_stream = varying("s", FLOAT);
    other_stream.xfb.stream = Some(1);
    let outputs = [varying("a", FLOAT), varying("x", FLOAT.array(2)), varying("big", DOUBLE.array(33)), other_stream];
    let cases = [
        ("b", XfbMode::Interleaved, "b", "no output"),
        ("x[01]", XfbMode::Interleaved, "x[01]", "no output"),
        ("x[1] x[1]", XfbMode::Interleaved, "x[1]", "twice"),
        ("a[0]", XfbMode::Interleaved, "a[0]", "no array"),
        ("x[2]", XfbMode::Interleaved, "x[2]", "past the end"),
        ("a s", XfbMode::Interleaved, "s", "another stream"),
        ("a gl_NextBuffer", XfbMode::Separate, "gl_NextBuffer", "interleaved"),
        ("a x x[0] x[1] s", XfbMode::Separate, "s", "only 4"),
    ];
    for (names, mode, subject, words) in cases {
        assert_refused(by_names(&outputs, names, mode), Rule::TransformFeedback, subject, words);
    }
    assert_refused(by_names(&outputs, "big", XfbMode::Interleaved), Rule::ResourceLimit, "big", "66 interleaved");
    assert_refused(by_names(&outputs, "big", XfbMode::Separate), Rule::ResourceLimit, "big", "66 separate");
    let state = ApiState { xfb_varyings: vec!["a".into()], ..separable() };
    assert_refused(
        link(&[unit(Stage::Fragment)], &state, &Limits::default()),
        Rule::TransformFeedback,
        "a",
        "needs a vertex",
    );
}

#[test]
fn bad_offsets_and_strides_are_refused() {
    let a = |buffer, offset, ty| captured(buffer, offset, varying("a", ty));
    let cases = [
        (vec![captured(0, 0, varying("b", VEC2)), a(0, 4, FLOAT)], "overlaps `b`"),
        (vec![a(0, 2, FLOAT)], "no multiple of 4"),
        (vec![a(0, 4, DOUBLE)], "no multiple of 8"),
        (vec![a(0, 0, FLOAT.array(0))], "unsized"),
        (vec![a(4, 0, FLOAT)], "only 4"),
        (vec![with_stride(6, a(0, 0, FLOAT))], "no multiple of 4"),
        (vec![with_stride(12, a(0, 0, DOUBLE))], "multiple of 8"),
        (vec![with_stride(8, a(0, 4, VEC2))], "past the stride"),
        (vec![with_stride(8, varying("b", FLOAT)), with_stride(4, a(0, 0, FLOAT))], "8 already"),
    ];
    for (outputs, words) in cases {
        assert_refused(by_qualifiers(outputs), Rule::TransformFeedback, "a", words);
    }
    assert_refused(by_qualifiers([a(0, 256, FLOAT)]), Rule::ResourceLimit, "a", "65 interleaved");
    assert_refused(try_link(&[global_stride(260)]), Rule::ResourceLimit, "xfb_stride", "65 interleaved");
    assert_refused(try_link(&[global_stride(8), global_stride(4)]), Rule::TransformFeedback, "xfb_stride", "8 already");
    let other_unit = with_outputs(Stage::Vertex, [a(0, 0, FLOAT)]);
    assert_eq!(summary(try_link(&[global_stride(32), global_stride(0), other_unit])), "a 1 0@0, 0:32");
}

/// The fuzzer found that streams were checked only in geometry shaders.
#[test]
fn a_stream_that_does_not_exist_is_refused_in_any_stage() {
    let mut output = captured(0, 0, varying("a", FLOAT));
    output.xfb.stream = Some(4);
    assert_refused(by_qualifiers([output]), Rule::Layout, "a", "beyond the 4");
}
