use super::*;

record! {
    /// A linked program: all that a driver needs to restore it without compiling.
    ///
    /// Methods follow its ids, so they may panic on a program that [`validate`](Self::validate) refuses.
    /// Programs from [`link`](crate::link) and [`decode`](Self::decode) are valid.
    Program {
        /// The compiler's and linker's warnings.
        info_log: String,
        /// Desktop, ES or Vulkan GLSL.
        dialect: Dialect,
        /// The highest `#version` among its shaders.
        glsl_version: Fact<u32>,
        /// Whether it was linked as a separable program.
        separable: bool,
        /// The linked stages, in the order of [`Stage::ALL`].
        stages: Vec<LinkedStage>,
        /// Every leaf of the default block and of the blocks, and the subroutine uniforms.
        uniforms: Vec<Uniform>,
        /// How many 32-bit slots hold the default block's values.
        value_slots: u32,
        /// The remap table from location to uniform: sorted ranges, with holes left out.
        locations: Vec<LocationRange>,
        /// The inputs of the first stage, system values included.
        inputs: Vec<Variable>,
        /// The outputs of the last stage.
        outputs: Vec<Variable>,
        /// What GL's program interface queries enumerate, in order.
        resources: Vec<Resource>,
        /// Whether no two sampler types share a texture unit at their default units.
        samplers_validated: bool,
        /// The binary of the whole program, where the compiler gives one.
        binary: Option<ProgramBinary>,
        /// Uniform blocks. In GL each element of a block array has its own.
        uniform_blocks: Vec<Block>,
        /// Shader storage blocks, likewise.
        storage_blocks: Vec<Block>,
        /// Atomic counter buffers, by ascending binding.
        atomic_buffers: Vec<AtomicBuffer>,
        /// What transform feedback captures.
        xfb: Option<Xfb>,
        /// The locations that the application asked for, which need not have been used.
        bindings: Bindings,
        /// Vulkan descriptors, by set and binding.
        descriptors: Vec<Descriptor>,
        /// Vulkan push constant blocks.
        push_constants: Vec<Block>,
        /// Vulkan shader record blocks.
        shader_records: Vec<Block>,
        /// Specialization constants, by id.
        specialization_constants: Vec<SpecializationConstant>,
        /// Whatever else the driver keeps for the whole program.
        driver_section: Binary,
        /// Whether the front end could not learn the whole interface, so that what a list lacks may still exist.
        interface_unknown: bool,
    }
}

record! {
    /// What `glGetProgramBinary` returns.
    ProgramBinary {
        /// The driver's format enumerator.
        format: u32,
        /// The bytes.
        data: Binary,
    }
}

record! {
    /// The names that the application bound before linking.
    #[derive(serde::Deserialize)]
    Bindings {
        /// `glBindAttribLocation`.
        attribute_locations: BTreeMap<String, u32>,
        /// `glBindFragDataLocation`.
        frag_data_locations: BTreeMap<String, u32>,
        /// The index of `glBindFragDataLocationIndexed`.
        frag_data_indices: BTreeMap<String, u32>,
    }
}

one_of! {
    /// An entry of the resource list. Its GL index is its position among the entries of its interface.
    #[derive(Copy)]
    Resource {
        /// `GL_UNIFORM`.
        Uniform(Id<Uniform>) = "uniform",
        /// `GL_PROGRAM_INPUT`.
        Input(Id<Variable>) = "input",
        /// `GL_PROGRAM_OUTPUT`.
        Output(Id<Variable>) = "output",
        /// `GL_BUFFER_VARIABLE`.
        BufferVariable(Id<Uniform>) = "buffer_variable",
        /// `GL_UNIFORM_BLOCK`.
        UniformBlock(Id<Block>) = "uniform_block",
        /// `GL_SHADER_STORAGE_BLOCK`.
        StorageBlock(Id<Block>) = "storage_block",
        /// `GL_ATOMIC_COUNTER_BUFFER`.
        AtomicBuffer(Id<AtomicBuffer>) = "atomic_buffer",
        /// `GL_TRANSFORM_FEEDBACK_VARYING`.
        XfbVarying(Id<XfbVarying>) = "xfb_varying",
        /// `GL_TRANSFORM_FEEDBACK_BUFFER`.
        XfbBuffer(Id<XfbBuffer>) = "xfb_buffer",
        /// A stage's `GL_*_SUBROUTINE_UNIFORM`.
        SubroutineUniform((Stage, Id<SubroutineUniform>)) = "subroutine_uniform",
        /// A stage's `GL_*_SUBROUTINE`.
        Subroutine((Stage, Id<Subroutine>)) = "subroutine",
    }
}
