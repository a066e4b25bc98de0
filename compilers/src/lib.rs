//! GLSL compilers behind the shadercache program cache.

#[cfg(feature = "driver")]
pub mod driver;
