//! How the cap is shared out.

use crate::disk::index::{SHARD_BYTES, SHARD_SLOTS};

/// For the folders and the tag, which an inventory does not count.
const UNCOUNTED_BYTES: u64 = 16 << 10;
/// Deleting a larger one takes too long for a put.
const MAX_SEGMENT_BYTES: u64 = 16 << 20;
const MAX_CHUNK_BYTES: u64 = 512 << 10;

/// The hot tier takes one part in so many of what the others leave. The rest stays free for bursts of puts.
const HOT_PARTS: u64 = 3;

/// All in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub cap: u64,
    /// The unit of eviction.
    pub segment: u64,
    /// The most that a writer reserves ahead of its puts: a power of two.
    pub chunk: u64,
    /// No put takes disk use past this.
    pub ceiling: u64,
    /// Maintenance keeps disk use under this, so that a burst of puts finds room.
    pub high_water: u64,
    /// Maintenance copies nothing that would take disk use past this.
    pub scratch_ceiling: u64,
    pub largest_record: u64,
    pub least_hot: u64,
    pub most_hot: u64,
    /// The room in which new entries can prove themselves.
    pub least_probation: u64,
    /// Maintenance is due when the log is this long.
    pub log: u64,
    /// An index of this size takes its room from ghosts before it grows.
    pub roomy_index: u64,
    /// A put forgets entries rather than take the index past this.
    pub most_index: u64,
}

impl Budget {
    pub fn new(cap: u64) -> Budget {
        let (segment, ceiling) = ((cap / 32).min(MAX_SEGMENT_BYTES), cap - UNCOUNTED_BYTES);
        Budget {
            cap,
            segment,
            chunk: (1 << (cap / 256).ilog2()).min(MAX_CHUNK_BYTES),
            ceiling,
            high_water: ceiling - 2 * segment,
            scratch_ceiling: ceiling + cap / 24,
            largest_record: cap / 4 * 3,
            least_hot: cap / 32,
            most_hot: cap / 8,
            least_probation: cap / 16,
            log: (cap / 256).min(256 << 10),
            roomy_index: cap / 32,
            most_index: cap / 2,
        }
    }

    /// As the store fills, the hot tier gives way before anything is evicted: the same room holds
    /// four times as much compressed.
    pub fn hot_share(&self, used: u64, hot_bytes: u64) -> u64 {
        (self.high_water.saturating_sub(used.saturating_sub(hot_bytes)) / HOT_PARTS)
            .clamp(self.least_hot, self.most_hot)
    }

    /// Whether there is something to compress or to evict.
    pub fn is_pressed(&self, used: u64, hot_bytes: u64) -> bool {
        used > self.high_water || hot_bytes > self.hot_share(used, hot_bytes)
    }

    /// The size of a table that so many slots would fill by half, or that a new store starts with.
    pub fn shards_for(&self, slots: u64) -> u32 {
        let least = (self.cap / 64).min(256 << 10) / SHARD_BYTES as u64;
        (2 * slots).div_ceil(SHARD_SLOTS as u64).max(least).max(1) as u32
    }

    /// What a writer may add before it looks at the folder again. Many may be doing the same.
    pub fn credit(&self, used: u64) -> u64 {
        self.ceiling.saturating_sub(used) / 64
    }

    /// Without maintenance the log stops at this length.
    pub fn longest_log(&self) -> u64 {
        (self.log * 32).min(self.cap / 16)
    }
}
