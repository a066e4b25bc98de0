//! A hash table of slots in a file: buckets of eight, and two possible buckets for each tag.
//!
//! A slot never moves within a table, so readers need no lock and removal needs no tombstone.

use super::slot::{Slot, Tag};
use super::split_words;
use crate::os::{File, Map};
use smallvec::SmallVec;
use std::io;
use std::ops::ControlFlow;

const BUCKET_SLOTS: usize = 8;
pub(crate) const BUCKET_BYTES: u64 = (BUCKET_SLOTS * Slot::BYTES) as u64;
const SCAN_BUCKETS: u32 = 256;

type Bucket = [[u64; 4]; BUCKET_SLOTS];

pub(crate) struct Table<'a> {
    pub file: &'a File,
    /// A map of the whole table, whose file is known to be long enough.
    pub map: Option<&'a Map>,
    pub start: u64,
    pub buckets: u32,
    /// The shard whose tags it holds.
    pub shard: usize,
}

/// A slot that is not empty.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Occupied {
    /// The slot's offset in the file.
    pub offset: u64,
    /// `None` if it is damaged or being written.
    pub slot: Option<Slot>,
}

pub(crate) type Matches = SmallVec<[Occupied; 1]>;

impl Table<'_> {
    fn offset(&self, bucket: u32, index: usize) -> u64 {
        self.start + u64::from(bucket) * BUCKET_BYTES + (index * Slot::BYTES) as u64
    }

    fn read_bucket(&self, bucket: u32) -> io::Result<Bucket> {
        let first = bucket as usize * BUCKET_SLOTS;
        if let Some(map) = self.map {
            return Ok(std::array::from_fn(|index| mapped_slot(map, first + index)));
        }
        let bytes = self.file.read_at(self.offset(bucket, 0), BUCKET_BYTES as usize)?;
        let slot = |index: usize| Some(split_words(bytes.get(index * Slot::BYTES..)?)?.0);
        Ok(std::array::from_fn(|index| slot(index).unwrap_or_default()))
    }

    /// A slot outside its own shard and buckets can be found by nobody, so it counts as damaged.
    #[inline]
    fn check(&self, bucket: u32, words: [u64; 4]) -> Option<Slot> {
        let [first, second] = Tag(words[0]).homes(self.buckets);
        Slot::from_words(words)
            .filter(|slot| (slot.tag.shard() == self.shard) & ((first == bucket) | (second == bucket)))
    }

    fn homes(&self, tag: Tag) -> impl Iterator<Item = u32> + use<> {
        let [first, second] = tag.homes(self.buckets);
        let distinct = if self.buckets == 0 { 0 } else { 1 + usize::from(first != second) };
        [first, second].into_iter().take(distinct)
    }

    /// Safe to call before the file's length has been checked.
    pub fn prefetch(&self, tag: Tag) {
        for start in tag.homes(self.buckets).map(|bucket| bucket as usize * BUCKET_BYTES as usize) {
            self.map.inspect(|map| map.prefetch(start..start + BUCKET_BYTES as usize));
        }
    }

    /// The slots that carry `tag`: as a rule one or none.
    #[inline]
    pub fn matches(&self, tag: Tag) -> io::Result<Matches> {
        let mut found = Matches::new();
        for bucket in self.homes(tag) {
            let mut add = |index, words: [u64; 4]| {
                if words[0] == tag.0 {
                    found.push(Occupied { offset: self.offset(bucket, index), slot: Slot::from_words(words) });
                }
            };
            let first = bucket as usize * BUCKET_SLOTS;
            match self.map {
                Some(map) => (0..BUCKET_SLOTS)
                    .filter(|index| map.word((first + index) * 4) == tag.0)
                    .for_each(|index| add(index, mapped_slot(map, first + index))),
                None => self.read_bucket(bucket)?.into_iter().enumerate().for_each(|(index, words)| add(index, words)),
            }
        }
        Ok(found)
    }

    /// Where a new slot for `tag` belongs: over a damaged one, else in the emptier bucket.
    pub fn vacancy(&self, tag: Tag) -> io::Result<Option<u64>> {
        let (mut best, mut most_empty) = (None, 0);
        for bucket in self.homes(tag) {
            let slots = self.read_bucket(bucket)?;
            let damaged = |words: &[u64; 4]| !is_empty(words) && self.check(bucket, *words).is_none();
            if let Some(index) = slots.iter().position(damaged) {
                return Ok(Some(self.offset(bucket, index)));
            }
            let empty = slots.iter().filter(|words| is_empty(words)).count();
            if empty > most_empty {
                most_empty = empty;
                best = slots.iter().position(is_empty).map(|index| self.offset(bucket, index));
            }
        }
        Ok(best)
    }

    /// Visits every slot that is not empty. It reads rather than maps, to keep memory flat.
    pub fn scan(&self, mut visit: impl FnMut(Occupied) -> ControlFlow<()>) -> io::Result<ControlFlow<()>> {
        for first in (0..self.buckets).step_by(SCAN_BUCKETS as usize) {
            let wanted = u64::from(SCAN_BUCKETS.min(self.buckets - first)) * BUCKET_BYTES;
            let start = self.offset(first, 0);
            let bytes = self.file.read_at(start, wanted as usize)?;
            for (index, raw) in bytes.as_chunks::<{ Slot::BYTES }>().0.iter().enumerate() {
                let Some((words, _)) = split_words(raw).filter(|(words, _)| !is_empty(words)) else { continue };
                let slot = self.check(first + (index / BUCKET_SLOTS) as u32, words);
                if visit(Occupied { offset: start + (index * Slot::BYTES) as u64, slot }).is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            if (bytes.len() as u64) < wanted {
                break;
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// All the intact slots.
    pub fn slots(&self) -> io::Result<Vec<Slot>> {
        let mut slots = Vec::new();
        let _ = self.scan(|found| {
            slots.extend(found.slot);
            ControlFlow::Continue(())
        })?;
        Ok(slots)
    }
}

fn mapped_slot(map: &Map, slot: usize) -> [u64; 4] {
    std::array::from_fn(|word| map.word(slot * 4 + word))
}

#[inline]
fn is_empty(words: &[u64; 4]) -> bool {
    words[0] == 0
}

/// A size that leaves `entries` about a third of the slots free.
pub(crate) fn buckets_for(entries: usize) -> u32 {
    (entries * 3 / 2).div_ceil(BUCKET_SLOTS) as u32
}

/// The bytes of a table that holds `slots`, with `buckets` buckets or a few more.
///
/// Slots that share a tag by the dozen cannot be placed at any size, and are left out.
pub(crate) fn build(slots: &[Slot], mut buckets: u32) -> Vec<u8> {
    loop {
        let mut table = vec![0; buckets as usize * BUCKET_BYTES as usize];
        let mut filled = vec![0u8; buckets as usize];
        let mut left_out = false;
        for slot in slots {
            let homes = slot.tag.homes(buckets).map(|home| home as usize);
            let home = homes[usize::from(filled[homes[1]] < filled[homes[0]])];
            if usize::from(filled[home]) == BUCKET_SLOTS {
                left_out = true;
                continue;
            }
            table.as_chunks_mut().0[home * BUCKET_SLOTS + usize::from(filled[home])] = slot.to_bytes();
            filled[home] += 1;
        }
        if !left_out || buckets as usize > slots.len() {
            return table;
        }
        buckets += buckets / 8 + 1;
    }
}

/// Empties the slots of a built table that were never given a record.
pub(crate) fn clear_placeholders(table: &mut [u8]) {
    for raw in table.as_chunks_mut::<{ Slot::BYTES }>().0 {
        if split_words(raw).and_then(|(words, _)| Slot::from_words(words)).is_none() {
            raw.fill(0);
        }
    }
}
