//! Where things lie in a table.
//!
//! A shard is 16 buckets, and a bucket is 7 slots and a flag. A tag's slot lies in its home bucket
//! or, with that bucket's flag set, anywhere in the shard.

use crate::format::slot::Slot;
use crate::format::tag::Tag;

const BUCKET_SLOTS: usize = 7;
pub(super) const BUCKET_BYTES: usize = 256;
pub(super) const FLAG_OFFSET: usize = BUCKET_SLOTS * Slot::BYTES;
pub(super) const BUCKETS: usize = 16;
pub(crate) const SHARD_BYTES: usize = BUCKETS * BUCKET_BYTES;
pub(crate) const SHARD_SLOTS: usize = BUCKETS * BUCKET_SLOTS;
pub(super) const MAX_SHARDS: u32 = 1 << 20;

/// Tables are ordered by their names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TableName {
    pub generation: u64,
    pub shards: u32,
}

impl TableName {
    pub fn parse(name: &str) -> Option<TableName> {
        let number = |digits: &str| digits.parse::<u32>().ok().filter(|_| !digits.starts_with(['0', '+']));
        let (generation, shards) = name.split_once('-')?;
        Some(TableName { generation: number(generation)?.into(), shards: number(shards).filter(|n| *n <= MAX_SHARDS)? })
    }

    pub fn text(self) -> String {
        format!("{}-{}", self.generation, self.shards)
    }

    /// A tag's shard, and its home bucket there.
    #[inline]
    pub fn home(self, tag: Tag) -> (u32, usize) {
        let bucket = ((tag.0 >> 32) * u64::from(self.shards) * BUCKETS as u64) >> 32;
        ((bucket / BUCKETS as u64) as u32, bucket as usize % BUCKETS)
    }

    /// Where in the file a tag's home bucket starts.
    #[inline]
    pub fn bucket_offset(self, tag: Tag) -> u64 {
        let (shard, bucket) = self.home(tag);
        offset(shard, bucket * BUCKET_BYTES)
    }

    pub fn bytes(self) -> u64 {
        u64::from(self.shards) * SHARD_BYTES as u64
    }
}

pub(super) fn in_bucket(bucket: usize) -> impl Iterator<Item = usize> {
    (0..BUCKET_SLOTS).map(move |slot| bucket * BUCKET_BYTES + slot * Slot::BYTES)
}

pub(super) fn offset(shard: u32, position: usize) -> u64 {
    u64::from(shard) * SHARD_BYTES as u64 + position as u64
}
