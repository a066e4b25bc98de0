//! Putting and removing one entry.

use super::{Padding, SegmentId, Tier, Writer};
use crate::format::record::{self, ALIGN, Trailer};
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

impl Writer<'_> {
    pub fn put(&mut self, item: &Item<'_>) -> Result<Put, Trouble> {
        let tag = item.key.tag;
        let old = self.slots_of(item.key)?;
        if let [Occupied { slot: Some(slot), .. }] = old[..]
            && self.holds(&slot, item)?
        {
            return Ok(Put::Unchanged);
        }

        let suffix = item.trailer.suffix(tag, item.key.key, item.value.len());
        let len = (item.value.len() + suffix.len()) as u64;
        if len > self.ledger.budget().largest_record() {
            return Err(Trouble::TooLarge);
        }
        self.check_free_space(len)?;
        let offset = match old.first() {
            Some(old) => old.offset,
            None => self.vacancy(tag)?,
        };
        if !self.ledger.has_room(len + ALIGN) {
            return Err(Trouble::NeedsRoom(len + ALIGN));
        }
        let inherited = old.iter().find_map(|old| old.slot).map_or(Usage::default(), |slot| slot.usage);
        let (driver, apps) =
            self.with_labels(|labels| (labels.driver_id(item.driver), labels.with_apps(inherited.apps, item.apps)))?;
        let usage = Usage { last_use: self.ledger.now(), earned: inherited.earned, apps };

        let place = self.append(Tier::Hot, [item.value, &suffix], Padding::Chunk)?;
        // A power cut can leave a key with a second slot, which must not outlive this put.
        old.iter().skip(1).try_for_each(|twin| self.write_slot(tag, twin.offset, None))?;
        self.write_slot(tag, offset, Some(Slot { tag, place, len: len as u32, driver, usage }))?;

        // Nothing else would soon free the space of a pipeline cache that is saved again and again.
        for replaced in old.iter().filter_map(|old| old.slot.as_ref()).map(SegmentId::of) {
            self.discard_if_large(replaced, place)?;
        }
        Ok(if old.is_empty() { Put::New } else { Put::Replaced })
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
