//! A slot of the index: where an entry's record is, and how the entry has been used.

use super::checksum;
use super::labels::{AppsId, DriverId};
use super::record::TRAILER_BYTES;
use crate::Space;

pub(crate) const SHARDS: usize = 8;

/// The hash of a key. Its low five bits hold the key's space and whether it is a mark. Its
/// second byte is the key's first, so that a search by prefix reads few records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Tag(pub u64);

impl Tag {
    const SPACE: u64 = 0xf;
    const MARK: u64 = 0x10;

    #[inline]
    pub fn new(space: Space, mark: bool, key: &[u8]) -> Tag {
        let kind = space as u64 | if mark { Tag::MARK } else { 0 };
        let first_byte = key.first().map_or(0, |byte| u64::from(*byte) << 8);
        Tag(checksum(kind, key) & !(Tag::SPACE | Tag::MARK | 0xff00) | first_byte | kind)
    }

    #[inline]
    pub fn space(self) -> Option<Space> {
        Space::from_number(self.0 & Tag::SPACE)
    }

    pub fn first_key_byte(self) -> u8 {
        (self.0 >> 8) as u8
    }

    pub fn is_mark(self) -> bool {
        self.0 & Tag::MARK != 0
    }

    /// Marks and notes are bookkeeping, which people do not think of as entries.
    #[inline]
    pub fn is_counted(self) -> bool {
        !self.is_mark() && self.0 & Tag::SPACE != Space::Notes as u64
    }

    pub fn is_recipe(self) -> bool {
        self.0 & Tag::SPACE == Space::Recipes as u64
    }

    pub fn shard(self) -> usize {
        (self.0 >> 5) as usize % SHARDS
    }

    /// The two buckets, of `count`, that may hold this tag.
    #[inline]
    pub fn homes(self, count: u32) -> [u32; 2] {
        [self.0 >> 32, self.0 >> 8].map(|bits| ((u64::from(bits as u32) * u64::from(count)) >> 32) as u32)
    }
}

/// A key, with its tag.
#[derive(Clone, Copy)]
pub(crate) struct TaggedKey<'a> {
    pub tag: Tag,
    pub key: &'a [u8],
}

/// The last word of a slot. It is rewritten alone and has no checksum: it steers eviction only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    /// Milliseconds since 1970, on the store's own clock.
    pub last_use: u64,
    /// The entry has earned a place in the main tier.
    pub earned: bool,
    pub apps: AppsId,
}

impl Usage {
    pub const STAMP_BITS: u32 = 44;
    pub const MAX_STAMP: u64 = (1 << Usage::STAMP_BITS) - 1;

    pub fn word(self) -> u64 {
        self.last_use & Usage::MAX_STAMP | u64::from(self.earned) << 44 | u64::from(self.apps.0) << 45
    }

    fn from_word(word: u64) -> Usage {
        Usage { last_use: word & Usage::MAX_STAMP, earned: word >> 44 & 1 == 1, apps: AppsId((word >> 45) as u32) }
    }

    /// The last use. A time well after `now` is damage or a wrong clock, and counts as long ago;
    /// one a little after it is a put made meanwhile.
    #[inline]
    pub fn last_use_as_of(self, now: u64) -> u64 {
        if self.last_use > now + 24 * 3_600_000 { 0 } else { self.last_use }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub tag: Tag,
    /// In a store, a segment and an offset in it. In a pack, an offset.
    pub place: u64,
    /// The record's length.
    pub len: u32,
    pub driver: DriverId,
    pub usage: Usage,
}

impl Slot {
    pub const BYTES: usize = 32;
    pub const USAGE_OFFSET: u64 = 24;

    pub fn to_bytes(self) -> [u8; Slot::BYTES] {
        let third = u64::from(self.len) | u64::from(self.driver.0) << 32;
        let words = [self.tag.0, self.place, third | check(self.tag.0, self.place, third) << 48, self.usage.word()];
        let mut bytes = [0; Slot::BYTES];
        bytes.copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
        bytes
    }

    /// `None` if the slot is empty, damaged or being written.
    #[inline]
    pub fn from_words([tag, place, third, usage]: [u64; 4]) -> Option<Slot> {
        let intact = Tag(tag).space().is_some()
            && third as u32 >= TRAILER_BYTES as u32
            && third >> 48 == check(tag, place, third & u64::MAX >> 16);
        intact.then(|| Slot {
            tag: Tag(tag),
            place,
            len: third as u32,
            driver: DriverId((third >> 32) as u16),
            usage: Usage::from_word(usage),
        })
    }

    /// The room that the record takes in a segment.
    pub fn stored_bytes(self) -> u64 {
        u64::from(self.len).next_multiple_of(super::record::ALIGN)
    }
}

/// Sixteen bits over a slot's first three words, cheap enough for a scan of millions.
#[inline]
fn check(tag: u64, place: u64, third: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |sum: u64, word: u64| (sum.rotate_left(32) ^ word).wrapping_mul(ODD);
    mix(mix(mix(tag, place), third), 0) >> 48
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Such a slot made its segment look empty however often that was deleted, so upkeep never ended.
    #[test]
    fn a_slot_too_short_for_a_record_is_damaged() {
        let slot = |len| Slot {
            tag: Tag::new(Space::Bytes, false, b"key"),
            place: 8,
            len,
            driver: DriverId(7),
            usage: Usage::default(),
        };
        let parse = |slot: Slot| Slot::from_words(crate::format::split_words(&slot.to_bytes()).unwrap().0);
        assert_eq!([0, 23, 24].map(slot).map(parse), [None, None, Some(slot(24))]);
    }
}
