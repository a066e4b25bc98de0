//! A slot of format 1.

use super::labels::{AppsId, DriverId};
use crate::format::record::{Extent, TRAILER_BYTES};
use crate::format::tag::Tag;
use crate::format::{short_check, split_words, words_to_bytes};

pub(crate) const SHARDS: usize = 8;

pub(crate) fn shard_of(tag: Tag) -> usize {
    (tag.0 >> 5) as usize % SHARDS
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub tag: Tag,
    /// In a store, a segment above 32 bits of offset. In a pack, an offset.
    pub place: u64,
    /// The record's length.
    pub len: u32,
    pub driver: DriverId,
    pub apps: AppsId,
    /// Milliseconds since 1970. Zero in a pack.
    pub last_use: u64,
    /// False in a pack.
    pub is_protected: bool,
}

impl Slot {
    pub const BYTES: usize = 32;

    /// For a pack.
    pub fn to_bytes(self) -> Vec<u8> {
        let third = u64::from(self.len) | u64::from(self.driver.0) << 32;
        let check = short_check([self.tag.0, self.place, third]);
        words_to_bytes([self.tag.0, self.place, third | check << 48, u64::from(self.apps.0) << 45])
    }

    /// `None` if the slot is empty, damaged or being written.
    #[inline]
    pub fn parse(bytes: &[u8]) -> Option<Slot> {
        let ([tag, place, third, usage], _) = split_words(bytes)?;
        let intact = Tag(tag).space().is_some()
            && third as u32 >= TRAILER_BYTES as u32
            && third >> 48 == short_check([tag, place, third & u64::MAX >> 16]);
        intact.then_some(Slot {
            tag: Tag(tag),
            place,
            len: third as u32,
            driver: DriverId((third >> 32) as u16),
            apps: AppsId((usage >> 45) as u32),
            last_use: usage & u64::MAX >> 20,
            is_protected: usage >> 44 & 1 == 1,
        })
    }

    /// Where the record of a pack's slot is.
    pub fn extent(&self) -> Extent {
        Extent { tag: self.tag, offset: self.place, len: self.len }
    }
}
