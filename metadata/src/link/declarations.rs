//! What a compiler's front end fills in. Every default means "not written" or "nothing special".

use crate::*;

/// One compiled shader. A stage may have several.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// Its stage.
    pub stage: Stage,
    /// Its kind of GLSL.
    pub dialect: Dialect,
    /// Its `#version`.
    pub version: u32,
    /// A name for people. The first in a stage is kept.
    pub label: Name,
    /// Whether it leaves `main` to another unit.
    pub lacks_main: bool,
    /// Its qualifiers on `in`, `out` and `uniform` alone.
    pub qualifiers: Qualifiers,
    /// What its instructions do.
    pub usage: Usage,
    /// Its default-block uniforms, opaque and subroutine ones included, in declaration order.
    pub uniforms: Vec<UniformDeclaration>,
    /// Its buffer blocks, in declaration order.
    pub blocks: Vec<BlockDeclaration>,
    /// Its inputs and system values.
    pub inputs: Vec<VaryingDeclaration>,
    /// Its outputs.
    pub outputs: Vec<VaryingDeclaration>,
    /// Its subroutine functions.
    pub subroutines: Vec<SubroutineDeclaration>,
    /// Its specialization constants.
    pub specialization_constants: Vec<SpecializationConstant>,
}

/// The layout qualifiers that a unit gives for its whole stage.
#[derive(Clone, Debug, Default)]
pub struct Qualifiers {
    /// Tessellation control: `vertices`.
    pub output_vertices: Option<u32>,
    /// Tessellation evaluation: the primitive mode. Geometry: the input primitive.
    pub input_primitive: Option<Primitive>,
    /// Geometry and mesh: the output primitive.
    pub output_primitive: Option<Primitive>,
    /// Tessellation evaluation: the spacing.
    pub spacing: Option<Spacing>,
    /// Tessellation evaluation: the winding.
    pub winding: Option<Winding>,
    /// Tessellation evaluation: `point_mode`.
    pub point_mode: bool,
    /// Geometry and mesh: `max_vertices`.
    pub max_vertices: Option<u32>,
    /// Mesh: `max_primitives`.
    pub max_primitives: Option<u32>,
    /// Geometry: `invocations`.
    pub invocations: Option<u32>,
    /// Compute, task and mesh: the local size.
    pub local_size: Option<[u32; 3]>,
    /// `local_size_x_id` and the like.
    pub local_size_ids: [Option<u32>; 3],
    /// Compute: `local_size_variable`.
    pub local_size_variable: bool,
    /// Compute, task and mesh: the derivative group.
    pub derivative_group: Option<DerivativeGroup>,
    /// Fragment: the qualifiers of `gl_FragCoord`, if the unit redeclares it.
    pub frag_coord: Option<FragCoord>,
    /// Fragment: the qualifier on `gl_FragDepth`.
    pub depth_layout: Option<DepthLayout>,
    /// Fragment: `early_fragment_tests`.
    pub early_fragment_tests: bool,
    /// Fragment: `inner_coverage`.
    pub inner_coverage: bool,
    /// Fragment: `post_depth_coverage`.
    pub post_depth_coverage: bool,
    /// Fragment: the interlock modes.
    pub interlocks: InterlockSet,
    /// Fragment: the advanced blend equations.
    pub blends: BlendSet,
    /// Each `layout(xfb_buffer = B, xfb_stride = S) out;`, as B and S.
    pub xfb_strides: Vec<(u32, u32)>,
    /// `bindless_sampler` (true) or `bound_sampler` (false) as the default.
    pub bindless_samplers: Option<bool>,
    /// `bindless_image` (true) or `bound_image` (false) as the default.
    pub bindless_images: Option<bool>,
}

/// A redeclaration of `gl_FragCoord`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FragCoord {
    /// `origin_upper_left`.
    pub origin_upper_left: bool,
    /// `pixel_center_integer`.
    pub pixel_center_integer: bool,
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

/// A uniform outside any block.
#[derive(Clone, Debug, Default)]
pub struct UniformDeclaration {
    /// Its name.
    pub name: Name,
    /// Its whole type.
    pub ty: Type,
    /// Its first location.
    pub location: Location,
    /// Whether the unit's code never uses it. A uniform that no unit uses keeps only its explicit locations.
    pub unused: bool,
    /// For an array of a basic type, the highest index used, if the compiler cut it short or left it unsized.
    pub highest_index: Option<u32>,
    /// Its initial value: the value slots of all its leaves, in order.
    pub initializer: Option<Vec<u32>>,
    /// Its `binding`.
    pub binding: Option<u32>,
    /// Its Vulkan descriptor `set`.
    pub set: u32,
    /// The byte offset of an atomic counter.
    pub offset: u32,
    /// Its own `bindless_*` (true) or `bound_*` (false) qualifier, which overrides the unit's default.
    pub bindless: Option<bool>,
    /// The memory qualifiers of an image.
    pub memory: MemorySet,
    /// The format of an image.
    pub format: Option<ImageFormat>,
    /// Its `input_attachment_index`.
    pub input_attachment_index: Option<u32>,
    /// Whether the compiler made it.
    pub hidden: bool,
}

/// The kinds of buffer block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BlockKind {
    /// `uniform`.
    #[default]
    Uniform,
    /// `buffer`.
    Storage,
    /// `layout(push_constant) uniform`.
    PushConstant,
    /// `layout(shaderRecordEXT) buffer`.
    ShaderRecord,
}

/// A buffer block, as the compiler laid it out.
#[derive(Clone, Debug, Default)]
pub struct BlockDeclaration {
    /// Its kind.
    pub kind: BlockKind,
    /// A struct with the block's name, or an array of one. Every member at any depth has its offset, and
    /// every array and matrix in it has its stride.
    pub ty: Type,
    /// Its instance name, or empty. With one, members are named `Block.member`.
    pub instance_name: Name,
    /// Its `binding`. The elements of a GL block array take those that follow.
    pub binding: Option<u32>,
    /// Its Vulkan descriptor `set`.
    pub set: u32,
    /// The memory qualifiers on the whole block.
    pub memory: MemorySet,
    /// Whether the unit's code never uses it. It is still listed unless its packing is `packed`.
    pub unused: bool,
}

/// An input, output or system value.
///
/// Give each member of `gl_PerVertex` as its own variable, such as `gl_Position`.
#[derive(Clone, Debug, Default)]
pub struct VaryingDeclaration {
    /// Its name. For a block, the instance name, or empty.
    pub name: Name,
    /// Its whole type; for a block, a struct marked as one, or an array of that.
    pub ty: Type,
    /// Its first location. A block may leave that to its members.
    pub location: Location,
    /// Whether the outermost array dimension counts vertices or primitives, and so takes no locations.
    pub per_vertex: bool,
    /// Whether the unit's code never reads this input, or never writes this output.
    pub unused: bool,
    /// Component, interpolation and the like.
    pub qualifiers: VaryingQualifiers,
    /// The blend `index` of a fragment output.
    pub index: u32,
    /// Its transform feedback qualifiers. An offset on a block captures all of its members.
    ///
    /// A buffer inherited from `layout(xfb_buffer = B) out;` belongs here only along with an offset or a
    /// stride: any of the three turns the API's varyings off.
    pub xfb: XfbQualifiers,
}

/// A function declared with `subroutine(...)`.
#[derive(Clone, Debug, Default)]
pub struct SubroutineDeclaration {
    /// Its name.
    pub name: Name,
    /// Its `index` qualifier.
    pub index: Option<u32>,
    /// The subroutine types that it implements.
    pub types: Vec<Name>,
}
