//! From paths on disk to what a compiler takes.
//!
//! [`find`] groups shader files into programs, and a [`Reader`] turns each into an [`Input`] that holds the texts
//! that the compiler's [`Preprocessor`] asked for. No compiler touches the disk, so a result depends on nothing but
//! what its key covers.

mod file;
mod find;
mod headers;
mod includes;
mod input;
mod locate;
mod reader;
mod reading;
pub(crate) mod scan;
mod shader_test;
mod text;
mod version;
mod walk;

#[cfg(feature = "glslang")]
pub(crate) use file::Text;
pub use find::{FindError, Found, Grouping, Search, find, search};
pub use includes::{Answer, Ask, Request};
pub use input::{Input, MAX_INCLUDE_DEPTH};
pub use reader::Reader;
pub use reading::{Preprocessor, Reading};
pub use shader_test::ShaderTest;
pub use text::{MAX_SOURCE_BYTES, ReadError, read_text};
pub use walk::MAX_EXPANDED_BYTES;
#[cfg(any(feature = "driver", feature = "glslang"))]
pub(crate) use {version::Version, walk::Walk};
