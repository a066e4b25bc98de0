//! The APIs that SPIR-V is made for.

use serde::{Deserialize, Serialize};

/// An API and its version. SPIR-V for one is silently wrong for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    /// OpenGL 4.6 or `GL_ARB_gl_spirv`. The stages are linked as one program.
    OpenGl,
    /// Vulkan 1.0, with SPIR-V 1.0. In Vulkan each shader stands alone.
    Vulkan1_0,
    /// Vulkan 1.1, with SPIR-V 1.3.
    Vulkan1_1,
    /// Vulkan 1.2, with SPIR-V 1.5.
    Vulkan1_2,
    /// Vulkan 1.3, with SPIR-V 1.6.
    Vulkan1_3,
    /// Vulkan 1.4, with SPIR-V 1.6.
    Vulkan1_4,
}

impl Target {
    /// Every target.
    pub const ALL: [Self; 6] =
        [Self::OpenGl, Self::Vulkan1_0, Self::Vulkan1_1, Self::Vulkan1_2, Self::Vulkan1_3, Self::Vulkan1_4];

    /// Its name on the command line, such as `vulkan1.3`.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenGl => "opengl",
            Self::Vulkan1_0 => "vulkan1.0",
            Self::Vulkan1_1 => "vulkan1.1",
            Self::Vulkan1_2 => "vulkan1.2",
            Self::Vulkan1_3 => "vulkan1.3",
            Self::Vulkan1_4 => "vulkan1.4",
        }
    }

    /// The highest version of SPIR-V that every driver of this API takes.
    pub fn spirv(self) -> SpirvVersion {
        match self {
            Self::OpenGl | Self::Vulkan1_0 => SpirvVersion::V1_0,
            Self::Vulkan1_1 => SpirvVersion::V1_3,
            Self::Vulkan1_2 => SpirvVersion::V1_5,
            Self::Vulkan1_3 | Self::Vulkan1_4 => SpirvVersion::V1_6,
        }
    }
}

/// A version of SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum SpirvVersion {
    V1_0,
    V1_1,
    V1_2,
    V1_3,
    V1_4,
    V1_5,
    V1_6,
}

impl SpirvVersion {
    /// Every version.
    pub const ALL: [Self; 7] = [Self::V1_0, Self::V1_1, Self::V1_2, Self::V1_3, Self::V1_4, Self::V1_5, Self::V1_6];

    /// Its name on the command line, such as `1.4`.
    pub fn name(self) -> &'static str {
        ["1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6"][self as usize]
    }
}
