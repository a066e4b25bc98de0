use super::error::Linked;
use crate::{Block, Fact, LinkedStage, Program, Stage, Type, Uniform};

named! {
    /// A driver's resource limits. The default is llvmpipe's in Mesa 26.
    #[derive(Clone, Debug, PartialEq, Eq)]
    Limits {
        /// Each stage's limits, at `stage as usize`.
        stages: [StageLimits; Stage::ALL.len()],
        /// Uniform blocks, summed over the stages.
        combined_uniform_blocks: u32,
        /// Storage blocks, summed over the stages.
        combined_storage_blocks: u32,
        /// Bound images, summed over the stages.
        combined_images: u32,
        /// Images, storage blocks and fragment outputs together.
        combined_output_resources: u32,
        /// Atomic counters, summed over the stages.
        combined_atomic_counters: u32,
        /// Atomic buffers, summed over the stages.
        combined_atomic_buffers: u32,
        /// Bytes in a uniform block.
        uniform_block_bytes: u32,
        /// Bytes in a storage block.
        storage_block_bytes: u32,
        /// Uniform locations.
        uniform_locations: u32,
        /// Texture units.
        texture_units: u32,
        /// Image units.
        image_units: u32,
        /// Transform feedback buffers, at most 4.
        xfb_buffers: u32,
        /// Components of one vertex in one interleaved buffer.
        xfb_interleaved_components: u32,
        /// Components of one varying in separate mode.
        xfb_separate_components: u32,
        /// Vertex streams, at most 4.
        vertex_streams: u32,
        /// Vertices in a patch.
        patch_vertices: u32,
        /// Clip and cull distances together.
        clip_and_cull_distances: u32,
        /// Whether this is a compatibility profile, where a program may have no shaders.
        compatibility_profile: bool,
    }
}

named! {
    /// The limits of one stage.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    StageLimits {
        /// Bound samplers.
        samplers: u32,
        /// Bound images.
        images: u32,
        /// Components in the default block.
        uniform_components: u32,
        /// Those, and the words of its uniform blocks.
        combined_uniform_components: u32,
        /// Uniform blocks.
        uniform_blocks: u32,
        /// Storage blocks.
        storage_blocks: u32,
        /// Atomic counters.
        atomic_counters: u32,
        /// Atomic buffers.
        atomic_buffers: u32,
        /// Subroutine functions.
        subroutines: u32,
        /// Subroutine uniform locations.
        subroutine_locations: u32,
        /// Bytes of `shared` variables.
        shared_bytes: u32,
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            stages: [StageLimits::default(); Stage::ALL.len()],
            combined_uniform_blocks: 75,
            combined_storage_blocks: 80,
            combined_images: 160,
            combined_output_resources: 248,
            combined_atomic_counters: 4096,
            combined_atomic_buffers: 80,
            uniform_block_bytes: 65536,
            storage_block_bytes: 128 << 20,
            uniform_locations: 81920,
            texture_units: 192,
            image_units: 192,
            xfb_buffers: 4,
            xfb_interleaved_components: 64,
            xfb_separate_components: 64,
            vertex_streams: 4,
            patch_vertices: 32,
            clip_and_cull_distances: 8,
            compatibility_profile: false,
        }
    }
}

impl Default for StageLimits {
    fn default() -> Self {
        Self {
            samplers: 32,
            images: 32,
            uniform_components: 16384,
            combined_uniform_components: 16384 + 15 * 16384,
            uniform_blocks: 15,
            storage_blocks: 16,
            atomic_counters: 4096,
            atomic_buffers: 16,
            subroutines: 256,
            subroutine_locations: 1024,
            shared_bytes: 32768,
        }
    }
}

impl Limits {
    /// A Vulkan device is not known at compile time, so these only keep the tables bounded.
    pub(super) fn vulkan() -> Self {
        Self {
            xfb_interleaved_components: 4096,
            patch_vertices: u32::MAX,
            clip_and_cull_distances: u8::MAX.into(),
            ..Self::default()
        }
    }

    /// Checks the limits that only the finished tables can show.
    pub(super) fn check(&self, program: &Program) -> Linked {
        let kinds =
            [(&program.uniform_blocks, self.uniform_block_bytes), (&program.storage_blocks, self.storage_block_bytes)];
        for (blocks, limit) in kinds {
            blocks.iter().try_for_each(|block| within(&block.name, block.size.into(), "bytes", limit))?;
        }
        let stages = program.stages.iter().map(|linked| self.stages[linked.stage as usize].check(program, linked));
        let stages = stages.collect::<Linked<Vec<_>>>()?;
        let total = |count: fn(&Used) -> u64| stages.iter().map(count).sum::<u64>();
        let outputs = total(|used| used.images + used.storage_blocks + used.fragment_outputs);
        [
            (total(|used| used.uniform_blocks), "uniform blocks over all stages", self.combined_uniform_blocks),
            (total(|used| used.storage_blocks), "storage blocks over all stages", self.combined_storage_blocks),
            (total(|used| used.images), "images over all stages", self.combined_images),
            (outputs, "images, storage blocks and fragment outputs", self.combined_output_resources),
            (total(|used| used.atomic_counters), "atomic counters over all stages", self.combined_atomic_counters),
            (total(|used| used.atomic_buffers), "atomic buffers over all stages", self.combined_atomic_buffers),
        ]
        .into_iter()
        .try_for_each(|(used, what, limit)| within("program", used, what, limit))
    }
}

/// What one stage adds to the limits that are summed over stages.
struct Used {
    uniform_blocks: u64,
    storage_blocks: u64,
    images: u64,
    atomic_counters: u64,
    atomic_buffers: u64,
    fragment_outputs: u64,
}

impl StageLimits {
    fn check(&self, program: &Program, linked: &LinkedStage) -> Linked<Used> {
        let stage = linked.stage;
        let uniforms =
            || program.uniforms.iter().filter(|uniform| uniform.block.is_none() && uniform.stages.contains(stage));
        let subject = format!("{} shader", stage.long_name());
        // Names the uniform that takes the stage past the limit.
        let tally = |what: &str, limit: u32, each: fn(&Uniform) -> u32| {
            uniforms().try_fold(0, |sum, uniform| {
                let sum = sum + u64::from(each(uniform)) * u64::from(uniform.elements());
                if sum > limit.into() {
                    refuse!(
                        ResourceLimit,
                        uniform.name,
                        "brings the {subject} to {sum} {what}, and the limit is {limit}"
                    );
                }
                Ok(sum)
            })
        };
        fn bound(uniform: &Uniform) -> bool {
            uniform.bindless == Fact::Known(false)
        }
        tally("samplers", self.samplers, |uniform| (matches!(uniform.ty, Type::Sampler(_)) && bound(uniform)).into())?;
        let images =
            tally("images", self.images, |uniform| (matches!(uniform.ty, Type::Image(_)) && bound(uniform)).into())?;
        let atomic_counters =
            tally("atomic counters", self.atomic_counters, |uniform| (uniform.ty == Type::AtomicCounter).into())?;
        let components = tally("uniform components", self.uniform_components, |uniform| match uniform.ty {
            Type::Subroutine(_) => 0,
            _ if bound(uniform) => 0,
            _ => uniform.ty.value_slots(),
        })?;

        let words = |block: &Block| u64::from(block.size / 4);
        let block_words: u64 = linked.uniform_blocks.iter().map(|&id| words(&program.uniform_blocks[id])).sum();
        let written = linked.info.outputs_written.known().filter(|_| stage == Stage::Fragment);
        let used = Used {
            uniform_blocks: linked.uniform_blocks.len() as u64,
            storage_blocks: linked.storage_blocks.len() as u64,
            images,
            atomic_counters,
            atomic_buffers: program.atomic_buffers_of(stage).count() as u64,
            fragment_outputs: written.map_or(0, |slots| slots.locations.count_ones().into()),
        };
        [
            (used.uniform_blocks, "uniform blocks", self.uniform_blocks),
            (used.storage_blocks, "storage blocks", self.storage_blocks),
            (used.atomic_buffers, "atomic buffers", self.atomic_buffers),
            (components + block_words, "uniform components with its blocks", self.combined_uniform_components),
            (linked.info.usage.shared_bytes.known().unwrap_or(0).into(), "bytes of shared memory", self.shared_bytes),
        ]
        .into_iter()
        .try_for_each(|(used, what, limit)| within(&subject, used, what, limit))?;
        Ok(used)
    }
}

pub(super) fn within(subject: &str, used: u64, what: &str, limit: u32) -> Linked {
    if used > limit.into() {
        refuse!(ResourceLimit, subject, "needs {used} {what}, and the limit is {limit}");
    }
    Ok(())
}
