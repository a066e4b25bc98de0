//! The operator's jobs: seeing what a store holds, pruning it, checking it, and exchanging packs.

mod export;
mod import;
mod look;
mod purge;
mod shrink;
mod summary;

pub use import::Imported;
pub use purge::Purged;
pub use summary::{Band, Group, Summary};

pub(crate) use export::{export, pack_entries};
pub(crate) use import::import;
pub(crate) use look::{list, read, verify};
pub(crate) use purge::purge;
pub(crate) use shrink::{compact, set_limit};
pub(crate) use summary::summary;
