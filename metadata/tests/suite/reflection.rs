//! Programs assembled from a driver's answers.

use crate::declare::*;

fn reported(name: &str, ty: Type, array_size: u32, location: Option<u32>) -> Uniform {
    let (stages, bindless) = (Stage::Vertex.into(), Fact::from(matches!(ty, Type::Sampler(_)).then_some(false)));
    Uniform { name: name.into(), ty, array_elements: array_size, location, stages, bindless, ..Default::default() }
}

fn vertex(uniforms: Vec<Uniform>) -> Reflection {
    Reflection { stages: vec![ReflectedStage::default()], uniforms, ..Default::default() }
}

#[test]
fn both_front_ends_derive_the_same_tables() {
    let structs = Type::structure("S", [("a", SAMPLER), ("b", SAMPLER.array(2))]).array(2);
    let declared = [
        UniformDeclaration { binding: Some(1), ..uniform_at(4, "s", structs) },
        unused(uniform_at(0, "spare", VEC2.array(2))),
    ];
    let expected = linked(&[with_uniforms(Stage::Vertex, declared)]);

    let leaves =
        [("s[0].a", 4, vec![1]), ("s[0].b[0]", 5, vec![2, 3]), ("s[1].a", 7, vec![4]), ("s[1].b[0]", 8, vec![5, 6])];
    let leaves = leaves.map(|(name, location, units)| {
        let leaf = reported(name, SAMPLER, units.len() as u32, Some(location));
        Uniform { binding: Some(units[0]), default_value: units, ..leaf }
    });
    let reflection = Reflection { explicit_locations: vec![(4, 6), (0, 2), (0, 2)], ..vertex(leaves.into()) };
    let mut program = assemble(reflection, &separable()).unwrap();
    assert_eq!(program.stages[0].info, StageInfo::default());
    (program.stages[0].info, program.glsl_version) = (expected.stages[0].info.clone(), expected.glsl_version);
    assert_eq!(program, expected);
}

#[test]
fn buffer_variables_and_subroutines_join_the_uniform_records() {
    let mut reflection = vertex(vec![reported("x", FLOAT, 1, Some(0))]);
    let block = Some(BlockId::Storage(Id::new(0)));
    reflection.buffer_variables = vec![Uniform { block, ..reported("tail[0]", FLOAT, 0, None) }];
    reflection.storage_blocks =
        vec![Block { members: vec![Id::new(0)], stages: Stage::Vertex.into(), ..Default::default() }];
    reflection.stages[0].subroutines = vec![Subroutine { name: "f".into(), index: 2, types: Fact::Unknown }];
    let picks = ReflectedSubroutineUniform {
        name: "picks[0]".into(),
        array_elements: 2,
        location: 1,
        compatible: vec![2],
        ..Default::default()
    };
    reflection.stages[0].subroutine_uniforms = vec![picks];
    let program = assemble(reflection, &separable()).unwrap();
    let tail = &program.uniforms[program.storage_blocks[0].members[0]];
    assert!(tail.name == "tail" && tail.unsized_array);
    assert_eq!(
        program.stages[0].subroutine_locations,
        [LocationRange { first: 1, count: 2, uniform: Some(Id::new(2)) }]
    );
    assert_eq!(program.stages[0].storage_blocks, [Id::new(0)]);
}

#[test]
fn a_handle_that_may_be_bindless_gets_no_index() {
    let unsure = Uniform { bindless: Fact::Unknown, ..reported("s", SAMPLER, 1, Some(0)) };
    let program = assemble(vertex(vec![unsure]), &separable()).unwrap();
    assert!(program.uniforms[0].opaque.is_empty() && program.stages[0].samplers.is_empty());
}

#[test]
fn transform_feedback_is_derived_whether_or_not_buffers_can_be_asked() {
    let names = ["gl_NextBuffer", "gl_Position", "x[1]"];
    let state = ApiState { xfb_varyings: names.map(String::from).into(), ..separable() };
    let varying = |name: &str, ty, size| XfbVarying { name: name.into(), ty, size, ..Default::default() };
    let xfb_varyings = vec![varying(names[0], Type::Void, 0), varying(names[1], VEC4, 1), varying(names[2], VEC2, 1)];
    let unasked = Reflection { xfb_varyings, ..vertex(vec![]) };
    let mut asked = unasked.clone();
    asked.xfb_buffers = vec![XfbBuffer { binding: 1, varying_count: 2, stride_dwords: 6, ..Default::default() }];
    for (varying, offset) in asked.xfb_varyings[1..].iter_mut().zip([0, 16]) {
        (varying.buffer, varying.offset) = (Some(1), Some(offset));
    }
    for reflection in [unasked, asked] {
        let xfb = assemble(reflection, &state).unwrap().xfb.unwrap();
        let outputs: Vec<_> = xfb
            .outputs
            .iter()
            .map(|it| (it.buffer, it.offset_dwords, it.components, it.source.get().is_some()))
            .collect();
        assert_eq!(outputs, [(1, 0, 4, true), (1, 4, 2, false)]);
        assert_eq!((xfb.buffers[0].stride_dwords, xfb.varyings[2].offset), (6, Some(16)));
    }
}

#[test]
fn answers_that_contradict_each_other_are_refused() {
    let stray = Uniform { block: Some(BlockId::Uniform(Id::new(3))), ..reported("x", FLOAT, 1, None) };
    assert_refused(assemble(vertex(vec![stray]), &separable()), Rule::Malformed, "x", "block index");
}

#[test]
fn attribute_masks_follow_from_the_inputs_where_those_tell() {
    let input = |name: &str, ty, location| Variable {
        name: name.into(),
        ty,
        location,
        stages: Stage::Vertex.into(),
        ..Default::default()
    };
    let info = |inputs| assemble(Reflection { inputs, ..vertex(vec![]) }, &separable()).unwrap().stages.remove(0).info;
    let known = info(vec![input("m", MAT4, Some(1)), input("gl_VertexID", Type::scalar(Base::Int), None)]);
    assert_eq!(known.inputs_read.known().unwrap().locations, 0b11110);
    assert_eq!(known.system_values, Fact::Known(BuiltIn::VertexId.into()));
    assert_eq!(info(vec![input("wide", Type::vector(Base::Double, 4), Some(0))]).inputs_read, Fact::Unknown);
    assert_eq!(info(vec![input("nowhere", VEC4, None)]).inputs_read, Fact::Unknown);
}
