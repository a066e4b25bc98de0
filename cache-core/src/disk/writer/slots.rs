//! Changing the index.

use super::Writer;
use crate::disk::index::Shard;
use crate::disk::names;
use crate::format::slot::{Slot, Tag};
use crate::format::table::{self, BUCKET_BYTES, Matches, Occupied};
use crate::outcome::Trouble;
use std::sync::Arc;

impl Writer<'_> {
    /// The shard, made or mended first if need be.
    fn shard(&mut self, number: usize) -> Result<Arc<Shard>, Trouble> {
        if let Some(shard) = &self.shards[number] {
            return Ok(shard.clone());
        }
        let shard = match self.disk.index.current(&self.disk.folder, number)? {
            Some(shard) if shard.is_whole() => shard,
            broken => {
                let slots = broken.as_ref().map_or(Ok(Vec::new()), |shard| shard.table().slots())?;
                self.replace_shard(number, broken.as_deref(), &self.fitted_table(&slots))?
            }
        };
        self.shards[number] = Some(shard.clone());
        Ok(shard)
    }

    fn fitted_table(&self, slots: &[Slot]) -> Vec<u8> {
        table::build(slots, table::buckets_for(slots.len()).max(self.ledger.budget().first_buckets()))
    }

    fn replace_shard(&mut self, number: usize, old: Option<&Shard>, table: &[u8]) -> Result<Arc<Shard>, Trouble> {
        self.shards[number] = None;
        self.prepare(table, old.is_some())?;
        if let Some(old) = old.filter(|old| old.is_whole()) {
            old.file.grow_to(old.len + 1)?;
        }
        self.install(names::SHARDS[number])?;
        self.disk.index.current(&self.disk.folder, number)?.filter(|shard| shard.is_whole()).ok_or(Trouble::Gone)
    }

    pub fn matches(&mut self, tag: Tag) -> Result<Matches, Trouble> {
        Ok(self.shard(tag.shard())?.table().matches(tag)?)
    }

    /// The offset of a free slot for `tag`. The shard grows if it has none.
    pub(in crate::disk) fn vacancy(&mut self, tag: Tag) -> Result<u64, Trouble> {
        loop {
            let shard = self.shard(tag.shard())?;
            if let Some(offset) = shard.table().vacancy(tag)? {
                return Ok(offset);
            }
            let buckets = shard.table().buckets / 2 * 3 + 2;
            let bytes = u64::from(buckets) * BUCKET_BYTES;
            self.check_room(bytes)?;
            self.check_free_space(bytes)?;
            let slots = shard.table().slots()?;
            // Only keys chosen to collide fill two buckets of a table that is nearly empty.
            if slots.len() < shard.table().buckets as usize {
                return Err(Trouble::TooLarge);
            }
            self.replace_shard(tag.shard(), Some(&shard), &table::build(&slots, buckets))?;
        }
    }

    /// Fills or empties the slot at `offset` in `tag`'s shard.
    pub(in crate::disk) fn write_slot(&mut self, tag: Tag, offset: u64, slot: Option<Slot>) -> Result<(), Trouble> {
        Ok(self.shard(tag.shard())?.file.write_at(offset, [&slot.map_or([0; Slot::BYTES], Slot::to_bytes)])?)
    }

    /// Changes or removes a slot that was seen without the lock, unless its entry has been
    /// replaced or moved since. Returns whether it was still there.
    pub fn edit(&mut self, seen: &Slot, change: impl FnOnce(Slot) -> Option<Slot>) -> Result<bool, Trouble> {
        let same = |found: Occupied| Some((found.offset, found.slot.filter(|slot| slot.place == seen.place)?));
        let Some((offset, slot)) = self.matches(seen.tag)?.into_iter().find_map(same) else { return Ok(false) };
        match change(slot) {
            Some(changed) if changed == slot => {}
            // A torn write of this word alone cannot lose the entry.
            Some(Slot { usage, place, .. }) if place == slot.place => {
                self.shard(seen.tag.shard())?
                    .file
                    .write_at(offset + Slot::USAGE_OFFSET, [&usage.word().to_le_bytes()])?;
            }
            changed => self.write_slot(seen.tag, offset, changed)?,
        }
        Ok(true)
    }

    pub fn remove_slot(&mut self, seen: &Slot) -> Result<bool, Trouble> {
        self.edit(seen, |_| None)
    }

    /// Rebuilds a shard that is larger than its entries need, or has damaged slots.
    pub fn refit_shard(&mut self, number: usize) -> Result<(), Trouble> {
        let Some(shard) = self.disk.index.current(&self.disk.folder, number)? else { return Ok(()) };
        let (mut slots, mut damaged) = (Vec::new(), false);
        let _ = shard.table().scan(|found| {
            damaged |= found.slot.is_none();
            slots.extend(found.slot);
            std::ops::ControlFlow::Continue(())
        })?;
        let table = self.fitted_table(&slots);
        if damaged || (table.len() as u64) < shard.len - shard.len / 8 {
            self.replace_shard(number, Some(&shard), &table)?;
        }
        Ok(())
    }
}
