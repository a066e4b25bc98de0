//! A program from a GL driver's answers.

use super::error::Linked;
use super::expand::Budget;
use super::{LinkError, derive, locations, varyings, xfb};
use crate::*;

/// What a GL driver reports about a linked program, each list in the driver's own order.
///
/// GL's -1 is `None`. Names may keep the `[0]` that GL gives arrays, with `GL_ARRAY_SIZE` as
/// `array_elements`: a name without it is no array. Fields not named below are derived.
#[derive(Clone, Debug, Default)]
pub struct Reflection {
    /// Desktop or ES.
    pub dialect: Dialect,
    /// The highest `#version`.
    pub glsl_version: Fact<u32>,
    /// The linked stages, in any order.
    pub stages: Vec<ReflectedStage>,
    /// `GL_UNIFORM`: name, type, array elements, stages, location, block, offset, strides, row-major, atomic
    /// buffer and default value; for samplers and images also bindless, memory and format.
    ///
    /// For a sampler or image, the default value is the unit of each element, a word each. `binding` is
    /// needed only to say that a bindless one is bound.
    pub uniforms: Vec<Uniform>,
    /// `GL_BUFFER_VARIABLE`: as above, with the top-level array's size and stride.
    pub buffer_variables: Vec<Uniform>,
    /// `GL_UNIFORM_BLOCK`, whole. Members are positions in `uniforms`.
    pub uniform_blocks: Vec<Block>,
    /// `GL_SHADER_STORAGE_BLOCK`, whole. Members are positions in `buffer_variables`.
    pub storage_blocks: Vec<Block>,
    /// `GL_ATOMIC_COUNTER_BUFFER`, whole. Counters are positions in `uniforms`.
    pub atomic_buffers: Vec<AtomicBuffer>,
    /// `GL_PROGRAM_INPUT`.
    pub inputs: Vec<Variable>,
    /// `GL_PROGRAM_OUTPUT`.
    pub outputs: Vec<Variable>,
    /// `GL_TRANSFORM_FEEDBACK_VARYING`, with names as they are.
    pub xfb_varyings: Vec<XfbVarying>,
    /// `GL_TRANSFORM_FEEDBACK_BUFFER`: binding, varying count and stride. Where the driver cannot be asked,
    /// leave it empty: the varyings are then laid out by the API's rules.
    pub xfb_buffers: Vec<XfbBuffer>,
    /// The first location and the count of each explicit uniform in the source, if it could be read. Those
    /// that no active uniform starts in become inactive locations.
    pub explicit_locations: Vec<(u32, u32)>,
}

/// What is known of one stage.
#[derive(Clone, Debug, Default)]
pub struct ReflectedStage {
    /// Which stage this is.
    pub stage: Stage,
    /// What the driver and the source tell of it.
    pub info: StageInfo,
    /// `GL_*_SUBROUTINE`.
    pub subroutines: Vec<Subroutine>,
    /// `GL_*_SUBROUTINE_UNIFORM`.
    pub subroutine_uniforms: Vec<ReflectedSubroutineUniform>,
    /// As [`Reflection::explicit_locations`], for subroutine uniforms.
    pub explicit_subroutine_locations: Vec<(u32, u32)>,
}

/// An active subroutine uniform.
#[derive(Clone, Debug, Default)]
pub struct ReflectedSubroutineUniform {
    /// Its name, with `[0]` if it is an array.
    pub name: Name,
    /// `GL_ARRAY_SIZE`.
    pub array_elements: u32,
    /// `GL_LOCATION`.
    pub location: u32,
    /// `GL_COMPATIBLE_SUBROUTINES`.
    pub compatible: Vec<u32>,
    /// The name of its subroutine type, or empty.
    pub type_name: Name,
}

/// Builds the program that a driver has linked, to which the caller then adds the binary and the info log.
///
/// No link rule or resource limit is checked again. It fails only if the answers contradict each other.
pub fn assemble(reflection: Reflection, state: &ApiState) -> Result<Program, LinkError> {
    let Reflection { mut stages, mut uniforms, mut storage_blocks, .. } = reflection;
    for member in storage_blocks.iter_mut().flat_map(|block| &mut block.members) {
        *member = Id::new(member.index().saturating_add(uniforms.len()));
    }
    uniforms.extend(reflection.buffer_variables);
    uniforms.iter_mut().for_each(normalize_uniform);
    let mut program = Program {
        dialect: reflection.dialect,
        glsl_version: reflection.glsl_version,
        locations: locations::remap_table(Id::enumerate(&uniforms), &reflection.explicit_locations),
        uniforms,
        uniform_blocks: reflection.uniform_blocks,
        storage_blocks,
        atomic_buffers: reflection.atomic_buffers,
        inputs: reflection.inputs,
        outputs: reflection.outputs,
        ..Program::default()
    };
    for variable in program.inputs.iter_mut().chain(&mut program.outputs) {
        strip_subscript(&mut variable.name, &mut variable.array_elements);
    }
    for input in &mut program.inputs {
        let built_in = BuiltIn::from_name(&input.name).zip(input.stages.iter().next());
        input.system_value = built_in.is_some_and(|(built_in, stage)| built_in.is_system_value(stage));
    }
    stages.sort_by_key(|reflected| reflected.stage);
    stages.into_iter().try_for_each(|reflected| add_stage(&mut program, reflected))?;
    add_masks(&mut program);
    let budget = &mut Budget::default();
    program.xfb = xfb::from_driver(&program, reflection.xfb_varyings, reflection.xfb_buffers, state, budget)?;
    derive::complete(program, state)
}

/// Takes GL's `[0]` off the name of an array, and says whether it was one.
fn strip_subscript(name: &mut Name, array_elements: &mut u32) -> bool {
    match name.strip_suffix("[0]") {
        Some(bare) => *name = bare.into(),
        None if *array_elements > 1 => {}
        None => {
            *array_elements = 0;
            return false;
        }
    }
    true
}

fn normalize_uniform(uniform: &mut Uniform) {
    let is_array = strip_subscript(&mut uniform.name, &mut uniform.array_elements);
    uniform.unsized_array = is_array && uniform.array_elements == 0;
    uniform.opaque.clear();
    if let Type::Sampler(_) | Type::Image(_) = uniform.ty {
        uniform.default_value = uniform.default_value.iter().flat_map(|&unit| [unit, 0]).collect();
    }
}

/// Fills in the masks at the two ends of the pipeline, where GL reports every location.
fn add_masks(program: &mut Program) {
    for LinkedStage { stage, info, .. } in &mut program.stages {
        let slots_at = |end, varyings| (*stage == end).then(|| varyings::reported_slots(varyings, end)).flatten();
        if let Some((slots, system_values)) = slots_at(Stage::Vertex, &program.inputs) {
            info.inputs_read = Fact::Known(info.inputs_read.known().unwrap_or(slots));
            info.system_values = Fact::Known(info.system_values.known().unwrap_or(system_values));
        }
        if let Some((slots, _)) = slots_at(Stage::Fragment, &program.outputs) {
            info.outputs_written = Fact::Known(info.outputs_written.known().unwrap_or(slots));
        }
    }
}

fn add_stage(program: &mut Program, reflected: ReflectedStage) -> Linked {
    let ReflectedStage { stage, info, subroutines, subroutine_uniforms, explicit_subroutine_locations } = reflected;
    let mut linked = LinkedStage { stage, info, subroutines, ..LinkedStage::default() };
    for ReflectedSubroutineUniform { mut name, mut array_elements, location, compatible, type_name } in
        subroutine_uniforms
    {
        strip_subscript(&mut name, &mut array_elements);
        linked.subroutine_uniforms.push(SubroutineUniform { uniform: Id::new(program.uniforms.len()), compatible });
        program.uniforms.push(Uniform {
            name,
            ty: Type::Subroutine(type_name.into()),
            stages: stage.into(),
            location: Some(location),
            array_elements,
            hidden: true,
            ..Uniform::default()
        });
    }
    let records = linked.subroutine_uniforms.iter().map(|entry| (entry.uniform, &program.uniforms[entry.uniform]));
    linked.subroutine_locations = locations::remap_table(records, &explicit_subroutine_locations);
    if program.stage(stage).is_some() {
        refuse!(Malformed, stage.long_name(), "is reported twice");
    }
    program.stages.push(linked);
    Ok(())
}
