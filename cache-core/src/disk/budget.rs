//! How the cap is shared out.

use crate::format::table::BUCKET_BYTES;

/// For the top folder and its tag, and for last blocks that are partly filled.
const SLACK: u64 = 16 << 10;

pub(super) const MAX_CHUNK_BYTES: u64 = 512 << 10;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub cap: u64,
    /// Evicted entries are being compiled again. That costs a thousand times as much as decompressing
    /// them, so room then counts for more than speed.
    pub is_too_small: bool,
}

impl Budget {
    /// The unit of eviction. Upkeep needs as much again as scratch space, which is how disk use
    /// stays within 5% of the cap.
    pub fn segment(self) -> u64 {
        (self.cap / 32).min(32 << 20)
    }

    /// The hot tail is lengthened by this much at a time: a power of two.
    pub fn chunk(self) -> u64 {
        (1 << (self.segment() / 8).ilog2()).min(MAX_CHUNK_BYTES)
    }

    /// The most that is appended in one turn as the writer, where there are many records to write.
    pub fn batch(self) -> u64 {
        (self.segment() / 16).min(256 << 10)
    }

    /// No put takes disk use past this.
    pub fn put_ceiling(self) -> u64 {
        self.cap - SLACK - self.chunk()
    }

    /// Upkeep keeps disk use under this, so that puts seldom wait for it.
    pub fn high_water(self) -> u64 {
        self.put_ceiling() - self.segment() / self.thrift()
    }

    /// Upkeep copies nothing that would take disk use past this.
    pub fn scratch_ceiling(self) -> u64 {
        self.put_ceiling() + self.cap / 24
    }

    pub fn largest_record(self) -> u64 {
        self.cap / 4 * 3
    }

    /// An eighth of the cap. As the store fills, the hot tier gives up half of that before
    /// anything is evicted: the same room holds five times as much compressed.
    pub fn hot_share(self, other_bytes: u64) -> u64 {
        self.high_water().saturating_sub(other_bytes).clamp(self.cap / 16 / self.thrift(), self.cap / 8)
    }

    /// The dead bytes that make a segment of `len` bytes worth copying.
    pub fn waste(self, len: u64) -> u64 {
        len / 5 / self.thrift()
    }

    /// What each reserve is divided by.
    fn thrift(self) -> u64 {
        if self.is_too_small { 4 } else { 1 }
    }

    /// What the main tier may take, given what is not segments. Probation has the rest.
    pub fn main_share(self, overhead: u64) -> u64 {
        self.high_water().saturating_sub(self.hot_share(self.cap) + self.cap / 16 + overhead)
    }

    /// The log of uses is folded into the index when it is this long.
    pub fn uses(self) -> u64 {
        (self.cap / 256).min(256 << 10)
    }

    /// A new shard holds about 380 entries, or 95 under a small cap.
    pub fn first_buckets(self) -> u32 {
        (if self.cap < 16 << 20 { 4 << 10 } else { 16 << 10 } / BUCKET_BYTES) as u32
    }
}
