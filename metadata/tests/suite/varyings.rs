//! Inputs, outputs, their masks, and the order of resources.

use crate::declare::*;
use crate::sample;

fn listed(variables: &[Variable]) -> Vec<(&str, Option<u32>)> {
    variables.iter().map(|variable| (variable.name.as_str(), variable.location)).collect()
}

fn geometry(inputs: impl Into<Vec<VaryingDeclaration>>) -> Unit {
    let (input_primitive, output_primitive) = (Some(Primitive::Lines), Some(Primitive::Points));
    let qualifiers = Qualifiers { input_primitive, output_primitive, max_vertices: Some(1), ..Default::default() };
    let inputs = inputs.into().into_iter().map(|input| VaryingDeclaration { per_vertex: true, ..input }).collect();
    Unit { qualifiers, inputs, ..unit(Stage::Geometry) }
}

#[test]
fn members_advance_by_their_slots_and_vertices_do_not() {
    let pair = Type::structure("S", [("m", MAT4), ("v", VEC2)]);
    let body = interface_block("In", [("a", VEC4.array(2)), ("b", FLOAT)]);
    let program = linked(&[geometry([
        varying_at(1, "s", pair.array(0)),
        varying_at(8, "instance", Type::from(body).array(2)),
        varying_at(12, "x", FLOAT.array(0)),
    ])]);
    let expected = [("s[0].m", 1), ("s[0].v", 5), ("s[1].m", 1), ("s[1].v", 5), ("In.a", 8), ("In.b", 10), ("x", 12)];
    assert_eq!(listed(&program.inputs), expected.map(|(name, location)| (name, Some(location))));
    assert_eq!(program.inputs[6].array_elements, 2);
    assert_eq!(program.inputs[0].outermost_struct.as_ref().unwrap().name, "S");
    assert_eq!(program.inputs[4].block.as_ref().unwrap().name, "In");
    assert_eq!(program.stages[0].info.inputs_read.known().unwrap().locations, 0b1_0111_0011_1110);
    assert_refused(try_link(&[geometry([varying("x", FLOAT.array(3))])]), Rule::Layout, "x", "2 vertices");
}

#[test]
fn only_explicit_and_application_facing_locations_are_reported() {
    let assigned = |name| VaryingDeclaration { location: Location::Assigned(3), ..varying(name, VEC4) };
    let mut vertex = with_outputs(Stage::Vertex, [assigned("inner"), varying_at(9, "gl_Position", VEC4)]);
    vertex.inputs =
        vec![assigned("attribute"), varying("asked", VEC4), varying("gl_VertexIDMESA", Type::scalar(Base::Int))];
    let mut state = separable();
    state.bindings.attribute_locations = [("asked".into(), 5), ("attribute".into(), 6)].into();
    let program = link(&[vertex], &state, &Limits::default()).unwrap();
    assert_eq!(listed(&program.inputs), [("attribute", Some(3)), ("asked", Some(5)), ("gl_VertexID", None)]);
    assert_eq!(listed(&program.outputs), [("inner", None), ("gl_Position", None)]);
    assert_eq!(program.stages[0].info.system_values, Fact::Known(BuiltIn::VertexId.into()));
}

#[test]
fn an_unused_varying_survives_only_at_the_edge_of_a_separable_program() {
    let vertex = [with_outputs(Stage::Vertex, [VaryingDeclaration { unused: true, ..varying("spare", VEC4) }])];
    assert_eq!(listed(&linked(&vertex).outputs), [("spare", None)]);
    assert_eq!(link(&vertex, &ApiState::default(), &Limits::default()).unwrap().outputs, []);
}

#[test]
fn masks_and_distances_follow_from_the_declarations() {
    let mut patch = varying_at(2, "p", VEC4);
    patch.qualifiers.patch = true;
    let distances = |clip| [varying("gl_ClipDistance", FLOAT.array(clip)), varying("gl_CullDistance", FLOAT.array(3))];
    let mut outputs =
        vec![varying_at(0, "d", Type::vector(Base::Double, 4).array(2)), varying_at(63, "edge", MAT4), patch];
    outputs.extend(distances(5));
    let info = linked(&[with_outputs(Stage::Vertex, outputs)]).stages.remove(0).info;
    let written = info.outputs_written.known().unwrap();
    assert_eq!((written.locations, written.dual_slot, written.patch), (1 << 63 | 0b1111, 0b101, 0b100));
    assert_eq!((info.clip_distances, info.cull_distances), (Fact::Known(5), Fact::Known(3)));
    assert_refused(
        try_link(&[with_outputs(Stage::Vertex, distances(6))]),
        Rule::ResourceLimit,
        "gl_ClipDistance",
        "9 distances",
    );
}

#[test]
fn resources_are_in_order() {
    use shadercache_metadata::query::gl::*;
    let fragment = STAGES[Stage::Fragment as usize];
    let mut interfaces: Vec<_> = sample::graphics().resources.iter().map(|resource| resource.interface()).collect();
    interfaces.dedup();
    let records = [UNIFORM, fragment.subroutine_uniform, UNIFORM, BUFFER_VARIABLE];
    let before = [PROGRAM_INPUT, PROGRAM_OUTPUT, TRANSFORM_FEEDBACK_VARYING, TRANSFORM_FEEDBACK_BUFFER];
    let after = [UNIFORM_BLOCK, SHADER_STORAGE_BLOCK, ATOMIC_COUNTER_BUFFER, fragment.subroutine];
    assert_eq!(interfaces, [before, records, after].concat());
}

/// The fuzzer found that this built a program which validation then refused, without naming the variable.
#[test]
fn a_component_past_the_location_is_refused() {
    let mut output = varying("x", FLOAT);
    output.qualifiers.component = 4;
    assert_refused(try_link(&[with_outputs(Stage::Vertex, [output])]), Rule::Layout, "x", "component 4");
}
