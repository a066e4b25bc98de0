//! From paths on disk to what a compiler takes.
//!
//! [`find`] groups shader files into programs, and a [`Reader`] turns each into an [`Input`] that
//! holds every text it could include. No compiler touches the disk, so a result depends on nothing
//! but what its key covers. Which of those texts count is for the compiler's preprocessor to decide.

mod find;
mod headers;
mod input;
mod locate;
mod reader;
pub(crate) mod scan;
mod shader_test;
mod text;
mod version;
mod walk;

pub use find::{FindError, Found, Grouping, Search, find, search};
pub use input::Input;
pub use reader::Reader;
pub use shader_test::ShaderTest;
pub use text::{MAX_SOURCE_BYTES, ReadError, read_text};
pub use walk::{MAX_EXPANDED_BYTES, MAX_INCLUDE_DEPTH};
#[cfg(any(feature = "driver", feature = "glslang"))]
pub(crate) use {version::Version, walk::Walk};
