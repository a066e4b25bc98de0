//! Counts, masks and look-ups that follow from the records, and so are not stored.

use super::*;

impl Stage {
    /// The stages in the order that data flows through them.
    const PIPELINE: [Self; 7] =
        [Self::Task, Self::Mesh, Self::Vertex, Self::TessControl, Self::TessEvaluation, Self::Geometry, Self::Fragment];

    /// The stage's name in a sentence: "tessellation control".
    pub fn long_name(self) -> &'static str {
        match self {
            Self::Vertex => "vertex",
            Self::TessControl => "tessellation control",
            Self::TessEvaluation => "tessellation evaluation",
            Self::Geometry => "geometry",
            Self::Fragment => "fragment",
            Self::Compute => "compute",
            Self::Task => "task",
            Self::Mesh => "mesh",
            Self::RayGeneration => "ray generation",
            Self::Intersection => "intersection",
            Self::AnyHit => "any-hit",
            Self::ClosestHit => "closest-hit",
            Self::Miss => "miss",
            Self::Callable => "callable",
        }
    }
}

impl StageSet {
    /// The members in the order that data flows through them, which gives each its previous and next stage.
    pub fn in_pipeline_order(self) -> impl DoubleEndedIterator<Item = Stage> {
        let others = self.iter().filter(|stage| !Stage::PIPELINE.contains(stage));
        Stage::PIPELINE.into_iter().filter(move |&stage| self.contains(stage)).chain(others)
    }

    /// The stage whose outputs transform feedback would capture.
    pub fn xfb_stage(self) -> Option<Stage> {
        [Stage::Geometry, Stage::TessEvaluation, Stage::Vertex].into_iter().find(|&stage| self.contains(stage))
    }
}

impl BuiltIn {
    /// Whether, as an input of `stage`, it comes from the hardware and not from an earlier stage or a vertex array.
    pub fn is_system_value(self, stage: Stage) -> bool {
        match self {
            Self::PrimitiveId => stage != Stage::Fragment,
            Self::PrimitiveIdIn => true,
            Self::FragCoord | Self::PointCoord | Self::LastFragData => false,
            _ => self > Self::BoundingBox && !(Self::Vertex..=Self::FogFragCoord).contains(&self),
        }
    }
}

impl Primitive {
    /// The vertices in one primitive.
    pub fn vertices(self) -> u32 {
        match self {
            Self::Points => 1,
            Self::Lines | Self::LineStrip | Self::Isolines => 2,
            Self::Triangles | Self::TriangleStrip => 3,
            Self::LinesAdjacency | Self::Quads => 4,
            Self::TrianglesAdjacency => 6,
        }
    }
}

impl Uniform {
    /// Whether GL defines it.
    #[inline]
    pub fn is_built_in(&self) -> bool {
        self.name.starts_with("gl_")
    }

    /// Whether it is a member of a storage block.
    #[inline]
    pub fn is_buffer_variable(&self) -> bool {
        matches!(self.block, Some(BlockId::Storage(_)))
    }

    /// Its elements: 1 if it is no array.
    #[inline]
    pub fn elements(&self) -> u32 {
        self.array_elements.max(1)
    }

    /// Its first index in the table that `stage` has for its type.
    pub fn opaque_index(&self, stage: Stage) -> Option<u32> {
        self.opaque.iter().find(|opaque| opaque.stage == stage).map(|opaque| opaque.index)
    }
}

impl LocationRange {
    /// The range of a remap table that holds `location`, or `None` for a hole.
    pub fn find(table: &[Self], location: u32) -> Option<&Self> {
        let range = table[..table.partition_point(|range| range.first <= location)].last()?;
        (location - range.first < range.count).then_some(range)
    }
}

impl LinkedStage {
    /// The bound samplers among the first 128 that `wanted` picks, a bit for each: the shadow mask is
    /// `sampler_mask(|slot| slot.target.shadow)`.
    pub fn sampler_mask(&self, wanted: impl Fn(&SamplerSlot) -> bool) -> u128 {
        (0..u128::BITS).zip(&self.samplers).fold(0, |mask, (bit, slot)| mask | u128::from(wanted(slot)) << bit)
    }
}

impl Program {
    /// The linked stages.
    pub fn stage_set(&self) -> StageSet {
        self.stages.iter().map(|linked| linked.stage).collect()
    }

    /// The record of a stage, if it is linked.
    #[inline]
    pub fn stage(&self, stage: Stage) -> Option<&LinkedStage> {
        self.stages.iter().find(|linked| linked.stage == stage)
    }

    /// The record of a stage, to give it a binary or a driver section.
    pub fn stage_mut(&mut self, stage: Stage) -> Option<&mut LinkedStage> {
        self.stages.iter_mut().find(|linked| linked.stage == stage)
    }

    /// The first uniform record with exactly this name.
    pub fn uniform(&self, name: &str) -> Option<&Uniform> {
        self.uniforms.iter().find(|uniform| uniform.name == name)
    }

    /// The block with this id, if there is one.
    #[inline]
    pub fn block(&self, id: BlockId) -> Option<&Block> {
        match id {
            BlockId::Uniform(id) => self.uniform_blocks.get(id.index()),
            BlockId::Storage(id) => self.storage_blocks.get(id.index()),
            BlockId::PushConstant(id) => self.push_constants.get(id.index()),
            BlockId::ShaderRecord(id) => self.shader_records.get(id.index()),
        }
    }

    /// The atomic buffers that a stage uses, in the order of their opaque indices.
    pub fn atomic_buffers_of(&self, stage: Stage) -> impl Iterator<Item = (Id<AtomicBuffer>, &AtomicBuffer)> {
        Id::enumerate(&self.atomic_buffers).filter(move |(_, buffer)| buffer.stages.contains(stage))
    }

    /// The contents of all value slots after a link or a restore.
    pub fn default_values(&self) -> Vec<u32> {
        let mut words = vec![0; self.value_slots as usize];
        for uniform in &self.uniforms {
            if let Some(slot) = uniform.value_slot {
                words[slot as usize..][..uniform.default_value.len()].copy_from_slice(&uniform.default_value);
            }
        }
        words
    }
}
