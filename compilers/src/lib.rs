//! GLSL compilers behind the shadercache program cache.

#[cfg(feature = "driver")]
pub mod driver;
#[cfg(feature = "glslang")]
pub mod glslang;
pub mod source;
