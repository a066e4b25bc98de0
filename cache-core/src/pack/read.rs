//! Reading a pack in place. It is never mapped, since nothing keeps its owner from shrinking it.

use super::header::{self, Header};
use crate::disk::Found;
use crate::format::codec::Decoders;
use crate::format::dictionary::Dictionary;
use crate::format::record::{self, Fault, Record};
use crate::format::tag::TaggedKey;
use crate::format::v1::table::Table;
use crate::format::v1::{Labels, MAX_LABELS_BYTES, Slot, shard_of};
use crate::selector::Filter;
use crate::vfs::{self, File, Native, Open, Vfs};
use crate::{Entry, Error, Hit, Miss, Progress, Selector, Verified};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// An open pack. Opening reads its header and nothing else.
pub struct Pack {
    file: Box<dyn File>,
    header: Header,
    dictionary: OnceLock<Option<Arc<Dictionary>>>,
    decoders: Decoders,
}

impl Pack {
    /// Opens the pack at `path`.
    pub fn open(path: &Path) -> Result<Pack, Error> {
        Pack::new(Native.open(path, Open::Foreign)?)
    }

    /// Reads a pack from a file that is already open.
    pub fn from_file(file: std::fs::File) -> Result<Pack, Error> {
        Pack::new(vfs::adopt_file(file))
    }

    pub(super) fn new(file: Box<dyn File>) -> Result<Pack, Error> {
        Ok(Pack { header: Header::read(&*file)?, file, dictionary: OnceLock::new(), decoders: Decoders::default() })
    }

    /// How many entries it was written with.
    pub fn len(&self) -> u64 {
        self.header.sections.iter().map(|section| u64::from(section.entries)).sum()
    }

    /// Whether it was written with none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the file is shorter than it was written.
    pub fn is_cut_off(&self) -> bool {
        self.file.status().is_ok_and(|file| file.len < self.header.len)
    }

    pub(super) fn table(&self, shard: usize) -> Table<'_> {
        let section = &self.header.sections[shard];
        Table { file: &*self.file, start: section.table_start(), buckets: section.buckets, shard }
    }

    fn dictionary(&self) -> Result<Arc<Dictionary>, Fault> {
        if self.dictionary.get().is_none() {
            let dictionary = Dictionary::read(&*self.file, header::LEN, self.header.dictionary_len)?;
            let _ = self.dictionary.set(dictionary.map(Arc::new));
        }
        self.dictionary.get().cloned().flatten().ok_or(Fault::Damaged)
    }

    fn decode(&self, record: Record) -> Result<Vec<u8>, Fault> {
        self.decoders.decode(record, || self.dictionary())
    }

    /// The value of a slot from [`Pack::walk`]. `None` if it is damaged.
    pub(crate) fn value(&self, slot: &Slot) -> Result<Option<Vec<u8>>, Error> {
        Ok(record::if_intact(Record::read(&*self.file, slot.extent()).and_then(|record| self.decode(record)))?)
    }

    pub(super) fn get(&self, key: TaggedKey<'_>) -> Result<Found, Miss> {
        let mut miss = Miss::Absent;
        for (_, slot) in self.table(shard_of(key.tag)).matches(key.tag).map_err(|error| Fault::from(error).miss())? {
            let record = slot.ok_or(Fault::Damaged).and_then(|slot| Record::read(&*self.file, slot.extent()));
            if record.as_ref().is_ok_and(|record| record.key() != key.key) {
                continue;
            }
            match record.and_then(|record| self.decode(record)) {
                Ok(value) => return Ok(Found { value: Hit::owned(value), compile_micros: 0, was_compressed: true }),
                Err(_) => miss = Miss::Damaged,
            }
        }
        Err(miss)
    }

    /// An entry's value.
    pub fn read(&self, entry: &Entry) -> Result<Vec<u8>, Miss> {
        Ok(self.get(entry.tagged_key())?.value.into_vec())
    }

    /// Visits each selected entry, mark and note, in the order of the records. Returns how many the
    /// tables have lost, or have a damaged key. A pack has no times, so every entry is old.
    pub(crate) fn walk(
        &self,
        selector: &Selector,
        progress: Progress<'_>,
        mut visit: impl FnMut(Entry, &Slot) -> Result<ControlFlow<()>, Error>,
    ) -> Result<u64, Error> {
        let (filter, mut lost, mut done) = (Filter::new(selector), 0, 0);
        let total = self.header.sections.iter().map(|section| u64::from(section.slots)).sum();
        for (shard, section) in self.header.sections.iter().enumerate() {
            let labels_len = u64::from(section.labels_len).min(MAX_LABELS_BYTES).min(self.file.status()?.len);
            let labels = Labels::parse(&self.file.read_vec(section.start, labels_len as usize)?);
            let (mut slots, _) = self.table(shard).slots()?;
            let counted = slots.iter().filter(|slot| slot.tag.is_counted()).count() as u32;
            let any_lost = (slots.len() as u32) < section.slots;
            lost += u64::from(section.entries.saturating_sub(counted).max(any_lost.into()));
            slots.sort_unstable_by_key(|slot| slot.place);
            for slot in slots {
                let (driver, apps) = (labels.driver(slot.driver), || labels.apps(slot.apps));
                if filter.accepts(slot.tag, driver, apps) {
                    match record::if_intact(Record::read_suffix(&*self.file, slot.extent()))? {
                        None => lost += 1,
                        Some(record) if !filter.accepts_key(record.key()) => {}
                        Some(record) => {
                            if visit(Entry::new(slot.extent(), &record, driver, &apps()), &slot)?.is_break() {
                                return Ok(lost);
                            }
                        }
                    }
                }
                done += 1;
                progress(done.min(total), total);
            }
        }
        Ok(lost)
    }

    /// Visits the selected entries. Those whose key is damaged are left out.
    pub fn for_each(&self, selector: &Selector, visit: &mut dyn FnMut(&Entry) -> ControlFlow<()>) -> Result<(), Error> {
        let visit_counted = |entry: Entry, _: &Slot| {
            Ok(if selector.counts(entry.tag) { visit(&entry) } else { ControlFlow::Continue(()) })
        };
        self.walk(selector, &mut |_, _| {}, visit_counted).map(drop)
    }

    /// Reads and checks every entry. Those that a cut has taken count as damaged.
    pub fn verify(&self, progress: Progress<'_>) -> Result<Verified, Error> {
        let mut verified = Verified::default();
        let lost = self.walk(&Selector::default(), progress, |_, slot| {
            verified.count(slot.tag, self.value(slot)?.is_some());
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(verified.plus_lost(lost))
    }
}
