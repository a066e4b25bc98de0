//! The names of a store's files.

use crate::format::labels::DriverId;
use crate::format::slot::Slot;

/// This format's subfolder. Other versions' subfolders are never touched.
pub(super) const FORMAT: &str = "v1";
pub(super) const CACHE_TAG: &str = "CACHEDIR.TAG";
pub(super) const LEDGER: &str = "ledger";
pub(super) const LIMIT: &str = "limit";
pub(super) const LABELS: &str = "labels";
pub(super) const USES: &str = "uses";
pub(super) const GHOSTS: &str = "ghosts";
pub(super) const OLD_GHOSTS: &str = "ghosts-old";
pub(super) const UPKEEP_LOCK: &str = "upkeep";
/// A file that the holder of the writer lock is about to rename into place.
pub(super) const INCOMING: &str = "incoming";
pub(super) const SHARDS: [&str; crate::format::slot::SHARDS] =
    ["index-0", "index-1", "index-2", "index-3", "index-4", "index-5", "index-6", "index-7"];

pub(super) fn is_format(name: &str) -> bool {
    name.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok())
}

pub(super) fn belongs_on_top(name: &str) -> bool {
    is_format(name) || [".", "..", CACHE_TAG].contains(&name)
}

pub(super) fn is_ours(name: &str) -> bool {
    [".", CACHE_TAG, LEDGER, LIMIT, LABELS, USES, GHOSTS, OLD_GHOSTS, INCOMING].contains(&name)
        || SHARDS.contains(&name)
        || SegmentId::from_name(name).is_some()
        || dictionary_of(name).is_some()
}

pub(super) fn dictionary(driver: DriverId) -> String {
    format!("dictionary-{:04x}", driver.0)
}

pub(super) fn dictionary_of(name: &str) -> Option<DriverId> {
    let driver = DriverId(u16::from_str_radix(name.strip_prefix("dictionary-")?, 16).ok()?);
    (dictionary(driver) == name).then_some(driver)
}

/// What a segment holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tier {
    /// New and recently used entries, uncompressed.
    Hot = 0,
    /// Compressed entries that have not been used again, or not soon enough.
    Probation = 1,
    /// Compressed entries that have.
    Main = 2,
    /// One entry that is longer than a segment. Upkeep never copies it.
    Large = 3,
}

/// A sequence number, which is never used twice, above two bits of tier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SegmentId(pub u32);

impl SegmentId {
    pub fn new(sequence: u64, tier: Tier) -> SegmentId {
        SegmentId((sequence as u32) << 2 | tier as u32)
    }

    /// The segment of `slot`'s record, and the offset in it.
    #[inline]
    pub fn locate(slot: &Slot) -> (SegmentId, u64) {
        (SegmentId::of(slot), slot.place & u64::from(u32::MAX))
    }

    #[inline]
    pub fn of(slot: &Slot) -> SegmentId {
        SegmentId((slot.place >> 32) as u32)
    }

    /// The inverse of [`SegmentId::locate`].
    pub fn place(self, offset: u64) -> u64 {
        u64::from(self.0) << 32 | offset
    }

    pub fn tier(self) -> Tier {
        [Tier::Hot, Tier::Probation, Tier::Main, Tier::Large][self.0 as usize % 4]
    }

    pub fn name(self) -> String {
        format!("{}-{:08x}", ["hot", "probation", "main", "large"][self.tier() as usize], self.0)
    }

    pub fn from_name(name: &str) -> Option<SegmentId> {
        let id = SegmentId(u32::from_str_radix(name.split_once('-')?.1, 16).ok()?);
        (id.name() == name).then_some(id)
    }
}
