//! Which stages link together, and their merged layouts.

use crate::declare::*;
use Stage::*;

type Qualify = fn(&mut Qualifiers);

fn units(stage: Stage, each: &[Qualify]) -> Vec<Unit> {
    let qualified = |qualify: &Qualify| {
        let mut unit = unit(stage);
        qualify(&mut unit.qualifiers);
        unit
    };
    each.iter().map(qualified).collect()
}

#[track_caller]
fn layout(stage: Stage, each: &[Qualify]) -> Layout {
    linked(&units(stage, each)).stages[0].info.layout.known().unwrap()
}

fn complete(given: &mut Qualifiers) {
    (given.output_vertices, given.max_vertices, given.max_primitives) = (Some(3), Some(0), Some(1));
    (given.input_primitive, given.output_primitive) = (Some(Primitive::Triangles), Some(Primitive::LineStrip));
    given.local_size = Some([1, 1, 1]);
}

fn link_stages(dialect: Dialect, stages: &[Stage], separable: bool) -> Result<Program, LinkError> {
    let units: Vec<_> =
        stages.iter().flat_map(|&stage| units(stage, &[complete])).map(|unit| Unit { dialect, ..unit }).collect();
    link(&units, &ApiState { separable, ..Default::default() }, &Limits::default())
}

#[test]
fn some_stages_need_others_unless_separable() {
    let cases: [(_, &[_], _, _); 8] = [
        (Dialect::Desktop, &[Geometry], "geometry shader", "vertex"),
        (Dialect::Desktop, &[TessControl, TessEvaluation], "tessellation control shader", "vertex"),
        (Dialect::Desktop, &[TessEvaluation], "tessellation evaluation shader", "vertex"),
        (Dialect::Desktop, &[Vertex, TessControl], "tessellation control shader", "evaluation"),
        (Dialect::Desktop, &[Task], "task shader", "mesh"),
        (Dialect::Es, &[Vertex, TessEvaluation, Fragment], "tessellation evaluation shader", "control"),
        (Dialect::Es, &[Vertex], "vertex shader", "fragment"),
        (Dialect::Es, &[Fragment], "fragment shader", "vertex"),
    ];
    for (dialect, stages, subject, words) in cases {
        assert_refused(link_stages(dialect, stages, false), Rule::Stages, subject, words);
        link_stages(dialect, stages, true).unwrap();
    }
    link_stages(Dialect::Desktop, &[Vertex, TessEvaluation], false).unwrap();
    link_stages(Dialect::Es, &[Task, Mesh, Fragment], false).unwrap();
}

#[test]
fn some_stages_never_link_together_and_each_stands_alone_in_vulkan() {
    assert_refused(link_stages(Dialect::Desktop, &[Compute, Vertex], true), Rule::Stages, "compute shader", "vertex");
    assert_refused(link_stages(Dialect::Desktop, &[Mesh, Geometry], true), Rule::Stages, "mesh shader", "geometry");
    assert_refused(link_stages(Dialect::Desktop, &[Miss], true), Rule::Stages, "miss shader", "Vulkan");
    for &stage in Stage::ALL {
        assert_eq!(link_stages(Dialect::Vulkan, &[stage], false).unwrap().stage_set(), stage.into());
    }
}

#[test]
fn languages_must_match_and_each_stage_needs_main() {
    let es = |stage, version| Unit { dialect: Dialect::Es, version, ..unit(stage) };
    assert_refused(try_link(&[es(Vertex, 300), unit(Fragment)]), Rule::Stages, "program", "mixes");
    assert_refused(try_link(&[es(Vertex, 300), es(Fragment, 310)]), Rule::Stages, "#version", "310");
    assert_eq!(linked(&[Unit { version: 330, ..unit(Vertex) }, unit(Fragment)]).glsl_version, Fact::Known(450));
    let library = Unit { lacks_main: true, ..unit(Vertex) };
    assert_refused(try_link(&[library.clone(), unit(Fragment)]), Rule::Stages, "vertex shader", "main");
    linked(&[library, unit(Vertex)]);
    assert_refused(try_link(&[]), Rule::Stages, "program", "no shaders");
    link(&[], &separable(), &Limits { compatibility_profile: true, ..Default::default() }).unwrap();
}

#[test]
fn built_in_outputs_exclude_each_other() {
    let writes = |stage, names: [&str; 2]| try_link(&[with_outputs(stage, names.map(|name| varying(name, VEC4)))]);
    assert_refused(
        writes(Vertex, ["gl_ClipVertex", "gl_CullDistance"]),
        Rule::BuiltIns,
        "gl_ClipVertex",
        "gl_CullDistance",
    );
    assert_refused(writes(Fragment, ["gl_FragData", "gl_FragColor"]), Rule::BuiltIns, "gl_FragColor", "gl_FragData");
    assert_refused(try_link(&[Unit { version: 130, ..unit(Vertex) }]), Rule::BuiltIns, "gl_Position", "1.40");
    linked(&[Unit { version: 140, ..unit(Vertex) }]);
}

#[test]
fn units_fill_in_each_others_qualifiers_and_defaults_do_the_rest() {
    assert_eq!(layout(TessControl, &[|_| {}, complete]), Layout::TessControl(TessControlLayout { output_vertices: 3 }));
    let quads = TessEvaluationLayout {
        primitive: Fact::Known(Primitive::Quads),
        spacing: Spacing::Equal,
        winding: Winding::Ccw,
        point_mode: true,
    };
    let halves: [Qualify; 2] = [|it| it.point_mode = true, |it| it.input_primitive = Some(Primitive::Quads)];
    assert_eq!(layout(TessEvaluation, &halves), Layout::TessEvaluation(quads));
    let strip =
        GeometryLayout { input: Primitive::Triangles, output: Primitive::LineStrip, max_vertices: 0, invocations: 1 };
    assert_eq!(layout(Geometry, &[complete, complete]), Layout::Geometry(strip));
    assert!(matches!(
        layout(Compute, &[|it| it.local_size_variable = true]),
        Layout::Workgroup(Workgroup { size: None, .. })
    ));
    let flags: [Qualify; 2] = [|it| it.post_depth_coverage = true, |it| it.blends = Blend::Screen.into()];
    let Layout::Fragment(fragment) = layout(Fragment, &flags) else { panic!("not a fragment layout") };
    assert_eq!(
        (fragment.early_fragment_tests, fragment.blends),
        (Fact::Known(true), Fact::Known(Blend::Screen.into()))
    );
}

#[test]
fn missing_and_conflicting_qualifiers_are_refused() {
    let cases: [(_, &[Qualify], _, _); 12] = [
        (TessControl, &[|_| {}], "vertices", "must be declared"),
        (TessControl, &[complete, |it| it.output_vertices = Some(4)], "vertices", "3 in one"),
        (TessEvaluation, &[|_| {}], "primitive mode", "must be declared"),
        (Geometry, &[|it| it.input_primitive = Some(Primitive::Points)], "output primitive", "must be declared"),
        (Geometry, &[complete, |it| it.max_vertices = Some(1)], "max_vertices", "0 in one"),
        (Mesh, &[|it| it.local_size = Some([1, 1, 1])], "output primitive", "must be declared"),
        (Compute, &[|_| {}], "local_size", "must be declared"),
        (Compute, &[complete, |it| it.local_size = Some([1, 1, 2])], "local_size", "in another"),
        (Compute, &[complete, |it| it.local_size_variable = true], "local_size_variable", "fixed"),
        (Compute, &[|it| it.local_size_variable = true, complete], "local_size_variable", "fixed"),
        (
            Compute,
            &[complete, |it| it.derivative_group = Some(DerivativeGroup::Quads)],
            "derivative_group_quads",
            "even",
        ),
        (
            Compute,
            &[complete, |it| it.derivative_group = Some(DerivativeGroup::Linear)],
            "derivative_group_linear",
            "of 4",
        ),
    ];
    for (stage, each, subject, words) in cases {
        assert_refused(try_link(&units(stage, each)), Rule::Layout, subject, words);
    }
    assert_refused(
        try_link(&units(TessControl, &[|it| it.output_vertices = Some(33)])),
        Rule::ResourceLimit,
        "vertices",
        "32",
    );
}

#[test]
fn streams_need_points_and_must_exist() {
    let emits = |streams, output| {
        let mut units = units(Geometry, &[complete]);
        (units[0].usage.streams, units[0].qualifiers.output_primitive) = (Fact::Known(streams), Some(output));
        try_link(&units)
    };
    emits(0b1001, Primitive::Points).unwrap();
    assert_refused(emits(0b10, Primitive::LineStrip), Rule::Layout, "EmitStreamVertex", "points");
    assert_refused(emits(0b10000, Primitive::Points), Rule::Layout, "EmitStreamVertex", "only 4");
}

#[test]
fn redeclarations_of_the_fragment_coordinate_must_match() {
    let upper: Qualify = |it| it.frag_coord = Some(FragCoord { origin_upper_left: true, pixel_center_integer: false });
    let differing = units(Fragment, &[upper, |it| it.frag_coord = Some(FragCoord::default())]);
    assert_refused(try_link(&differing), Rule::Layout, "gl_FragCoord", "in another");
    let mut pair = units(Fragment, &[upper, |_| {}]);
    linked(&pair);
    pair[1].inputs.push(varying("gl_FragCoord", VEC4));
    assert_refused(try_link(&pair), Rule::Layout, "gl_FragCoord", "used without");
}

#[test]
fn what_one_unit_does_not_know_stays_unknown() {
    let known = Usage { discard: Fact::Known(true), texture_gather: Fact::Known(false), ..Default::default() };
    let usage = linked(&[Unit { usage: known, ..unit(Fragment) }, unit(Fragment)]).stages[0].info.usage;
    assert_eq!((usage.discard, usage.texture_gather), (Fact::Known(true), Fact::Unknown));
}
