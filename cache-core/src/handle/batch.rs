//! Storing several queued puts with one write for all their records.

use super::room::Patience;
use super::writer::{Item, Writer};
use crate::disk::Disk;
use crate::errors::Failure;
use crate::format::record::ALIGN;
use crate::format::slot::{Place, Slot, Usage};
use crate::host;
use smallvec::SmallVec;

pub(super) const MAX_BATCH: usize = 32;
/// It lies on the stack, since a queue has to be emptied even when memory is short.
pub(super) type Batch<T> = SmallVec<[T; MAX_BATCH]>;

/// Copying a longer record costs more than a write of its own.
const MAX_JOINED_BYTES: u64 = 16 << 10;

/// Records, one after the other.
struct Joined {
    bytes: Vec<u8>,
    /// For each, the position of its item, and a slot that gives its offset in the bytes.
    slots: Batch<(usize, Slot)>,
}

impl Writer {
    /// Stores those of `items` that are small and new, and calls `on_added` with the position of each. The others
    /// are left to [`Writer::put`], as are the rest if this fails.
    pub(super) fn add_together(
        &mut self,
        disk: &Disk,
        items: &[Item<'_>],
        mut on_added: impl FnMut(usize),
    ) -> Result<(), Failure> {
        let Joined { bytes, mut slots } = self.join_records(disk, items)?;
        if slots.is_empty() {
            return Ok(());
        }
        let appended = self.tail.append(disk, &mut self.room, (&[&bytes], slots.len() as u64), Patience::Host)?;
        slots.retain(|(index, slot)| {
            slot.place = Place { offset: appended.place.offset + slot.place.offset, ..appended.place };
            let vacancy = disk.index.vacancy(slot.tag, true).unwrap_or_default();
            self.publish(disk, &items[*index], slot, vacancy, Patience::Host).is_ok()
        });
        if self.tail.keeps(disk, appended) {
            slots.iter().for_each(|(index, _)| on_added(*index));
            return Ok(());
        }
        slots.iter().try_for_each(|(_, slot)| self.withdraw(disk, slot, Patience::Host))
    }

    fn join_records(&mut self, disk: &Disk, items: &[Item<'_>]) -> Result<Joined, Failure> {
        let (most, today) = (self.room.budget(disk)?.segment / 4, disk.folder.vfs.date());
        let lens = items.iter().map(|item| item.record_len()).filter(|len| *len <= MAX_JOINED_BYTES);
        let mut records = host::with_capacity(lens.map(|len| len.next_multiple_of(ALIGN)).sum::<u64>() as usize)?;
        let mut slots = Batch::new();
        for (index, item) in items.iter().enumerate() {
            let (len, start) = (item.record_len(), (records.len() as u64).next_multiple_of(ALIGN));
            if len <= MAX_JOINED_BYTES && start + len <= most && is_new(disk, item)? {
                records.resize(start as usize, 0);
                records.extend(item.value);
                records.extend(item.suffix()?);
                let usage = Usage::new(self.room.tick(), today, false);
                let place = Place { offset: start as u32, ..Place::default() };
                slots.push((index, Slot { place, ..self.slot_for(disk, item, usage)? }));
            }
        }
        Ok(Joined { bytes: records, slots })
    }
}

fn is_new(disk: &Disk, item: &Item<'_>) -> Result<bool, Failure> {
    let tag = item.key.tag;
    Ok(disk.index.vacancy(tag, false)?.is_some()
        || disk.candidates(&*disk.index.chains.current()?, tag, true)?.is_empty())
}
