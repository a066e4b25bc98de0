//! Packs: a selection of entries in one read-only file.

mod header;
mod read;
mod set;
mod write;

pub use read::Pack;

pub(crate) use set::PackSet;
pub(crate) use write::Export;
