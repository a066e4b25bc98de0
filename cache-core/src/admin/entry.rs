//! Listing entries, and reading one.

use super::{Filter, Selector};
use crate::disk::Access;
use crate::format::labels::Labels;
use crate::format::record::{self, Encoding, Fault, Record};
use crate::format::slot::{SHARDS, Slot, Tag, TaggedKey};
use crate::session::Patience;
use crate::{Error, Miss, Space, Store};
use std::ops::ControlFlow;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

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
    /// Its last use. Packs keep none, and give the start of 1970.
    pub last_used: SystemTime,
    /// XXH3 of the value, which is the same wherever the value is kept.
    pub checksum: u64,
    pub(crate) slot: Slot,
}

pub(super) fn time(millis: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_millis(millis)
}

impl Entry {
    pub(crate) fn new(slot: &Slot, record: &Record, labels: &Labels, last_use: u64) -> Entry {
        Entry {
            space: slot.tag.space().expect("a slot without a space does not parse"),
            key: record.key().to_vec(),
            mark: slot.tag.is_mark(),
            size: record.trailer.value_len.into(),
            stored_bytes: slot.stored_bytes(),
            compressed: record.trailer.encoding != Encoding::Plain,
            driver: labels.driver(slot.driver).to_owned(),
            apps: labels.apps(slot.usage.apps).into_iter().map(str::to_owned).collect(),
            last_used: time(last_use),
            checksum: record.trailer.value_checksum,
            slot: *slot,
        }
    }

    /// False for marks and notes, which are not counted among the entries.
    pub fn is_counted(&self) -> bool {
        self.slot.tag.is_counted()
    }

    pub(crate) fn tagged_key(&self) -> TaggedKey<'_> {
        TaggedKey { tag: Tag::new(self.space, self.mark, &self.key), key: &self.key }
    }
}

impl Store {
    /// Visits the selected entries, in no useful order and in bounded memory.
    /// Those whose key is damaged are left out.
    pub fn for_each(&self, selector: &Selector, visit: &mut dyn FnMut(&Entry) -> ControlFlow<()>) -> Result<(), Error> {
        self.visit(selector, Patience::Operator, |tag| selector.counts(tag), visit)
    }

    /// As [`Store::for_each`], with marks and notes.
    pub fn for_each_with_marks(
        &self,
        selector: &Selector,
        visit: &mut dyn FnMut(&Entry) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        self.visit(selector, Patience::Operator, |_| true, visit)
    }

    pub(crate) fn visit(
        &self,
        selector: &Selector,
        patience: Patience,
        wanted: impl Fn(Tag) -> bool,
        visit: &mut dyn FnMut(&Entry) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let Some(disk) = self.disk_to_read(patience)? else { return Ok(()) };
        let labels = disk.labels()?;
        let mut filter = Filter::for_store(&disk, selector, &labels)?;
        for shard in 0..SHARDS {
            let flow = disk.scan_in_batches(shard, |mut slots| -> std::io::Result<_> {
                slots.retain(|slot| filter.accepts_slot(slot) && wanted(slot.tag));
                // Neighbours on disk share an open file, and often a page.
                slots.sort_unstable_by_key(|slot| slot.place);
                for slot in slots {
                    let read = |slot: &Slot| -> Result<_, Fault> {
                        Ok(Entry::new(slot, &disk.record_suffix(slot)?, &labels, filter.last_use(slot)))
                    };
                    if let Some(entry) = record::if_intact(disk.follow(slot, read))?.flatten()
                        && filter.accepts_key(&entry.key)
                        && visit(&entry).is_break()
                    {
                        return Ok(ControlFlow::Break(()));
                    }
                }
                Ok(ControlFlow::Continue(()))
            })?;
            if flow.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// An entry's value. This counts neither as a hit nor as a use.
    pub fn read(&self, entry: &Entry) -> Result<Vec<u8>, Miss> {
        let disk = self.session().disk().map_err(|_| Miss::Off)?.ok_or(Miss::Absent)?;
        Ok(disk.get(entry.tagged_key(), Access::Copy)?.value.into_vec())
    }
}
