//! The hash under which an index keeps a key.

use super::checksum;
use crate::Space;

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

    /// Splits the tags of any shard into 16 even parts.
    pub fn sixteenth(self) -> u8 {
        (self.0 >> 16) as u8 % 16
    }

    pub fn is_mark(self) -> bool {
        self.0 & Tag::MARK != 0
    }

    /// Marks and notes are bookkeeping, which people do not think of as entries.
    #[inline]
    pub fn is_counted(self) -> bool {
        !self.is_mark() && self.0 & Tag::SPACE != Space::Notes as u64
    }

    pub fn is_compressible(self) -> bool {
        self.0 & Tag::SPACE != Space::Compressed as u64
    }

    pub fn is_recipe(self) -> bool {
        self.0 & Tag::SPACE == Space::Recipes as u64
    }
}

/// A key, with its tag.
#[derive(Clone, Copy)]
pub(crate) struct TaggedKey<'a> {
    pub tag: Tag,
    pub key: &'a [u8],
}

impl TaggedKey<'_> {
    #[inline]
    pub fn new(space: Space, mark: bool, key: &[u8]) -> TaggedKey<'_> {
        TaggedKey { tag: Tag::new(space, mark, key), key }
    }
}
