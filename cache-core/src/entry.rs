//! What listings and checks tell of entries.

use crate::Space;
use crate::format::record::{ALIGN, Encoding, Extent, Record};
use crate::format::slot::Slot;
use crate::format::tag::{Tag, TaggedKey};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Told how much of a long job is done, and how much there is in all. A job with two stages
/// counts from zero twice.
pub type Progress<'a> = &'a mut dyn FnMut(u64, u64);

/// What a store or a pack knows of an entry, short of its value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// Its key space.
    pub space: Space,
    /// Its key.
    pub key: Vec<u8>,
    /// Whether this is a key-only mark.
    pub mark: bool,
    /// The value's length.
    pub size: u64,
    /// The room that its record takes.
    pub stored_bytes: u64,
    /// Whether it lies compressed.
    pub compressed: bool,
    /// The label of the driver that put it; empty if unknown.
    pub driver: String,
    /// The applications that have used it, sorted.
    pub apps: Vec<String>,
    /// Its last use, to the second; the fraction only puts uses in order. Packs keep none, and give
    /// the start of 1970.
    pub last_used: SystemTime,
    /// XXH3 of the value, which is the same wherever the value is kept.
    pub checksum: u64,
    pub(crate) tag: Tag,
    /// `None` for a pack's entry.
    pub(crate) slot: Option<Slot>,
}

pub(crate) fn time(date: u32, tick: u64) -> SystemTime {
    UNIX_EPOCH + Duration::new(date.into(), (tick % 1_000_000_000) as u32)
}

impl Entry {
    pub(crate) fn new(extent: Extent, record: &Record, driver: &str, apps: &[&str]) -> Entry {
        Entry {
            space: extent.tag.space().expect("a slot without a space does not parse"),
            key: record.key().to_vec(),
            mark: extent.tag.is_mark(),
            size: record.trailer.value_len.into(),
            stored_bytes: u64::from(extent.len).next_multiple_of(ALIGN),
            compressed: record.trailer.encoding != Encoding::Plain,
            driver: driver.to_owned(),
            apps: apps.iter().copied().map(str::to_owned).collect(),
            last_used: UNIX_EPOCH,
            checksum: record.trailer.value_checksum,
            tag: extent.tag,
            slot: None,
        }
    }

    /// False for marks and notes, which are not counted among the entries.
    pub fn is_counted(&self) -> bool {
        self.tag.is_counted()
    }

    pub(crate) fn tagged_key(&self) -> TaggedKey<'_> {
        TaggedKey::new(self.space, self.mark, &self.key)
    }
}

/// What a check found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verified {
    /// Entries checked, the damaged ones included.
    pub entries: u64,
    /// Entries that would miss.
    pub damaged: u64,
}

impl Verified {
    /// A mark or note is counted only when it is damaged.
    pub(crate) fn count(&mut self, tag: Tag, is_intact: bool) {
        self.entries += u64::from(!is_intact || tag.is_counted());
        self.damaged += u64::from(!is_intact);
    }

    pub(crate) fn plus_lost(self, lost: u64) -> Verified {
        Verified { entries: self.entries + lost, damaged: self.damaged + lost }
    }
}
