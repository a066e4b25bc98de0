//! A program from a GL driver's answers.

use super::LinkError;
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
    /// `GL_TRANSFORM_FEEDBACK_BUFFER`: binding, varying count and stride.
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
pub fn assemble(_reflection: Reflection, _state: &ApiState) -> Result<Program, LinkError> {
    todo!("the rules land next")
}
