use super::*;

record! {
    /// A binding in a Vulkan descriptor set.
    Descriptor {
        /// The variable's name, or the block's.
        name: Name,
        /// The descriptor set.
        set: u32,
        /// The binding within the set.
        binding: u32,
        /// The descriptor type.
        kind: DescriptorKind,
        /// How many descriptors there are, or 0 for a runtime array.
        count: u32,
        /// The stages that use it; none if it is only declared.
        stages: StageSet,
        /// The uniform that describes a sampler, image or acceleration structure.
        uniform: Option<Id<Uniform>>,
        /// The block that describes a buffer.
        block: Option<BlockId>,
        /// The `input_attachment_index` of an input attachment.
        input_attachment_index: Option<u32>,
    }
}

record! {
    /// A constant that a pipeline can set.
    SpecializationConstant {
        /// Its name, which may be empty.
        name: Name,
        /// Its `constant_id`.
        id: u32,
        /// Its scalar type.
        #[serde(rename = "type")]
        base: Base,
        /// The bits of its default value.
        default_bits: u64,
    }
}
