use super::*;

record! {
    /// One stage of a linked program.
    LinkedStage {
        /// Which stage this is.
        stage: Stage,
        /// What its code declares and does.
        info: StageInfo,
        /// Its bound samplers, by opaque index.
        samplers: Vec<SamplerSlot>,
        /// Its own binary, such as SPIR-V, where the compiler gives one. Stored at a multiple of 8 bytes.
        binary: Binary,
        /// The uniform blocks that it uses, in the order that its code numbers them.
        uniform_blocks: Vec<Id<Block>>,
        /// The storage blocks that it uses.
        storage_blocks: Vec<Id<Block>>,
        /// Its bound images, by opaque index.
        images: Vec<ImageSlot>,
        /// Its bindless samplers, by opaque index.
        bindless_samplers: Vec<SamplerSlot>,
        /// Its bindless images, by opaque index.
        bindless_images: Vec<ImageSlot>,
        /// Its subroutine functions.
        subroutines: Vec<Subroutine>,
        /// Its subroutine uniforms.
        subroutine_uniforms: Vec<SubroutineUniform>,
        /// The remap table of its subroutine uniforms, in the form of [`Program::locations`].
        subroutine_locations: Vec<LocationRange>,
        /// Whatever else the driver keeps for the stage, such as its parameter list and lowering flags.
        driver_section: Binary,
    }
}

record! {
    /// An entry of a stage's sampler table.
    #[derive(Copy)]
    SamplerSlot {
        /// The texture unit at link time. `None` for a bindless sampler that is not bound to one.
        unit: Option<u32>,
        /// What it samples.
        target: Target,
    }
}

record! {
    /// An entry of a stage's image table.
    #[derive(Copy)]
    ImageSlot {
        /// The image unit at link time. `None` for a bindless image that is not bound to one.
        unit: Option<u32>,
        /// Its memory qualifiers.
        access: Fact<MemorySet>,
    }
}

record! {
    /// A function that a subroutine uniform can select.
    Subroutine {
        /// Its name.
        name: Name,
        /// Its subroutine index.
        index: u32,
        /// The subroutine types that it implements.
        types: Fact<Vec<Name>>,
    }
}

record! {
    /// A subroutine uniform of one stage. Its opaque index is its position in the stage's list.
    SubroutineUniform {
        /// Its record.
        uniform: Id<Uniform>,
        /// The subroutine indices of the functions that fit it.
        compatible: Vec<u32>,
    }
}

record! {
    /// What a stage's code declares and does. The default knows nothing.
    StageInfo {
        /// Its merged layout qualifiers.
        layout: Fact<Layout>,
        /// The inputs that it reads.
        inputs_read: Fact<Slots>,
        /// The outputs that it writes.
        outputs_written: Fact<Slots>,
        /// The system values that it reads.
        system_values: Fact<BuiltInSet>,
        /// The length of `gl_ClipDistance`.
        clip_distances: Fact<u8>,
        /// The length of `gl_CullDistance`.
        cull_distances: Fact<u8>,
        /// What its instructions do.
        usage: Usage,
        /// A name for people, such as its file's.
        label: Name,
        /// The key of its source.
        source_key: Option<Key>,
    }
}

record! {
    /// A set of a stage's inputs or outputs. In each mask, bit N is location N, for N below 64.
    #[derive(Copy)]
    Slots {
        /// The per-vertex and per-primitive locations.
        locations: u64,
        /// The built-in variables.
        built_ins: BuiltInSet,
        /// The `patch` locations.
        patch: u64,
        /// The first locations of 64-bit vectors that take two.
        dual_slot: u64,
        /// The locations of 16-bit types.
        half: u64,
        /// The `perprimitiveEXT` locations.
        per_primitive: u64,
        /// The `perviewNV` locations.
        per_view: u64,
    }
}

record! {
    /// What only a stage's instructions show. Across its units flags and masks are ORed, and the
    /// largest size counts.
    #[derive(Copy)]
    Usage {
        /// It can discard or demote a fragment.
        discard: Fact<bool>,
        /// It gathers texels.
        texture_gather: Fact<bool>,
        /// It writes images, buffers or atomic counters.
        writes_memory: Fact<bool>,
        /// It has a control barrier.
        control_barrier: Fact<bool>,
        /// It has a memory barrier.
        memory_barrier: Fact<bool>,
        /// It calls `EndPrimitive`.
        end_primitive: Fact<bool>,
        /// It reads the framebuffer.
        framebuffer_fetch: Fact<bool>,
        /// The vertex streams that it emits to, a bit for each.
        streams: Fact<u32>,
        /// Bytes of `shared` variables.
        shared_bytes: Fact<u32>,
        /// Bytes of task payload.
        task_payload_bytes: Fact<u32>,
        /// The output locations that it reads back.
        outputs_read: Fact<u64>,
        /// The `patch` output locations that it reads back.
        patch_outputs_read: Fact<u64>,
        /// The input locations that it indexes with a variable.
        indirect_inputs: Fact<u64>,
        /// The output locations that it indexes with a variable.
        indirect_outputs: Fact<u64>,
        /// The input locations that a tessellation control shader reads from other invocations.
        cross_invocation_inputs: Fact<u64>,
        /// The output locations that it reads from other invocations.
        cross_invocation_outputs: Fact<u64>,
        /// The views that it renders, a bit for each.
        view_mask: Fact<u32>,
        /// The subgroup size that it requires, or 0.
        subgroup_size: Fact<u32>,
        /// Its denormal and rounding modes, as the driver numbers them.
        float_controls: Fact<u32>,
        /// Its `gl_Layer` is relative to the viewport.
        viewport_relative_layer: Fact<bool>,
        /// Its position is already in window space.
        window_space_position: Fact<bool>,
        /// It passes the edge flag on.
        edge_flag: Fact<bool>,
    }
}

one_of! {
    /// The layout of a stage that has one. Vertex and ray tracing stages have none.
    #[derive(Copy)]
    Layout {
        /// A fragment shader's.
        Fragment(FragmentLayout) = "fragment",
        /// A tessellation control shader's.
        TessControl(TessControlLayout) = "tess_control",
        /// A tessellation evaluation shader's.
        TessEvaluation(TessEvaluationLayout) = "tess_evaluation",
        /// A geometry shader's.
        Geometry(GeometryLayout) = "geometry",
        /// A compute or task shader's.
        Workgroup(Workgroup) = "workgroup",
        /// A mesh shader's.
        Mesh(MeshLayout) = "mesh",
    }
}

record! {
    /// The layout of a fragment shader.
    #[derive(Copy)]
    FragmentLayout {
        /// `early_fragment_tests`, which `post_depth_coverage` implies.
        early_fragment_tests: Fact<bool>,
        /// `origin_upper_left`.
        origin_upper_left: Fact<bool>,
        /// `pixel_center_integer`.
        pixel_center_integer: Fact<bool>,
        /// `inner_coverage`.
        inner_coverage: Fact<bool>,
        /// `post_depth_coverage`.
        post_depth_coverage: Fact<bool>,
        /// The qualifier on `gl_FragDepth`.
        depth_layout: Fact<Option<DepthLayout>>,
        /// The interlock modes.
        interlocks: Fact<InterlockSet>,
        /// The advanced blend equations that it supports.
        blends: Fact<BlendSet>,
        /// An input has the `sample` qualifier.
        sample_qualifier: Fact<bool>,
        /// It must run once for each sample.
        sample_shading: Fact<bool>,
        /// An output has blend index 1.
        dual_source: Fact<bool>,
    }
}

record! {
    /// The layout of a tessellation control shader.
    #[derive(Copy)]
    TessControlLayout {
        /// Vertices in the output patch.
        output_vertices: u32,
    }
}

record! {
    /// The layout of a tessellation evaluation shader.
    #[derive(Copy)]
    TessEvaluationLayout {
        /// Triangles, quads or isolines. In Vulkan the control shader may give it instead.
        primitive: Fact<Primitive>,
        /// The spacing.
        spacing: Spacing,
        /// The winding.
        winding: Winding,
        /// `point_mode`.
        point_mode: bool,
    }
}

record! {
    /// The layout of a geometry shader.
    #[derive(Copy)]
    GeometryLayout {
        /// The input primitive, which gives the number of vertices in.
        input: Primitive,
        /// The output primitive.
        output: Primitive,
        /// `max_vertices`.
        max_vertices: u32,
        /// `invocations`.
        invocations: u32,
    }
}

record! {
    /// The workgroup of a compute, task or mesh shader.
    #[derive(Copy)]
    Workgroup {
        /// The local size, or `None` if each dispatch gives it.
        size: Option<[u32; 3]>,
        /// The ids of the specialization constants that override each dimension.
        size_ids: [Option<u32>; 3],
        /// Which invocations share derivatives.
        derivative_group: Fact<Option<DerivativeGroup>>,
    }
}

record! {
    /// The layout of a mesh shader.
    #[derive(Copy)]
    MeshLayout {
        /// Its workgroup.
        workgroup: Workgroup,
        /// Points, lines or triangles.
        primitive: Primitive,
        /// `max_vertices`.
        max_vertices: u32,
        /// `max_primitives`.
        max_primitives: u32,
    }
}
