use super::*;

by_hand! {
    /// A GLSL type. Cloning is cheap, and an encoded program holds each distinct struct once.
    ///
    /// It prints as GLSL spells it. Its JSON is that spelling for a basic type, else an object.
    Type {
        /// No type.
        #[default]
        Void,
        /// A scalar, vector or matrix.
        Numeric(Numeric),
        /// A texture with its sampler: `sampler2D`.
        Sampler(Target),
        /// A texture without a sampler, or a subpass input: `texture2D`.
        Texture(Target),
        /// A storage image: `image2D`.
        Image(Target),
        /// A sampler without a texture: `sampler`.
        SamplerState,
        /// `atomic_uint`.
        AtomicCounter,
        /// `accelerationStructureEXT`.
        AccelerationStructure,
        /// A subroutine type, whose name is empty if unknown.
        Subroutine(Arc<Name>),
        /// An array.
        Array(Arc<Array>),
        /// A struct or an interface block.
        Struct(Arc<Struct>),
    }
}

record! {
    /// A scalar, vector or matrix.
    #[derive(Copy)]
    Numeric {
        /// The scalar.
        base: Base,
        /// Components in a vector or a column: 1 to 5, 8 or 16.
        rows: u8,
        /// 1, or 2 to 4 for a matrix.
        columns: u8,
        /// Whether a matrix in a block is stored by rows.
        row_major: bool,
        /// The matrix stride in a block, in bytes; else 0.
        stride: u32,
        /// An explicit alignment in bytes, or 0.
        alignment: u32,
    }
}

record! {
    /// What a sampler, texture or image reads.
    #[derive(Copy)]
    Target {
        /// The shape.
        dimension: Dimension,
        /// The scalar returned.
        base: Base,
        /// Whether it has layers.
        arrayed: bool,
        /// Whether it compares depth. Samplers only.
        shadow: bool,
    }
}

record! {
    /// An array type.
    Array {
        /// The type of each element.
        element: Type,
        /// The number of elements, or 0 if unsized.
        length: u32,
        /// The array stride in a block, in bytes; else 0.
        stride: u32,
    }
}

record! {
    /// A struct, or the body of an interface block.
    Struct {
        /// The struct's or the block's name, never an instance name.
        name: Name,
        /// The members, in order.
        members: Vec<Member>,
        /// Whether this is an interface block.
        block: bool,
        /// A block's layout rules; for a struct, `packed` or unknown.
        packing: Fact<Packing>,
        /// Whether a block's matrices are stored by rows unless they say otherwise.
        row_major: bool,
        /// An explicit alignment in bytes, or 0.
        alignment: u32,
    }
}

record! {
    /// A member of a struct or a block.
    Member {
        /// Its name.
        name: Name,
        /// Its type.
        #[serde(rename = "type")]
        ty: Type,
        /// Its byte offset from the start of its struct, in a buffer block.
        offset: Option<u32>,
        /// Its `location`, in an input or output block.
        location: Option<u32>,
        /// Its other qualifiers as a varying.
        varying: VaryingQualifiers,
        /// Its `xfb_*` and `stream` qualifiers.
        xfb: XfbQualifiers,
        /// Its memory qualifiers.
        memory: MemorySet,
        /// Its own matrix layout qualifier.
        matrix_layout: Option<MatrixLayout>,
        /// Its format, if it is an image.
        format: Option<ImageFormat>,
        /// Whether the compiler chose its array length.
        implicitly_sized: bool,
    }
}

record! {
    /// How an input or output, or a member of one, is passed.
    #[derive(Copy)]
    VaryingQualifiers {
        /// The first component that it takes at its location.
        component: u8,
        /// `patch`.
        patch: bool,
        /// `perprimitiveEXT`.
        per_primitive: bool,
        /// `perviewNV`.
        per_view: bool,
        /// The interpolation qualifier.
        interpolation: Fact<Interpolation>,
        /// `centroid`.
        centroid: Fact<bool>,
        /// `sample`.
        sample: Fact<bool>,
        /// The precision qualifier.
        precision: Fact<Precision>,
    }
}

record! {
    /// The transform feedback qualifiers of an output or a member. `None` means not written.
    #[derive(Copy)]
    XfbQualifiers {
        /// `xfb_buffer`.
        buffer: Option<u32>,
        /// `xfb_offset`, in bytes from the start of the vertex.
        offset: Option<u32>,
        /// `xfb_stride`, in bytes.
        stride: Option<u32>,
        /// `stream`.
        stream: Option<u32>,
    }
}
