//! The index and labels of format 1, which packs have, and stores had.

mod labels;
mod slot;
pub(crate) mod table;

pub(crate) use labels::{Labels, MAX_FILE_BYTES as MAX_LABELS_BYTES};
pub(crate) use slot::{SHARDS, Slot, shard_of};
