//! What is worth remembering of a shard: which tags it cannot have, and which slots are empty.

use super::layout::{BUCKET_BYTES, BUCKETS, SHARD_BYTES, in_bucket, offset};
use crate::format::tag::Tag;
use crate::format::word;
use crate::vfs::File;
use rustc_hash::FxHashMap;

/// About a megabyte.
const MAX_OUTLINES: usize = 7168;

#[derive(Default)]
pub(super) struct Outline {
    /// A bit for each tag. About one absent tag in twenty finds its bit set.
    filter: [u64; 16],
    /// A bit for each slot of each bucket.
    empty: [u8; BUCKETS],
}

impl Outline {
    fn of(shard: &[u8]) -> Outline {
        let mut outline = Outline::default();
        for bucket in 0..BUCKETS {
            for (slot, at) in in_bucket(bucket).enumerate() {
                let tag = word(&shard[at..]);
                outline.note(Tag(tag));
                outline.empty[bucket] |= u8::from(tag == 0) << slot;
            }
        }
        outline
    }

    /// By bits that neither name the key's space nor choose its shard.
    fn filter_bit(tag: Tag) -> (usize, u64) {
        ((tag.0 >> 22) as usize % 16, 1 << ((tag.0 >> 16) % 64))
    }

    fn note(&mut self, tag: Tag) {
        let (index, bit) = Outline::filter_bit(tag);
        self.filter[index] |= bit;
    }

    pub fn rules_out(&self, tag: Tag) -> bool {
        let (index, bit) = Outline::filter_bit(tag);
        self.filter[index] & bit == 0
    }

    pub fn first_empty(&self, bucket: usize) -> Option<usize> {
        in_bucket(bucket).nth(self.empty[bucket].trailing_zeros() as usize)
    }

    /// `tag` has taken the [first empty](Outline::first_empty) slot of the bucket in which `at` lies.
    pub fn fill(&mut self, at: usize, tag: Tag) {
        let empty = &mut self.empty[at / BUCKET_BYTES];
        *empty &= empty.wrapping_sub(1);
        self.note(tag);
    }
}

/// By the shard's number. Their owner drops them when another may have written.
#[derive(Default)]
pub(super) struct Outlines(FxHashMap<u32, Outline>);

impl Outlines {
    #[inline]
    pub fn get(&mut self, shard: u32) -> Option<&mut Outline> {
        self.0.get_mut(&shard)
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= MAX_OUTLINES
    }

    /// `None` if the shard cannot be read. If there is no room for it, the others are forgotten.
    #[inline]
    pub fn get_or_read(&mut self, file: &dyn File, shard: u32) -> Option<&mut Outline> {
        if !self.0.contains_key(&shard) {
            if self.is_full() {
                self.0.clear();
            }
            self.0.try_reserve(1).ok()?;
            let bytes = file.read_vec(offset(shard, 0), SHARD_BYTES).ok()?;
            self.0.insert(shard, (bytes.len() == SHARD_BYTES).then(|| Outline::of(&bytes))?);
        }
        self.get(shard)
    }

    pub fn forget(&mut self, shard: u32) {
        self.0.remove(&shard);
    }
}
