//! The closed vocabularies of the model, and sets of them.

choice! {
    /// A shader stage. Its word is its usual file extension; the first eight have Mesa's numbers.
    Stage {
        Vertex = "vert",
        TessControl = "tesc",
        TessEvaluation = "tese",
        Geometry = "geom",
        Fragment = "frag",
        Compute = "comp",
        Task = "task",
        Mesh = "mesh",
        RayGeneration = "rgen",
        Intersection = "rint",
        AnyHit = "rahit",
        ClosestHit = "rchit",
        Miss = "rmiss",
        Callable = "rcall",
    }
}

set! {
    /// A set of stages.
    StageSet(u16) of Stage
}

choice! {
    /// The kind of GLSL.
    Dialect {
        Desktop = "desktop",
        Es = "es",
        Vulkan = "vulkan",
    }
}

choice! {
    /// The scalar that a numeric type is made of, or that a sampler returns.
    Base {
        Float = "float",
        Int = "int",
        Uint = "uint",
        Bool = "bool",
        Double = "double",
        Int64 = "int64_t",
        Uint64 = "uint64_t",
        Float16 = "float16_t",
        Int16 = "int16_t",
        Uint16 = "uint16_t",
        Int8 = "int8_t",
        Uint8 = "uint8_t",
        BFloat16 = "bfloat16_t",
        FloatE4m3 = "floate4m3_t",
        FloatE5m2 = "floate5m2_t",
    }
}

choice! {
    /// The shape of a texture or image.
    Dimension {
        D2 = "2D",
        D1 = "1D",
        D3 = "3D",
        Cube = "Cube",
        Rect = "2DRect",
        Buffer = "Buffer",
        External = "ExternalOES",
        Multisample = "2DMS",
        Subpass = "SubpassInput",
        SubpassMultisample = "SubpassInputMS",
    }
}

choice! {
    /// The rules that laid out a block's members.
    Packing {
        Std140 = "std140",
        Shared = "shared",
        Packed = "packed",
        Std430 = "std430",
        Scalar = "scalar",
    }
}

choice! {
    /// How a varying is interpolated.
    Interpolation {
        Smooth = "smooth",
        Flat = "flat",
        NoPerspective = "noperspective",
        PerVertex = "pervertexEXT",
    }
}

choice! {
    /// A precision qualifier.
    Precision {
        High = "highp",
        Medium = "mediump",
        Low = "lowp",
    }
}

choice! {
    /// A matrix's order in memory.
    MatrixLayout {
        ColumnMajor = "column_major",
        RowMajor = "row_major",
    }
}

choice! {
    /// A memory qualifier of an image, a storage block or one of its members.
    Memory {
        ReadOnly = "readonly",
        WriteOnly = "writeonly",
        Coherent = "coherent",
        Volatile = "volatile",
        Restrict = "restrict",
    }
}

set! {
    /// A set of memory qualifiers. The empty set is plain read-write access.
    MemorySet(u8) of Memory
}

choice! {
    /// An image's format qualifier.
    ImageFormat {
        Rgba32f = "rgba32f",
        Rgba16f = "rgba16f",
        Rg32f = "rg32f",
        Rg16f = "rg16f",
        R11fG11fB10f = "r11f_g11f_b10f",
        R32f = "r32f",
        R16f = "r16f",
        Rgba16 = "rgba16",
        Rgb10A2 = "rgb10_a2",
        Rgba8 = "rgba8",
        Rg16 = "rg16",
        Rg8 = "rg8",
        R16 = "r16",
        R8 = "r8",
        Rgba16Snorm = "rgba16_snorm",
        Rgba8Snorm = "rgba8_snorm",
        Rg16Snorm = "rg16_snorm",
        Rg8Snorm = "rg8_snorm",
        R16Snorm = "r16_snorm",
        R8Snorm = "r8_snorm",
        Rgba32i = "rgba32i",
        Rgba16i = "rgba16i",
        Rgba8i = "rgba8i",
        Rg32i = "rg32i",
        Rg16i = "rg16i",
        Rg8i = "rg8i",
        R32i = "r32i",
        R16i = "r16i",
        R8i = "r8i",
        Rgba32ui = "rgba32ui",
        Rgba16ui = "rgba16ui",
        Rgb10A2ui = "rgb10_a2ui",
        Rgba8ui = "rgba8ui",
        Rg32ui = "rg32ui",
        Rg16ui = "rg16ui",
        Rg8ui = "rg8ui",
        R32ui = "r32ui",
        R16ui = "r16ui",
        R8ui = "r8ui",
        R64i = "r64i",
        R64ui = "r64ui",
    }
}

choice! {
    /// A primitive that a stage takes or emits.
    Primitive {
        Points = "points",
        Lines = "lines",
        LinesAdjacency = "lines_adjacency",
        Triangles = "triangles",
        TrianglesAdjacency = "triangles_adjacency",
        LineStrip = "line_strip",
        TriangleStrip = "triangle_strip",
        Quads = "quads",
        Isolines = "isolines",
    }
}

choice! {
    /// How the tessellator spaces vertices.
    Spacing {
        Equal = "equal_spacing",
        FractionalEven = "fractional_even_spacing",
        FractionalOdd = "fractional_odd_spacing",
    }
}

choice! {
    /// The order of a tessellated triangle's vertices.
    Winding {
        Ccw = "ccw",
        Cw = "cw",
    }
}

choice! {
    /// What a fragment shader promises about `gl_FragDepth`.
    DepthLayout {
        Any = "depth_any",
        Greater = "depth_greater",
        Less = "depth_less",
        Unchanged = "depth_unchanged",
    }
}

choice! {
    /// A fragment shader interlock mode.
    Interlock {
        PixelOrdered = "pixel_interlock_ordered",
        PixelUnordered = "pixel_interlock_unordered",
        SampleOrdered = "sample_interlock_ordered",
        SampleUnordered = "sample_interlock_unordered",
    }
}

set! {
    /// A set of interlock modes.
    InterlockSet(u8) of Interlock
}

choice! {
    /// An advanced blend equation: what follows `blend_support_` in its qualifier.
    Blend {
        Multiply = "multiply",
        Screen = "screen",
        Overlay = "overlay",
        Darken = "darken",
        Lighten = "lighten",
        ColorDodge = "colordodge",
        ColorBurn = "colorburn",
        HardLight = "hardlight",
        SoftLight = "softlight",
        Difference = "difference",
        Exclusion = "exclusion",
        HslHue = "hsl_hue",
        HslSaturation = "hsl_saturation",
        HslColor = "hsl_color",
        HslLuminosity = "hsl_luminosity",
    }
}

set! {
    /// A set of advanced blend equations.
    BlendSet(u16) of Blend
}

choice! {
    /// Which invocations of a workgroup share derivatives.
    DerivativeGroup {
        Quads = "quads",
        Linear = "linear",
    }
}

choice! {
    /// How the API's transform feedback varyings fill buffers.
    XfbMode {
        Interleaved = "interleaved",
        Separate = "separate",
    }
}

choice! {
    /// A Vulkan descriptor type.
    DescriptorKind {
        Sampler = "sampler",
        CombinedImageSampler = "combined_image_sampler",
        SampledImage = "sampled_image",
        StorageImage = "storage_image",
        UniformTexelBuffer = "uniform_texel_buffer",
        StorageTexelBuffer = "storage_texel_buffer",
        UniformBuffer = "uniform_buffer",
        StorageBuffer = "storage_buffer",
        InputAttachment = "input_attachment",
        AccelerationStructure = "acceleration_structure",
    }
}

choice! {
    /// A built-in input, output or system value. One that is not listed is in no mask, but is still a variable.
    BuiltIn {
        Position = "gl_Position",
        PointSize = "gl_PointSize",
        ClipDistance = "gl_ClipDistance",
        CullDistance = "gl_CullDistance",
        ClipVertex = "gl_ClipVertex",
        Layer = "gl_Layer",
        ViewportIndex = "gl_ViewportIndex",
        ViewportMask = "gl_ViewportMask",
        PrimitiveId = "gl_PrimitiveID",
        PrimitiveIdIn = "gl_PrimitiveIDIn",
        TessLevelOuter = "gl_TessLevelOuter",
        TessLevelInner = "gl_TessLevelInner",
        BoundingBox = "gl_BoundingBox",
        FragCoord = "gl_FragCoord",
        FrontFacing = "gl_FrontFacing",
        PointCoord = "gl_PointCoord",
        FragColor = "gl_FragColor",
        FragData = "gl_FragData",
        FragDepth = "gl_FragDepth",
        FragStencilRef = "gl_FragStencilRefARB",
        SampleMask = "gl_SampleMask",
        SampleMaskIn = "gl_SampleMaskIn",
        SampleId = "gl_SampleID",
        SamplePosition = "gl_SamplePosition",
        HelperInvocation = "gl_HelperInvocation",
        LastFragData = "gl_LastFragData",
        VertexId = "gl_VertexID",
        InstanceId = "gl_InstanceID",
        VertexIndex = "gl_VertexIndex",
        InstanceIndex = "gl_InstanceIndex",
        BaseVertex = "gl_BaseVertex",
        BaseInstance = "gl_BaseInstance",
        DrawId = "gl_DrawID",
        InvocationId = "gl_InvocationID",
        PatchVerticesIn = "gl_PatchVerticesIn",
        TessCoord = "gl_TessCoord",
        NumWorkGroups = "gl_NumWorkGroups",
        WorkGroupId = "gl_WorkGroupID",
        LocalInvocationId = "gl_LocalInvocationID",
        GlobalInvocationId = "gl_GlobalInvocationID",
        LocalInvocationIndex = "gl_LocalInvocationIndex",
        LocalGroupSize = "gl_LocalGroupSizeARB",
        Vertex = "gl_Vertex",
        Normal = "gl_Normal",
        Color = "gl_Color",
        SecondaryColor = "gl_SecondaryColor",
        FogCoord = "gl_FogCoord",
        MultiTexCoord0 = "gl_MultiTexCoord0",
        MultiTexCoord1 = "gl_MultiTexCoord1",
        MultiTexCoord2 = "gl_MultiTexCoord2",
        MultiTexCoord3 = "gl_MultiTexCoord3",
        MultiTexCoord4 = "gl_MultiTexCoord4",
        MultiTexCoord5 = "gl_MultiTexCoord5",
        MultiTexCoord6 = "gl_MultiTexCoord6",
        MultiTexCoord7 = "gl_MultiTexCoord7",
        FrontColor = "gl_FrontColor",
        BackColor = "gl_BackColor",
        FrontSecondaryColor = "gl_FrontSecondaryColor",
        BackSecondaryColor = "gl_BackSecondaryColor",
        TexCoord = "gl_TexCoord",
        FogFragCoord = "gl_FogFragCoord",
        ViewIndex = "gl_ViewIndex",
        DeviceIndex = "gl_DeviceIndex",
        NumSubgroups = "gl_NumSubgroups",
        SubgroupId = "gl_SubgroupID",
        SubgroupSize = "gl_SubgroupSize",
        SubgroupInvocationId = "gl_SubgroupInvocationID",
        SubgroupEqMask = "gl_SubgroupEqMask",
        SubgroupGeMask = "gl_SubgroupGeMask",
        SubgroupGtMask = "gl_SubgroupGtMask",
        SubgroupLeMask = "gl_SubgroupLeMask",
        SubgroupLtMask = "gl_SubgroupLtMask",
        BaryCoord = "gl_BaryCoordEXT",
        BaryCoordNoPersp = "gl_BaryCoordNoPerspEXT",
        ShadingRate = "gl_ShadingRateEXT",
        PrimitiveShadingRate = "gl_PrimitiveShadingRateEXT",
        FragSize = "gl_FragSizeEXT",
        FragInvocationCount = "gl_FragInvocationCountEXT",
        FragFullyCovered = "gl_FragFullyCoveredNV",
        PrimitivePointIndices = "gl_PrimitivePointIndicesEXT",
        PrimitiveLineIndices = "gl_PrimitiveLineIndicesEXT",
        PrimitiveTriangleIndices = "gl_PrimitiveTriangleIndicesEXT",
        CullPrimitive = "gl_CullPrimitiveEXT",
        LaunchId = "gl_LaunchIDEXT",
        LaunchSize = "gl_LaunchSizeEXT",
        InstanceCustomIndex = "gl_InstanceCustomIndexEXT",
        GeometryIndex = "gl_GeometryIndexEXT",
        WorldRayOrigin = "gl_WorldRayOriginEXT",
        WorldRayDirection = "gl_WorldRayDirectionEXT",
        ObjectRayOrigin = "gl_ObjectRayOriginEXT",
        ObjectRayDirection = "gl_ObjectRayDirectionEXT",
        RayTmin = "gl_RayTminEXT",
        RayTmax = "gl_RayTmaxEXT",
        IncomingRayFlags = "gl_IncomingRayFlagsEXT",
        HitKind = "gl_HitKindEXT",
        ObjectToWorld = "gl_ObjectToWorldEXT",
        WorldToObject = "gl_WorldToObjectEXT",
        CullMask = "gl_CullMaskEXT",
        HitTriangleVertexPositions = "gl_HitTriangleVertexPositionsEXT",
    }
}

set! {
    /// A set of built-in variables.
    BuiltInSet(u128) of BuiltIn
}
