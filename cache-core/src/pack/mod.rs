//! Packs: a selection of entries in one read-only file, with the store's own slots and records.

mod header;
mod import;
mod read;
mod shelf;
mod write;

pub use import::Imported;
pub use read::Pack;

pub(crate) use shelf::Shelf;
