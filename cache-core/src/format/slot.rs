//! A slot of the index: where an entry's record is, and how the entry has been used.

use super::record::{ALIGN, Extent, TRAILER_BYTES};
use super::tag::Tag;
use super::{checksum, hex, short_check, shortened, split_words, word};

/// What a segment holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tier {
    /// New and recently used entries, uncompressed.
    Hot = 0,
    /// Compressed entries that have not been used again, or not soon enough.
    Probation = 1,
    /// Compressed entries that have.
    Main = 2,
    /// One entry that is longer than a segment. Only `compact` copies it.
    Large = 3,
}

/// Forty bits: 37 that are random, one for a segment that format 1 wrote, and two of tier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SegmentId(pub u64);

impl SegmentId {
    const ADOPTED: u64 = 1 << 39;
    /// Never stored: the segment still lies in format 1's folder.
    const UNMIGRATED: u64 = 1 << 40;

    pub fn new(random: u64, tier: Tier) -> SegmentId {
        SegmentId(((random << 2) % SegmentId::ADOPTED) | tier as u64)
    }

    pub fn of_format_1(id: u32) -> SegmentId {
        SegmentId(u64::from(id) | SegmentId::ADOPTED | SegmentId::UNMIGRATED)
    }

    /// The id that a segment of format 1 has once it lies in this format's folder.
    pub fn migrated(self) -> SegmentId {
        SegmentId(self.0 & !SegmentId::UNMIGRATED)
    }

    pub fn is_unmigrated(self) -> bool {
        self.0 & SegmentId::UNMIGRATED != 0
    }

    /// Nothing is appended to such a segment, since an old release may still have it open to write.
    pub fn is_from_format_1(self) -> bool {
        self.0 & SegmentId::ADOPTED != 0
    }

    pub fn tier(self) -> Tier {
        [Tier::Hot, Tier::Probation, Tier::Main, Tier::Large][self.0 as usize % 4]
    }

    #[inline(always)]
    pub fn name(self) -> String {
        let tier = ["hot-", "probation-", "main-", "large-"][self.tier() as usize];
        tier.to_owned() + &hex(&self.0.to_be_bytes()[if self.is_unmigrated() { 4 } else { 3 }..])
    }

    pub fn from_name(name: &str, is_unmigrated: bool) -> Option<SegmentId> {
        let number = u64::from_str_radix(name.split_once('-')?.1, 16).ok()?;
        let id = if is_unmigrated {
            SegmentId::of_format_1(number as u32)
        } else {
            SegmentId(number % SegmentId::UNMIGRATED)
        };
        (id.name() == name).then_some(id)
    }
}

/// Where a record starts: a multiple of 8, and less than 128 MiB into its segment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub segment: SegmentId,
    pub offset: u32,
}

/// Stands for the driver and the application that put an entry. It is a hash of their names, so
/// writers need not agree on numbers, and a name that is lost passes to nobody else.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Label(u32);

impl Label {
    pub fn of(driver: &str, app: &str) -> Label {
        Label(checksum(checksum(0, shortened(driver).as_bytes()), shortened(app).as_bytes()) as u32)
    }
}

/// The end of a slot. It is rewritten alone and has no checksum: it steers eviction only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    /// The low 31 bits of the store's clock, which counts events, above the bit for "protected".
    order: u32,
    /// Seconds since 1970.
    date: u32,
}

impl Usage {
    pub const BYTES: usize = 8;
    /// Where a store's clock starts. Format 1's dates lie before it, and serve as ticks.
    pub const FIRST_TICK: u64 = 1 << 31;

    pub fn new(tick: u64, date: u32, is_protected: bool) -> Usage {
        Usage { order: (tick as u32) << 1 | u32::from(is_protected), date }
    }

    /// The tick of the last use: the one nearest to `clock` that has the stored bits.
    pub fn tick(self, clock: u64) -> u64 {
        let ahead = (self.order & !1).wrapping_sub((clock as u32) << 1) as i32 >> 1;
        clock.saturating_add_signed(ahead.into())
    }

    /// The date of the last use. One that cannot be right says nothing, and counts as `today`.
    pub fn date(self, today: u32) -> u32 {
        if is_plausible(self.date) { self.date.min(today) } else { today }
    }

    /// The entry has earned a place in the main tier.
    pub fn is_protected(self) -> bool {
        self.order & 1 == 1
    }

    pub fn protected(self) -> Usage {
        Usage { order: self.order | 1, ..self }
    }

    /// After a use at `tick`. Uses may be told of in any order.
    pub fn used(self, tick: u64, date: u32) -> Usage {
        match self.tick(tick) < tick {
            true => Usage::new(tick, if is_plausible(date) { date } else { self.date }, self.is_protected()),
            false => self,
        }
    }

    pub fn to_bytes(self) -> [u8; Usage::BYTES] {
        (u64::from(self.order) | u64::from(self.date) << 32).to_le_bytes()
    }
}

/// A machine whose clock has lost its battery starts in some year before this library existed.
fn is_plausible(date: u32) -> bool {
    const START_OF_2025: u32 = 1_735_689_600;
    date >= START_OF_2025
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub tag: Tag,
    pub place: Place,
    /// The record's length.
    pub len: u32,
    pub label: Label,
    /// The number of the dictionary that the record was compressed with; zero for none.
    pub dictionary: u16,
    pub usage: Usage,
}

impl Slot {
    pub const BYTES: usize = 36;
    pub const TAG_BYTES: usize = 8;
    pub const USAGE_OFFSET: usize = Slot::BYTES - Usage::BYTES;

    pub fn to_bytes(self) -> [u8; Slot::BYTES] {
        let place = (self.place.segment.0 << 24) | (u64::from(self.place.offset) / ALIGN);
        let words = [self.tag.0, place, u64::from(self.len) | u64::from(self.label.0) << 32];
        let check = short_check([words[0], words[1], words[2], self.dictionary.into()]) as u32;
        let mut bytes = [0; Slot::BYTES];
        bytes[..24].copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
        bytes[24..28].copy_from_slice(&(u32::from(self.dictionary) | check << 16).to_le_bytes());
        bytes[Slot::USAGE_OFFSET..].copy_from_slice(&self.usage.to_bytes());
        bytes
    }

    /// `None` if the slot is empty, damaged or being written.
    #[inline(always)]
    pub fn parse(bytes: &[u8]) -> Option<Slot> {
        let ([tag, place, third, fourth], _) = split_words(bytes)?;
        let (dictionary, usage) = (fourth as u16, word(&bytes[Slot::USAGE_OFFSET..]));
        let intact = Tag(tag).space().is_some()
            && third as u32 >= TRAILER_BYTES as u32
            && fourth >> 16 & 0xffff == short_check([tag, place, third, dictionary.into()]);
        intact.then_some(Slot {
            tag: Tag(tag),
            place: Place { segment: SegmentId(place >> 24), offset: (place as u32 & 0xff_ffff) * ALIGN as u32 },
            len: third as u32,
            label: Slot::label_in(bytes),
            dictionary,
            usage: Usage { order: usage as u32, date: (usage >> 32) as u32 },
        })
    }

    /// The label that a slot's bytes would give, with no check.
    #[inline]
    pub fn label_in(bytes: &[u8]) -> Label {
        Label((word(&bytes[16..]) >> 32) as u32)
    }

    pub fn extent(&self) -> Extent {
        Extent { tag: self.tag, offset: self.place.offset.into(), len: self.len }
    }

    /// The room that the record takes in a segment.
    pub fn stored_bytes(&self) -> u64 {
        u64::from(self.len).next_multiple_of(ALIGN)
    }

    /// Recipes are protected from the start.
    pub fn is_protected(&self) -> bool {
        self.usage.is_protected() || self.tag.is_recipe()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_keep_their_order_when_the_stored_bits_wrap() {
        for clock in [Usage::FIRST_TICK, 3 << 31, (5 << 31) + 7] {
            for tick in [clock - 1_000_000_000, clock - 8, clock, clock + 8] {
                assert_eq!(Usage::new(tick, 0, true).tick(clock), tick);
            }
        }
    }
}
