//! From paths on disk to what a compiler takes.
//!
//! [`find`] groups shader files into programs, and a [`Reader`] turns each into an [`Input`] that
//! holds every text it could include. No compiler touches the disk, so a result depends on nothing
//! but what its key covers.

mod directives;
mod expand;
mod find;
mod headers;
mod input;
mod locate;
mod reader;
mod shader_test;
mod text;
mod version;

pub use expand::{MAX_EXPANDED_BYTES, MAX_INCLUDE_DEPTH};
pub use find::{FindError, Found, Grouping, find};
pub use input::Input;
pub use reader::Reader;
pub use shader_test::ShaderTest;
pub use text::{MAX_SOURCE_BYTES, ReadError, read_text};
#[cfg(any(feature = "driver", feature = "glslang"))]
pub(crate) use version::Version;
