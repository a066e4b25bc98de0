//! The names of the model's fields, which are those of its JSON.

use super::node::*;
use crate::result::*;
use shadercache_metadata::link::*;
use shadercache_metadata::*;

/// The pattern lists every field, so one that the model gains does not compile until it is named here.
macro_rules! records {
    (@name $field:ident) => { stringify!($field) };
    (@name $field:ident $name:literal) => { $name };
    ($($record:ident { $($field:ident $(= $name:literal)?)* })*) => {$(
        impl Node for $record {
            fn read(&self, ask: Ask<'_>) -> Outcome<Answer<'_>> {
                let Self { $($field),* } = self;
                let Ask::Field(asked) = ask else { return Err(INVALID) };
                Ok(Answer::Node(match asked {
                    $(records!(@name $field $($name)?) => $field,)*
                    _ => return Err(INVALID),
                }))
            }

            fn write(&mut self, change: Change<'_>) -> Changed<'_> {
                match change {
                    $(Change::Field(records!(@name $field $($name)?)) => Ok(Some(&mut self.$field)),)*
                    _ => Err(INVALID),
                }
            }
        }
    )*};
}
pub(super) use records;

/// One of several variants, each a field. The others are absent, and its text is the name of the one it is.
macro_rules! variants {
    ($($enum:ident { $($variant:ident = $name:literal)* $(; $empty:ident)? })*) => {$(
        impl Node for $enum {
            fn read(&self, ask: Ask<'_>) -> Outcome<Answer<'_>> {
                let (name, value): (_, &dyn Node) = match self {
                    $(Self::$variant(value) => ($name, value),)*
                    $(Self::$empty => return Err(SHADERCACHE_ABSENT),)?
                };
                match ask {
                    Ask::Bytes => text(name),
                    Ask::Field(asked) if asked == name => Ok(Answer::Node(value)),
                    Ask::Field($($name)|*) => Err(SHADERCACHE_ABSENT),
                    _ => Err(INVALID),
                }
            }

            fn write(&mut self, change: Change<'_>) -> Changed<'_> {
                match change {
                    $(Change::Field($name) => variant!(self, Self::$variant),)*
                    _ => Err(INVALID),
                }
            }
        }
    )*};
}

/// The value of a variant, which `$place` first becomes if it is another.
macro_rules! variant {
    ($place:ident, $($variant:ident)::+) => {{
        if !matches!($place, $($variant)::+(_)) {
            *$place = $($variant)::+(Default::default());
        }
        if let $($variant)::+(value) = $place { Ok(Some(value)) } else { Err(INVALID) }
    }};
}
pub(super) use variant;

/// A word, or as a number its position among the words.
macro_rules! words {
    ($($choice:ident)*) => {$(
        impl Node for $choice {
            fn read(&self, ask: Ask<'_>) -> Outcome<Answer<'_>> {
                match ask {
                    Ask::Number => Ok(Answer::Number(*self as u64)),
                    Ask::Bytes => text(self.name()),
                    _ => Err(INVALID),
                }
            }

            fn write(&mut self, change: Change<'_>) -> Changed<'_> {
                let chosen = match change {
                    Change::Number(number) => usize::try_from(number).ok().and_then(|at| Self::ALL.get(at)).copied(),
                    Change::Bytes(name) => Self::from_name(word(name)?),
                    Change::Clear => Some(Self::default()),
                    _ => None,
                };
                set(self, chosen.ok_or(INVALID)?)
            }
        }
    )*};
}

/// Words with spaces between them, or as a number a bit for each.
macro_rules! sets {
    ($($set:ident($choice:ident))*) => {$(
        impl Node for $set {
            fn read(&self, ask: Ask<'_>) -> Outcome<Answer<'_>> {
                match ask {
                    Ask::Number => u128::from(self.bits()).try_into().map(Answer::Number).or(Err(SHADERCACHE_TOO_LARGE)),
                    Ask::Bytes => Ok(Answer::Bytes(self.to_string().into_bytes().into())),
                    _ => Err(INVALID),
                }
            }

            fn write(&mut self, change: Change<'_>) -> Changed<'_> {
                let members = match change {
                    Change::Number(bits) => bits.try_into().ok().and_then(Self::from_bits),
                    Change::Bytes(names) => word(names)?.split_ascii_whitespace().map($choice::from_name).collect(),
                    Change::Clear => Some(Self::EMPTY),
                    _ => None,
                };
                set(self, members.ok_or(INVALID)?)
            }
        }
    )*};
}

records! {
    Program {
        info_log dialect glsl_version separable stages uniforms value_slots locations inputs outputs resources
        samplers_validated binary uniform_blocks storage_blocks atomic_buffers xfb bindings descriptors push_constants
        shader_records specialization_constants driver_section interface_unknown
    }
    ProgramBinary { format data }
    Bindings { attribute_locations frag_data_locations frag_data_indices }
    LinkedStage {
        stage info samplers binary uniform_blocks storage_blocks images bindless_samplers bindless_images subroutines
        subroutine_uniforms subroutine_locations driver_section
    }
    SamplerSlot { unit target }
    ImageSlot { unit access }
    Subroutine { name index types }
    SubroutineUniform { uniform compatible }
    StageInfo { layout inputs_read outputs_written system_values clip_distances cull_distances usage label source_key }
    Slots { locations built_ins patch dual_slot half per_primitive per_view }
    Usage {
        discard texture_gather writes_memory control_barrier memory_barrier end_primitive framebuffer_fetch streams
        shared_bytes task_payload_bytes outputs_read patch_outputs_read indirect_inputs indirect_outputs
        cross_invocation_inputs cross_invocation_outputs view_mask subgroup_size float_controls viewport_relative_layer
        window_space_position edge_flag
    }
    FragmentLayout {
        early_fragment_tests origin_upper_left pixel_center_integer inner_coverage post_depth_coverage depth_layout
        interlocks blends sample_qualifier sample_shading dual_source
    }
    TessControlLayout { output_vertices }
    TessEvaluationLayout { primitive spacing winding point_mode }
    GeometryLayout { input output max_vertices invocations }
    Workgroup { size size_ids derivative_group }
    MeshLayout { workgroup primitive max_vertices max_primitives }
    Uniform {
        name ty="type" stages location value_slot array_elements opaque bindless block offset array_stride matrix_stride
        binding default_value row_major unsized_array hidden atomic_buffer top_level_array_size top_level_array_stride
        memory format
    }
    OpaqueIndex { stage index }
    LocationRange { first count uniform }
    Block { name binding size stages members writable declaration }
    AtomicBuffer { binding size stages counters }
    Variable {
        name ty="type" stages location index array_elements qualifiers explicit_location system_value block
        outermost_struct
    }
    Xfb { stage api_mode api_varyings declared_strides varyings buffers outputs }
    XfbVarying { name ty="type" size buffer offset }
    XfbBuffer { binding varying_count stride_dwords stream }
    XfbOutput { source buffer offset_dwords components stream }
    XfbSource { built_in slot component }
    Numeric { base rows columns row_major stride alignment }
    Target { dimension base arrayed shadow }
    Array { element length stride }
    Struct { name members block packing row_major alignment }
    Member { name ty="type" offset location varying xfb memory matrix_layout format implicitly_sized }
    VaryingQualifiers { component patch per_primitive per_view interpolation centroid sample precision }
    XfbQualifiers { buffer offset stride stream }
    Descriptor { name set binding kind count stages uniform block input_attachment_index }
    SpecializationConstant { name id base="type" default_bits }
}

// What goes into a link.
records! {
    Unit {
        stage dialect version label lacks_main qualifiers usage uniforms blocks inputs outputs subroutines
        specialization_constants
    }
    Qualifiers {
        output_vertices input_primitive output_primitive spacing winding point_mode max_vertices max_primitives
        invocations local_size local_size_ids local_size_variable derivative_group frag_coord depth_layout
        early_fragment_tests inner_coverage post_depth_coverage interlocks blends xfb_strides bindless_samplers
        bindless_images
    }
    FragCoord { origin_upper_left pixel_center_integer }
    UniformDeclaration {
        name ty="type" location unused highest_index initializer binding set offset bindless memory format
        input_attachment_index hidden
    }
    BlockDeclaration { kind ty="type" instance_name binding set memory unused }
    VaryingDeclaration { name ty="type" location per_vertex unused qualifiers index xfb }
    SubroutineDeclaration { name index types }
    Limits {
        stages combined_uniform_blocks combined_storage_blocks combined_images combined_output_resources
        combined_atomic_counters combined_atomic_buffers uniform_block_bytes storage_block_bytes uniform_locations
        texture_units image_units xfb_buffers xfb_interleaved_components xfb_separate_components vertex_streams
        patch_vertices clip_and_cull_distances compatibility_profile
    }
    StageLimits {
        samplers images uniform_components combined_uniform_components uniform_blocks storage_blocks atomic_counters
        atomic_buffers subroutines subroutine_locations shared_bytes
    }
    ApiState { bindings xfb_varyings xfb_mode separable }
}

variants! {
    Resource {
        Uniform="uniform" Input="input" Output="output" BufferVariable="buffer_variable" UniformBlock="uniform_block"
        StorageBlock="storage_block" AtomicBuffer="atomic_buffer" XfbVarying="xfb_varying" XfbBuffer="xfb_buffer"
        SubroutineUniform="subroutine_uniform" Subroutine="subroutine"
    }
    Layout {
        Fragment="fragment" TessControl="tess_control" TessEvaluation="tess_evaluation" Geometry="geometry"
        Workgroup="workgroup" Mesh="mesh"
    }
    BlockId { Uniform="uniform" Storage="storage" PushConstant="push_constant" ShaderRecord="shader_record" }
    Location { Assigned="assigned" Explicit="explicit"; Unassigned }
}

words! {
    Stage Dialect Base Dimension Packing Interpolation Precision MatrixLayout Memory ImageFormat Primitive Spacing
    Winding DepthLayout Interlock Blend DerivativeGroup XfbMode DescriptorKind BuiltIn
}

sets!(StageSet(Stage) MemorySet(Memory) InterlockSet(Interlock) BlendSet(Blend) BuiltInSet(BuiltIn));

impl Node for BlockKind {
    fn read(&self, _: Ask<'_>) -> Outcome<Answer<'_>> {
        // A linker is only ever written.
        Err(INVALID)
    }

    fn write(&mut self, change: Change<'_>) -> Changed<'_> {
        match change {
            Change::Bytes(b"uniform") => set(self, Self::Uniform),
            Change::Bytes(b"storage") => set(self, Self::Storage),
            Change::Bytes(b"push_constant") => set(self, Self::PushConstant),
            Change::Bytes(b"shader_record") => set(self, Self::ShaderRecord),
            _ => Err(INVALID),
        }
    }
}
