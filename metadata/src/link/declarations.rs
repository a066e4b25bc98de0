//! What a compiler's front end fills in. Every default means "not written" or "nothing special".

use crate::*;

named! {
    /// One compiled shader. A stage may have several.
    #[derive(Clone, Debug, Default)]
    Unit {
        /// Its stage.
        stage: Stage,
        /// Its kind of GLSL.
        dialect: Dialect,
        /// Its `#version`.
        version: u32,
        /// A name for people. The first in a stage is kept.
        label: Name,
        /// Whether it leaves `main` to another unit.
        lacks_main: bool,
        /// Its qualifiers on `in`, `out` and `uniform` alone.
        qualifiers: Qualifiers,
        /// What its instructions do.
        usage: Usage,
        /// Its default-block uniforms, opaque and subroutine ones included, in declaration order.
        uniforms: Vec<UniformDeclaration>,
        /// Its buffer blocks, in declaration order.
        blocks: Vec<BlockDeclaration>,
        /// Its inputs and system values.
        inputs: Vec<VaryingDeclaration>,
        /// Its outputs.
        outputs: Vec<VaryingDeclaration>,
        /// Its subroutine functions.
        subroutines: Vec<SubroutineDeclaration>,
        /// Its specialization constants.
        specialization_constants: Vec<SpecializationConstant>,
    }
}

named! {
    /// The layout qualifiers that a unit gives for its whole stage.
    #[derive(Clone, Debug, Default)]
    Qualifiers {
        /// Tessellation control: `vertices`.
        output_vertices: Option<u32>,
        /// Tessellation evaluation: the primitive mode. Geometry: the input primitive.
        input_primitive: Option<Primitive>,
        /// Geometry and mesh: the output primitive.
        output_primitive: Option<Primitive>,
        /// Tessellation evaluation: the spacing.
        spacing: Option<Spacing>,
        /// Tessellation evaluation: the winding.
        winding: Option<Winding>,
        /// Tessellation evaluation: `point_mode`.
        point_mode: bool,
        /// Geometry and mesh: `max_vertices`.
        max_vertices: Option<u32>,
        /// Mesh: `max_primitives`.
        max_primitives: Option<u32>,
        /// Geometry: `invocations`.
        invocations: Option<u32>,
        /// Compute, task and mesh: the local size.
        local_size: Option<[u32; 3]>,
        /// `local_size_x_id` and the like.
        local_size_ids: [Option<u32>; 3],
        /// Compute: `local_size_variable`.
        local_size_variable: bool,
        /// Compute, task and mesh: the derivative group.
        derivative_group: Option<DerivativeGroup>,
        /// Fragment: the qualifiers of `gl_FragCoord`, if the unit redeclares it.
        frag_coord: Option<FragCoord>,
        /// Fragment: the qualifier on `gl_FragDepth`.
        depth_layout: Option<DepthLayout>,
        /// Fragment: `early_fragment_tests`.
        early_fragment_tests: bool,
        /// Fragment: `inner_coverage`.
        inner_coverage: bool,
        /// Fragment: `post_depth_coverage`.
        post_depth_coverage: bool,
        /// Fragment: the interlock modes.
        interlocks: InterlockSet,
        /// Fragment: the advanced blend equations.
        blends: BlendSet,
        /// Each `layout(xfb_buffer = B, xfb_stride = S) out;`, as B and S.
        xfb_strides: Vec<(u32, u32)>,
        /// `bindless_sampler` (true) or `bound_sampler` (false) as the default.
        bindless_samplers: Option<bool>,
        /// `bindless_image` (true) or `bound_image` (false) as the default.
        bindless_images: Option<bool>,
    }
}

named! {
    /// A redeclaration of `gl_FragCoord`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    FragCoord {
        /// `origin_upper_left`.
        origin_upper_left: bool,
        /// `pixel_center_integer`.
        pixel_center_integer: bool,
    }
}

/// Where a uniform, input or output is, and who said so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Location {
    /// Nowhere yet. The link rules place a uniform; an input or output stays without a location.
    #[default]
    Unassigned,
    /// The compiler chose it, and the binary depends on it.
    Assigned(u32),
    /// The shader has `layout(location)`.
    Explicit(u32),
}

name_variants!(
    Location [" Where a uniform, input or output is, unless it has no place yet."]
    Assigned "assigned" u32 [" The compiler chose it."]
    Explicit "explicit" u32 [" The shader has `layout(location)`."];
    Unassigned
);

impl Location {
    /// Whether the shader gave it.
    pub fn is_explicit(self) -> bool {
        matches!(self, Self::Explicit(_))
    }

    /// The location, whoever gave it.
    pub fn value(self) -> Option<u32> {
        match self {
            Self::Unassigned => None,
            Self::Assigned(location) | Self::Explicit(location) => Some(location),
        }
    }
}

named! {
    /// A uniform outside any block.
    #[derive(Clone, Debug, Default)]
    UniformDeclaration {
        /// Its name.
        name: Name,
        /// Its whole type.
        ty: Type,
        /// Its first location.
        location: Location,
        /// Whether the unit's code never uses it. A uniform that no unit uses keeps only its explicit locations.
        unused: bool,
        /// For an array of a basic type, the highest index used, if the compiler cut it short or left it unsized.
        highest_index: Option<u32>,
        /// Its initial value: the value slots of all its leaves, in order.
        initializer: Option<Vec<u32>>,
        /// Its `binding`.
        binding: Option<u32>,
        /// Its Vulkan descriptor `set`.
        set: u32,
        /// The byte offset of an atomic counter.
        offset: u32,
        /// Its own `bindless_*` (true) or `bound_*` (false) qualifier, which overrides the unit's default.
        bindless: Option<bool>,
        /// The memory qualifiers of an image.
        memory: MemorySet,
        /// The format of an image.
        format: Option<ImageFormat>,
        /// Its `input_attachment_index`.
        input_attachment_index: Option<u32>,
        /// Whether the compiler made it.
        hidden: bool,
    }
}

choice! {
    /// The kinds of buffer block: `uniform`, `buffer`, and those with `layout(push_constant)` or `layout(shaderRecordEXT)`.
    BlockKind {
        Uniform = "uniform",
        Storage = "storage",
        PushConstant = "push_constant",
        ShaderRecord = "shader_record",
    }
}

named! {
    /// A buffer block, as the compiler laid it out.
    #[derive(Clone, Debug, Default)]
    BlockDeclaration {
        /// Its kind.
        kind: BlockKind,
        /// A struct with the block's name, or an array of one. Every member at any depth has its offset, and
        /// every array and matrix in it has its stride.
        ty: Type,
        /// Its instance name, or empty. With one, members are named `Block.member`.
        instance_name: Name,
        /// Its `binding`. The elements of a GL block array take those that follow.
        binding: Option<u32>,
        /// Its Vulkan descriptor `set`.
        set: u32,
        /// The memory qualifiers on the whole block.
        memory: MemorySet,
        /// Whether the unit's code never uses it. It is still listed unless its packing is `packed`.
        unused: bool,
    }
}

named! {
    /// An input, output or system value.
    ///
    /// Give each member of `gl_PerVertex` as its own variable, such as `gl_Position`.
    #[derive(Clone, Debug, Default)]
    VaryingDeclaration {
        /// Its name. For a block, the instance name, or empty.
        name: Name,
        /// Its whole type; for a block, a struct marked as one, or an array of that.
        ty: Type,
        /// Its first location. A block may leave that to its members.
        location: Location,
        /// Whether the outermost array dimension counts vertices or primitives, and so takes no locations.
        per_vertex: bool,
        /// Whether the unit's code never reads this input, or never writes this output.
        unused: bool,
        /// Component, interpolation and the like.
        qualifiers: VaryingQualifiers,
        /// The blend `index` of a fragment output.
        index: u32,
        /// Its transform feedback qualifiers. An offset on a block captures all of its members.
        ///
        /// A buffer inherited from `layout(xfb_buffer = B) out;` belongs here only along with an offset or a
        /// stride: any of the three turns the API's varyings off.
        xfb: XfbQualifiers,
    }
}

named! {
    /// A function declared with `subroutine(...)`.
    #[derive(Clone, Debug, Default)]
    SubroutineDeclaration {
        /// Its name.
        name: Name,
        /// Its `index` qualifier.
        index: Option<u32>,
        /// The subroutine types that it implements.
        types: Vec<Name>,
    }
}
