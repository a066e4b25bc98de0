//! Putting and removing one entry.

use super::{Padding, SegmentId, Tier, Writer};
use crate::format::record::{self, ALIGN, TRAILER_BYTES, Trailer};
use crate::format::slot::{Slot, TaggedKey, Usage};
use crate::format::table::Occupied;
use crate::outcome::Trouble;

/// An entry to store.
pub(crate) struct Item<'a> {
    pub key: TaggedKey<'a>,
    pub value: &'a [u8],
    pub trailer: Trailer,
    pub driver: &'a str,
    /// Who uses it.
    pub apps: &'a [String],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Put {
    New,
    Replaced,
    /// The same value was there, intact.
    Unchanged,
}

impl Item<'_> {
    fn suffix(&self) -> Vec<u8> {
        self.trailer.suffix(self.key.tag, self.key.key, self.value.len())
    }

    fn record_len(&self) -> u64 {
        (self.value.len() + self.key.key.len() + TRAILER_BYTES) as u64
    }
}

impl Writer<'_> {
    pub fn put(&mut self, item: &Item<'_>) -> Result<Put, Trouble> {
        let tag = item.key.tag;
        let old = self.slots_of(item.key)?;
        if let [Occupied { slot: Some(slot), .. }] = old[..]
            && self.holds(&slot, item)?
        {
            return Ok(Put::Unchanged);
        }

        if item.record_len() > self.ledger.budget().largest_record() {
            return Err(Trouble::TooLarge);
        }
        self.check_free_space(item.record_len())?;
        let offset = match old.first() {
            Some(old) => old.offset,
            None => self.vacancy(tag)?,
        };
        self.check_room(item.record_len() + ALIGN)?;
        let inherited = old.iter().find_map(|old| old.slot).map_or(Usage::default(), |slot| slot.usage);
        let slot = self.unplaced_slot(item, inherited)?;

        let place = self.append(Tier::Hot, [item.value, &item.suffix()], Padding::Chunk)?;
        // A power cut can leave a key with a second slot, which must not outlive this put.
        old.iter().skip(1).try_for_each(|twin| self.write_slot(tag, twin.offset, None))?;
        self.write_slot(tag, offset, Some(Slot { place, ..slot }))?;

        // Nothing else would soon free the space of a pipeline cache that is saved again and again.
        for replaced in old.iter().filter_map(|old| old.slot.as_ref()).map(SegmentId::of) {
            self.discard_if_large(replaced, place)?;
        }
        Ok(if old.is_empty() { Put::New } else { Put::Replaced })
    }

    /// Adds entries from the front of `items`, as many as suit one append. It stops at one that is
    /// large, or that the index may have already. `added` is told of each, even if a later one fails.
    pub fn add_some(&mut self, items: &[Item<'_>], mut added: impl FnMut(&Item<'_>)) -> Result<(), Trouble> {
        let (mut records, mut starts) = (Vec::new(), Vec::new());
        for item in items {
            let start = (records.len() as u64).next_multiple_of(ALIGN);
            if start + item.record_len() > self.ledger.budget().batch() || !self.matches(item.key.tag)?.is_empty() {
                break;
            }
            records.resize(start as usize, 0);
            records.extend_from_slice(item.value);
            records.extend(item.suffix());
            starts.push(start);
        }
        if records.is_empty() {
            return Ok(());
        }
        self.check_free_space(records.len() as u64)?;
        self.check_room(records.len() as u64 + ALIGN)?;
        let first = self.append(Tier::Hot, [&records], Padding::Chunk)?;
        for (item, start) in items.iter().zip(starts) {
            // The list may have a key twice.
            if !self.matches(item.key.tag)?.is_empty() {
                break;
            }
            let (offset, slot) = (self.vacancy(item.key.tag)?, self.unplaced_slot(item, Usage::default())?);
            self.write_slot(slot.tag, offset, Some(Slot { place: first + start, ..slot }))?;
            added(item);
        }
        Ok(())
    }

    fn unplaced_slot(&mut self, item: &Item<'_>, inherited: Usage) -> Result<Slot, Trouble> {
        let (driver, apps) =
            self.with_labels(|labels| (labels.driver_id(item.driver), labels.with_apps(inherited.apps, item.apps)))?;
        let usage = Usage { last_use: self.ledger.now(), earned: inherited.earned, apps };
        Ok(Slot { tag: item.key.tag, place: 0, len: item.record_len() as u32, driver, usage })
    }

    /// Returns whether the key was there.
    pub fn remove(&mut self, key: TaggedKey<'_>) -> Result<bool, Trouble> {
        let old = self.slots_of(key)?;
        for old in &old {
            self.write_slot(key.tag, old.offset, None)?;
            old.slot.map_or(Ok(()), |slot| self.discard_if_large(SegmentId::of(&slot), 0))?;
        }
        Ok(!old.is_empty())
    }

    /// Adds applications to an entry that is already there.
    pub fn share(&mut self, key: TaggedKey<'_>, apps: &[String]) -> Result<(), Trouble> {
        for slot in self.slots_of(key)?.into_iter().filter_map(|found| found.slot) {
            self.set_apps(&slot, slot.usage.apps, apps)?;
        }
        Ok(())
    }

    fn discard_if_large(&mut self, segment: SegmentId, kept_place: u64) -> Result<(), Trouble> {
        if segment.tier() == Tier::Large && segment.place(0) != kept_place {
            self.disk.delete_segment(segment)?;
            self.recount()?;
        }
        Ok(())
    }

    /// The slots with this key's tag, less those that are known to be another key's.
    fn slots_of(&mut self, key: TaggedKey<'_>) -> Result<Vec<Occupied>, Trouble> {
        let mut own = Vec::new();
        for found in self.matches(key.tag)? {
            let record =
                found.slot.map(|slot| record::if_intact(self.disk.record_suffix(&slot))).transpose()?.flatten();
            if record.is_none_or(|record| record.key() == key.key) {
                own.push(found);
            }
        }
        Ok(own)
    }

    fn holds(&self, slot: &Slot, item: &Item<'_>) -> Result<bool, Trouble> {
        let disk = self.disk;
        let alike = record::if_intact(disk.record_suffix(slot))?
            .is_some_and(|record| record.trailer.value_checksum == item.trailer.value_checksum);
        // An open segment can still be read after an outsider has deleted it.
        if !alike || !disk.has_segment(SegmentId::of(slot))? {
            return Ok(false);
        }
        Ok(record::if_intact(disk.record(slot).and_then(|record| disk.decode(record, slot)))?
            .is_some_and(|value| value == item.value))
    }
}
