use super::*;

record! {
    /// One leaf of a uniform or a block. Structs and arrays of aggregates are unrolled (`s[1].b`); the
    /// innermost array of a basic type stays one record.
    Uniform {
        /// The name, without a trailing `[0]`.
        name: Name,
        /// The element type, never an array or a struct.
        #[serde(rename = "type")]
        ty: Type,
        /// The stages that use it.
        stages: StageSet,
        /// Its first location, in the program's remap table or in its stage's subroutine table.
        location: Option<u32>,
        /// Its first value slot, unless it is built in, in a block, or for Vulkan.
        value_slot: Option<u32>,
        /// The array length, or 0 if it is not an array or is unsized.
        array_elements: u32,
        /// Its place in each stage's sampler, image, subroutine or atomic buffer table.
        opaque: ShortList<OpaqueIndex>,
        /// For a sampler or image, whether it is bindless. While that is unknown it has no opaque index.
        bindless: Fact<bool>,
        /// The block that holds it; for a block array, the first element.
        block: Option<BlockId>,
        /// Its byte offset in its block or atomic buffer.
        offset: Option<u32>,
        /// Bytes between elements: 0 in a buffer when it is no array.
        array_stride: Option<u32>,
        /// Bytes between columns or rows: 0 in a buffer when it is no matrix.
        matrix_stride: Option<u32>,
        /// The `layout(binding)` of a sampler, image or atomic counter. Elements take the units that follow.
        binding: Option<u32>,
        /// The words in its value slots at link time, without the zeros at the end.
        default_value: Vec<u32>,
        /// Whether a matrix in a block is stored by rows.
        row_major: bool,
        /// Whether it is an unsized array.
        unsized_array: bool,
        /// Whether the compiler made it. Subroutine uniforms are hidden too.
        hidden: bool,
        /// The buffer of an atomic counter.
        atomic_buffer: Option<Id<AtomicBuffer>>,
        /// For a storage block's member: the length of the top-level array of aggregates that it is in,
        /// 0 if that is unsized, or 1 if there is none.
        top_level_array_size: u32,
        /// The stride of that array, or 0.
        top_level_array_stride: u32,
        /// The memory qualifiers of an image or of a storage block's member.
        memory: Fact<MemorySet>,
        /// The format qualifier of an image.
        format: Fact<Option<ImageFormat>>,
    }
}

record! {
    /// Where an opaque uniform starts in one stage's table.
    #[derive(Copy)]
    OpaqueIndex {
        /// The stage.
        stage: Stage,
        /// The first index. For an atomic counter, the position of its buffer among those the stage uses.
        index: u32,
    }
}

one_of! {
    /// A block, in whichever list holds it.
    #[derive(Copy)]
    BlockId {
        /// In [`Program::uniform_blocks`].
        Uniform(Id<Block>) = "uniform",
        /// In [`Program::storage_blocks`].
        Storage(Id<Block>) = "storage",
        /// In [`Program::push_constants`].
        PushConstant(Id<Block>) = "push_constant",
        /// In [`Program::shader_records`].
        ShaderRecord(Id<Block>) = "shader_record",
    }
}

record! {
    /// Consecutive locations of a remap table.
    #[derive(Copy)]
    LocationRange {
        /// The first location.
        first: u32,
        /// How many there are: one for each element of the uniform.
        count: u32,
        /// The uniform, or `None` for explicit locations whose uniform is inactive: GL ignores writes there.
        uniform: Option<Id<Uniform>>,
    }
}

record! {
    /// A uniform, storage, push constant or shader record block.
    Block {
        /// The block name, with its subscript in a GL block array: `Lights[1]`.
        name: Name,
        /// The binding point.
        binding: u32,
        /// The least size of its buffer in bytes, counting one element of an unsized array.
        size: u32,
        /// The stages that use it.
        stages: StageSet,
        /// Its members. The elements of a block array share them.
        members: Vec<Id<Uniform>>,
        /// Whether shaders may write it.
        writable: Fact<bool>,
        /// Its body as declared. The elements of a block array after the first leave it unknown.
        declaration: Fact<Arc<Struct>>,
    }
}

record! {
    /// The buffer behind the atomic counters of one binding.
    AtomicBuffer {
        /// The binding point.
        binding: u32,
        /// Its least size in bytes.
        size: u32,
        /// The stages that use it.
        stages: StageSet,
        /// Its counters.
        counters: Vec<Id<Uniform>>,
    }
}
