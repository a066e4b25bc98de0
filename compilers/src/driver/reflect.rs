//! Asks the driver everything that GL can be asked about a linked program.

use std::collections::HashSet;

use shadercache_metadata::link::{ReflectedStage, ReflectedSubroutineUniform, Reflection};
use shadercache_metadata::*;

use super::enums as gl;
use super::gl::ProgramObject;

/// `None` if the context has no program interface queries, or answers in a way unknown here.
pub fn reflect(program: &ProgramObject, stages: StageSet) -> Option<Reflection> {
    let features = &program.gl.features;
    let asker = Asker { program, stages };
    if !features.interface_queries() {
        return None;
    }
    let has_patches = stages.contains(Stage::TessControl) || stages.contains(Stage::TessEvaluation);
    let last_is_fragment = stages.contains(Stage::Fragment) && features.dual_source();
    Some(Reflection {
        stages: stages.iter().map(|stage| asker.stage(stage)).collect::<Option<_>>()?,
        uniforms: asker.each(gl::UNIFORM, uniform)?,
        buffer_variables: asker.each(gl::BUFFER_VARIABLE, buffer_variable)?,
        uniform_blocks: asker.each(gl::UNIFORM_BLOCK, block)?,
        storage_blocks: asker.each(gl::SHADER_STORAGE_BLOCK, block)?,
        atomic_buffers: asker.each(gl::ATOMIC_COUNTER_BUFFER, atomic_buffer)?,
        inputs: asker.each(gl::PROGRAM_INPUT, |input| variable(input, has_patches, false))?,
        outputs: asker.each(gl::PROGRAM_OUTPUT, |output| variable(output, has_patches, last_is_fragment))?,
        xfb_varyings: asker.each(gl::TRANSFORM_FEEDBACK_VARYING, xfb_varying)?,
        xfb_buffers: if features.enhanced_layouts() {
            asker.each(gl::TRANSFORM_FEEDBACK_BUFFER, xfb_buffer)?
        } else {
            Vec::new()
        },
        ..Reflection::default()
    })
}

#[derive(Clone, Copy)]
struct Asker<'a> {
    program: &'a ProgramObject<'a>,
    stages: StageSet,
}

/// One active resource.
struct Entry<'a> {
    asker: Asker<'a>,
    interface: u32,
    index: u32,
}

impl Asker<'_> {
    fn each<T>(self, interface: u32, read: impl Fn(&Entry) -> Option<T>) -> Option<Vec<T>> {
        (0..self.program.resource_count(interface)?)
            .map(|index| read(&Entry { asker: self, interface, index }))
            .collect()
    }

    fn stage(self, stage: Stage) -> Option<ReflectedStage> {
        let info = StageInfo { layout: self.layout(stage).into(), ..StageInfo::default() };
        let mut reflected = ReflectedStage { stage, info, ..ReflectedStage::default() };
        if self.program.gl.features.subroutines() && !matches!(stage, Stage::Task | Stage::Mesh) {
            let enums = gl::STAGES.get(stage as usize)?;
            reflected.subroutines = self.each(enums.subroutine, subroutine)?;
            reflected.subroutine_uniforms = self.each(enums.subroutine_uniform, subroutine_uniform)?;
        }
        Some(reflected)
    }

    fn layout(self, stage: Stage) -> Option<Layout> {
        let get = |name| self.program.parameter(name);
        let workgroup = |name| Workgroup {
            size: Some(self.program.triple(name)).filter(|size| !size.contains(&0)),
            ..Workgroup::default()
        };
        Some(match stage {
            Stage::TessControl => {
                Layout::TessControl(TessControlLayout { output_vertices: get(gl::TESS_CONTROL_OUTPUT_VERTICES) })
            }
            Stage::TessEvaluation => Layout::TessEvaluation(TessEvaluationLayout {
                primitive: primitive(get(gl::TESS_GEN_MODE)).into(),
                spacing: match get(gl::TESS_GEN_SPACING) {
                    gl::FRACTIONAL_EVEN => Spacing::FractionalEven,
                    gl::FRACTIONAL_ODD => Spacing::FractionalOdd,
                    _ => Spacing::Equal,
                },
                winding: if get(gl::TESS_GEN_VERTEX_ORDER) == gl::CW { Winding::Cw } else { Winding::Ccw },
                point_mode: get(gl::TESS_GEN_POINT_MODE) != 0,
            }),
            Stage::Geometry => Layout::Geometry(GeometryLayout {
                input: primitive(get(gl::GEOMETRY_INPUT_TYPE))?,
                output: primitive(get(gl::GEOMETRY_OUTPUT_TYPE))?,
                max_vertices: get(gl::GEOMETRY_VERTICES_OUT),
                invocations: if self.program.gl.features.geometry_invocations() {
                    get(gl::GEOMETRY_SHADER_INVOCATIONS)
                } else {
                    1
                },
            }),
            Stage::Compute => Layout::Workgroup(workgroup(gl::COMPUTE_WORK_GROUP_SIZE)),
            Stage::Task => Layout::Workgroup(workgroup(gl::TASK_WORK_GROUP_SIZE)),
            Stage::Mesh => Layout::Mesh(MeshLayout {
                workgroup: workgroup(gl::MESH_WORK_GROUP_SIZE),
                primitive: primitive(get(gl::MESH_OUTPUT_TYPE))?,
                max_vertices: get(gl::MESH_VERTICES_OUT),
                max_primitives: get(gl::MESH_PRIMITIVES_OUT),
            }),
            _ => return None,
        })
    }
}

fn primitive(value: u32) -> Option<Primitive> {
    Some(match value {
        gl::POINTS => Primitive::Points,
        gl::LINES => Primitive::Lines,
        gl::LINES_ADJACENCY => Primitive::LinesAdjacency,
        gl::LINE_STRIP => Primitive::LineStrip,
        gl::TRIANGLES => Primitive::Triangles,
        gl::TRIANGLES_ADJACENCY => Primitive::TrianglesAdjacency,
        gl::TRIANGLE_STRIP => Primitive::TriangleStrip,
        gl::QUADS => Primitive::Quads,
        gl::ISOLINES => Primitive::Isolines,
        _ => return None,
    })
}

impl Entry<'_> {
    fn values(&self, property: u32, count: i32) -> Option<Vec<i32>> {
        self.asker.program.resource_values(self.interface, self.index, property, count)
    }

    /// The inner `None` is GL's -1.
    fn optional(&self, property: u32) -> Option<Option<u32>> {
        Some(self.values(property, 1)?[0].try_into().ok())
    }

    /// As `optional`, for a property that not every context or stage has.
    fn optional_if(&self, present: bool, property: u32) -> Option<Option<u32>> {
        if present { self.optional(property) } else { Some(None) }
    }

    fn number(&self, property: u32) -> Option<u32> {
        self.optional(property)?
    }

    fn list(&self, count: u32, property: u32) -> Option<Vec<u32>> {
        let values = self.values(property, self.values(count, 1)?[0])?;
        values.into_iter().map(|value| value.try_into().ok()).collect()
    }

    fn members(&self) -> Option<Vec<Id<Uniform>>> {
        let members = self.list(gl::NUM_ACTIVE_VARIABLES, gl::ACTIVE_VARIABLES)?;
        // Mesa lists an atomic counter once for each stage that declares it.
        let mut seen = HashSet::new();
        Some(members.into_iter().filter(|&member| seen.insert(member)).map(id).collect())
    }

    fn name(&self) -> Option<Name> {
        self.asker.program.resource_name(self.interface, self.index).map(Into::into)
    }

    fn ty(&self) -> Option<Type> {
        Type::from_gl(self.number(gl::TYPE)?)
    }

    fn stages(&self) -> Option<StageSet> {
        let uses = |stage| Some((self.number(gl::STAGES.get(stage as usize)?.referenced_by)? != 0).then_some(stage));
        self.asker.stages.iter().map(uses).collect::<Option<Vec<_>>>().map(|used| used.into_iter().flatten().collect())
    }
}

fn id<T>(index: u32) -> Id<T> {
    Id::new(index as usize)
}

/// What uniforms and buffer variables have in common.
fn leaf(entry: &Entry, block: fn(Id<Block>) -> BlockId) -> Option<Uniform> {
    Some(Uniform {
        name: entry.name()?,
        ty: entry.ty()?,
        stages: entry.stages()?,
        array_elements: entry.number(gl::ARRAY_SIZE)?,
        block: entry.optional(gl::BLOCK_INDEX)?.map(id).map(block),
        offset: entry.optional(gl::OFFSET)?,
        array_stride: entry.optional(gl::ARRAY_STRIDE)?,
        matrix_stride: entry.optional(gl::MATRIX_STRIDE)?,
        row_major: entry.number(gl::IS_ROW_MAJOR)? != 0,
        ..Uniform::default()
    })
}

fn uniform(entry: &Entry) -> Option<Uniform> {
    let mut uniform = leaf(entry, BlockId::Uniform)?;
    uniform.location = entry.optional(gl::LOCATION)?;
    uniform.atomic_buffer = entry.optional(gl::ATOMIC_COUNTER_BUFFER_INDEX)?.map(id);
    if uniform.atomic_buffer.is_some() {
        // NVIDIA gives the buffer's index as the block index too, where GL has -1.
        uniform.block = None;
    }
    if let Some(first) = uniform.location {
        let (base, words) = match uniform.ty {
            Type::Numeric(numeric) => (numeric.base, uniform.ty.value_slots() as usize),
            _ => (Base::Int, 1),
        };
        for location in (first..).take(uniform.elements() as usize) {
            uniform.default_value.extend(&entry.asker.program.uniform_words(location, base)?[..words]);
        }
    }
    Some(uniform)
}

fn buffer_variable(entry: &Entry) -> Option<Uniform> {
    Some(Uniform {
        top_level_array_size: entry.number(gl::TOP_LEVEL_ARRAY_SIZE)?,
        top_level_array_stride: entry.number(gl::TOP_LEVEL_ARRAY_STRIDE)?,
        ..leaf(entry, BlockId::Storage)?
    })
}

fn block(entry: &Entry) -> Option<Block> {
    Some(Block {
        name: entry.name()?,
        binding: entry.number(gl::BUFFER_BINDING)?,
        size: entry.number(gl::BUFFER_DATA_SIZE)?,
        stages: entry.stages()?,
        members: entry.members()?,
        writable: (entry.interface == gl::UNIFORM_BLOCK).then_some(false).into(),
        ..Block::default()
    })
}

fn atomic_buffer(entry: &Entry) -> Option<AtomicBuffer> {
    Some(AtomicBuffer {
        binding: entry.number(gl::BUFFER_BINDING)?,
        size: entry.number(gl::BUFFER_DATA_SIZE)?,
        stages: entry.stages()?,
        counters: entry.members()?,
    })
}

fn variable(entry: &Entry, has_patches: bool, has_index: bool) -> Option<Variable> {
    let has_components = entry.asker.program.gl.features.enhanced_layouts();
    let qualifiers = VaryingQualifiers {
        component: entry.optional_if(has_components, gl::LOCATION_COMPONENT)?.unwrap_or(0).try_into().ok()?,
        patch: entry.optional_if(has_patches, gl::IS_PER_PATCH)? == Some(1),
        ..VaryingQualifiers::default()
    };
    Some(Variable {
        name: entry.name()?,
        ty: entry.ty()?,
        stages: entry.stages()?,
        location: entry.optional(gl::LOCATION)?,
        index: entry.optional_if(has_index, gl::LOCATION_INDEX)?,
        array_elements: entry.number(gl::ARRAY_SIZE)?,
        qualifiers,
        ..Variable::default()
    })
}

fn xfb_varying(entry: &Entry) -> Option<XfbVarying> {
    let is_placed = entry.asker.program.gl.features.enhanced_layouts();
    Some(XfbVarying {
        name: entry.name()?,
        ty: entry.ty()?,
        size: entry.number(gl::ARRAY_SIZE)?,
        buffer: entry.optional_if(is_placed, gl::TRANSFORM_FEEDBACK_BUFFER_INDEX)?,
        offset: entry.optional_if(is_placed, gl::OFFSET)?,
    })
}

fn xfb_buffer(entry: &Entry) -> Option<XfbBuffer> {
    Some(XfbBuffer {
        binding: entry.number(gl::BUFFER_BINDING)?,
        varying_count: entry.number(gl::NUM_ACTIVE_VARIABLES)?,
        stride_dwords: entry.number(gl::TRANSFORM_FEEDBACK_BUFFER_STRIDE)? / 4,
        ..XfbBuffer::default()
    })
}

fn subroutine(entry: &Entry) -> Option<Subroutine> {
    let name = entry.name()?;
    // With `layout(index)`, a function's index need not be its position.
    Some(Subroutine {
        index: entry.asker.program.resource_index(entry.interface, &name)?,
        name,
        ..Subroutine::default()
    })
}

fn subroutine_uniform(entry: &Entry) -> Option<ReflectedSubroutineUniform> {
    Some(ReflectedSubroutineUniform {
        name: entry.name()?,
        array_elements: entry.number(gl::ARRAY_SIZE)?,
        location: entry.number(gl::LOCATION)?,
        compatible: entry.list(gl::NUM_COMPATIBLE_SUBROUTINES, gl::COMPATIBLE_SUBROUTINES)?,
        ..ReflectedSubroutineUniform::default()
    })
}
