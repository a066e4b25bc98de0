use crate::Stage;

/// A driver's resource limits. The default is llvmpipe's in Mesa 26.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Each stage's limits, at `stage as usize`.
    pub stages: [StageLimits; Stage::ALL.len()],
    /// Uniform blocks, summed over the stages.
    pub combined_uniform_blocks: u32,
    /// Storage blocks, summed over the stages.
    pub combined_storage_blocks: u32,
    /// Bound images, summed over the stages.
    pub combined_images: u32,
    /// Images, storage blocks and fragment outputs together.
    pub combined_output_resources: u32,
    /// Atomic counters, summed over the stages.
    pub combined_atomic_counters: u32,
    /// Atomic buffers, summed over the stages.
    pub combined_atomic_buffers: u32,
    /// Bytes in a uniform block.
    pub uniform_block_bytes: u32,
    /// Bytes in a storage block.
    pub storage_block_bytes: u32,
    /// Uniform locations.
    pub uniform_locations: u32,
    /// Texture units.
    pub texture_units: u32,
    /// Image units.
    pub image_units: u32,
    /// Transform feedback buffers, at most 4.
    pub xfb_buffers: u32,
    /// Components of one vertex in one interleaved buffer.
    pub xfb_interleaved_components: u32,
    /// Components of one varying in separate mode.
    pub xfb_separate_components: u32,
    /// Vertex streams, at most 4.
    pub vertex_streams: u32,
    /// Vertices in a patch.
    pub patch_vertices: u32,
    /// Clip and cull distances together.
    pub clip_and_cull_distances: u32,
    /// Whether this is a compatibility profile, where a program may have no shaders.
    pub compatibility_profile: bool,
}

/// The limits of one stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StageLimits {
    /// Bound samplers.
    pub samplers: u32,
    /// Bound images.
    pub images: u32,
    /// Components in the default block.
    pub uniform_components: u32,
    /// Those, and the words of its uniform blocks.
    pub combined_uniform_components: u32,
    /// Uniform blocks.
    pub uniform_blocks: u32,
    /// Storage blocks.
    pub storage_blocks: u32,
    /// Atomic counters.
    pub atomic_counters: u32,
    /// Atomic buffers.
    pub atomic_buffers: u32,
    /// Subroutine functions.
    pub subroutines: u32,
    /// Subroutine uniform locations.
    pub subroutine_locations: u32,
    /// Bytes of `shared` variables.
    pub shared_bytes: u32,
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
