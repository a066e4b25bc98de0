//! A hash table of slots in a file: buckets of eight, and two possible buckets for each tag.

use super::slot::{Slot, shard_of};
use crate::format::tag::Tag;
use crate::format::word;
use crate::host;
use crate::vfs::File;
use smallvec::SmallVec;
use std::io;

const BUCKET_SLOTS: usize = 8;
pub(crate) const BUCKET_BYTES: usize = BUCKET_SLOTS * Slot::BYTES;
const SCAN_BUCKETS: u32 = 256;

pub(crate) struct Table<'a> {
    pub file: &'a dyn File,
    pub start: u64,
    pub buckets: u32,
    /// The shard whose tags it holds.
    pub shard: usize,
}

/// Offsets in the file, each with its slot; or with `None`, if that is damaged.
pub(crate) type Matches = SmallVec<[(u64, Option<Slot>); 1]>;

fn homes(tag: Tag, buckets: u32) -> [u32; 2] {
    [tag.0 >> 32, tag.0 >> 8].map(|bits| ((u64::from(bits as u32) * u64::from(buckets)) >> 32) as u32)
}

impl Table<'_> {
    fn offset(&self, bucket: u32) -> u64 {
        self.start + u64::from(bucket) * BUCKET_BYTES as u64
    }

    /// The slots that carry `tag`: as a rule one or none.
    pub fn matches(&self, tag: Tag) -> io::Result<Matches> {
        let ([first, second], mut found) = (homes(tag, self.buckets), Matches::new());
        let distinct = if self.buckets == 0 { 0 } else { 1 + usize::from(first != second) };
        for start in [first, second].map(|bucket| self.offset(bucket)).into_iter().take(distinct) {
            let mut bucket = [0; BUCKET_BYTES];
            self.file.read(start, &mut bucket)?;
            let slots = (start..).step_by(Slot::BYTES).zip(bucket.chunks_exact(Slot::BYTES));
            found.extend(slots.filter(|(_, raw)| word(raw) == tag.0).map(|(offset, raw)| (offset, Slot::parse(raw))));
        }
        Ok(found)
    }

    /// The intact slots, and how many are damaged. One outside its own shard and buckets can be
    /// found by nobody, so it counts as damaged.
    pub fn slots(&self) -> io::Result<(Vec<Slot>, u64)> {
        let (mut slots, mut damaged) = (Vec::new(), 0);
        for first in (0..self.buckets).step_by(SCAN_BUCKETS as usize) {
            let wanted = SCAN_BUCKETS.min(self.buckets - first) as usize * BUCKET_BYTES;
            let bytes = self.file.read_vec(self.offset(first), wanted)?;
            for (index, raw) in bytes.chunks_exact(Slot::BYTES).enumerate().filter(|(_, raw)| word(raw) != 0) {
                let bucket = first + (index / BUCKET_SLOTS) as u32;
                let is_home = |tag| shard_of(tag) == self.shard && homes(tag, self.buckets).contains(&bucket);
                match Slot::parse(raw).filter(|slot| is_home(slot.tag)) {
                    Some(slot) => host::push(&mut slots, slot)?,
                    None => damaged += 1,
                }
            }
            if bytes.len() < wanted {
                break;
            }
        }
        Ok((slots, damaged))
    }
}

/// A size that leaves `entries` about a third of the slots free.
pub(crate) fn buckets_for(entries: usize) -> u32 {
    (entries * 3 / 2).div_ceil(BUCKET_SLOTS) as u32
}

/// The bytes of a table that holds `slots`, with `buckets` buckets or a few more. A slot of no
/// length keeps its place, and is left empty.
///
/// Slots that share a tag by the dozen cannot be placed at any size, and are left out.
pub(crate) fn build(slots: &[Slot], mut buckets: u32) -> Vec<u8> {
    loop {
        let mut table = vec![0; buckets as usize * BUCKET_BYTES];
        let mut filled = vec![0; buckets as usize];
        let mut left_out = false;
        for slot in slots {
            let homes = homes(slot.tag, buckets).map(|home| home as usize);
            let home = homes[usize::from(filled[homes[1]] < filled[homes[0]])];
            if filled[home] == BUCKET_SLOTS {
                left_out = true;
                continue;
            }
            if slot.len > 0 {
                table[home * BUCKET_BYTES + filled[home] * Slot::BYTES..][..Slot::BYTES]
                    .copy_from_slice(&slot.to_bytes());
            }
            filled[home] += 1;
        }
        if !left_out || buckets as usize > slots.len() {
            return table;
        }
        buckets += buckets / 8 + 1;
    }
}
