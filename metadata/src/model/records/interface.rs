use super::*;

record! {
    /// One leaf of a program input or output, unrolled like a [`Uniform`].
    Variable {
        /// The name, without a trailing `[0]`.
        name: Name,
        /// The element type, never an array or a struct.
        #[serde(rename = "type")]
        ty: Type,
        /// The stages that use it.
        stages: StageSet,
        /// The location that GL reports.
        location: Option<u32>,
        /// The dual-source blend index, for a fragment output that has a location.
        index: Option<u32>,
        /// The array length, or 0 if it is not an array.
        array_elements: u32,
        /// Component, interpolation and the like.
        qualifiers: VaryingQualifiers,
        /// Whether the shader gave the location.
        explicit_location: Fact<bool>,
        /// Whether it is a system value, which no earlier stage writes.
        system_value: bool,
        /// The interface block that it is in, where the front end saw one.
        block: Option<Arc<Struct>>,
        /// The outermost struct that it is in, where the front end saw one.
        outermost_struct: Option<Arc<Struct>>,
    }
}

record! {
    /// What transform feedback captures.
    Xfb {
        /// The last of the vertex, tessellation evaluation and geometry stages.
        stage: Stage,
        /// The buffer mode that the application set.
        api_mode: XfbMode,
        /// The names that the application set. Qualifiers in the shader override them.
        api_varyings: Vec<String>,
        /// Each buffer's `xfb_stride` in bytes, or 0 where there is none.
        declared_strides: Fact<[u32; 4]>,
        /// The varyings, with `gl_SkipComponents*` and `gl_NextBuffer` where they were asked for.
        varyings: Vec<XfbVarying>,
        /// The active buffers, by ascending binding.
        buffers: Vec<XfbBuffer>,
        /// The copies that the hardware makes for each vertex.
        outputs: Vec<XfbOutput>,
    }
}

record! {
    /// A captured varying, or a marker.
    XfbVarying {
        /// The name as GL reports it.
        name: Name,
        /// The element type; void for a marker.
        #[serde(rename = "type")]
        ty: Type,
        /// Elements captured, 1 if it is no array; components skipped; 0 for `gl_NextBuffer`.
        size: u32,
        /// What GL reports as its buffer index, which counts buffers in use and is not a binding point.
        buffer: Option<u32>,
        /// Its offset in bytes.
        offset: Option<u32>,
    }
}

record! {
    /// An active transform feedback buffer.
    XfbBuffer {
        /// The binding point, 0 to 3.
        binding: u32,
        /// How many varyings it holds.
        varying_count: u32,
        /// The stride in 32-bit words.
        stride_dwords: u32,
        /// The vertex stream that fills it.
        stream: Fact<u32>,
    }
}

record! {
    /// A copy of up to four components from one output slot to a buffer.
    XfbOutput {
        /// Where the components come from.
        source: Fact<XfbSource>,
        /// The binding point of the buffer.
        buffer: u32,
        /// Where they go, in 32-bit words.
        offset_dwords: u32,
        /// How many 32-bit components there are, 1 to 4.
        components: u8,
        /// The vertex stream.
        stream: Fact<u32>,
    }
}

record! {
    /// A place among a stage's outputs.
    #[derive(Copy)]
    XfbSource {
        /// The built-in variable, if it is one.
        built_in: Option<BuiltIn>,
        /// The location; in a built-in array, the slot within it.
        slot: u32,
        /// The first component, 0 to 3.
        component: u8,
    }
}
