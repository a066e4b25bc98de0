//! Reading a pack in place. It is never mapped, since nothing keeps its owner from shrinking it.

use super::header::{self, Header};
use crate::admin::{Filter, Progress};
use crate::disk::Found;
use crate::format::codec::Decoders;
use crate::format::dictionary::Dictionary;
use crate::format::labels::{self, Labels};
use crate::format::record::{self, Fault, Record};
use crate::format::slot::{Slot, TaggedKey};
use crate::format::table::Table;
use crate::os::File;
use crate::{Entry, Error, Hit, Miss, Selector, Verified};
use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// An open pack. Opening reads its header and nothing else.
pub struct Pack {
    pub(super) file: File,
    header: Header,
    dictionary: OnceLock<Option<Arc<Dictionary>>>,
    decoders: Decoders,
}

impl Pack {
    /// Opens the pack at `path`.
    pub fn open(path: &Path) -> Result<Pack, Error> {
        Pack::new(File::open(path)?)
    }

    /// Reads a pack from a file that is already open.
    pub fn from_file(file: std::fs::File) -> Result<Pack, Error> {
        Pack::new(File::new(file))
    }

    fn new(file: File) -> Result<Pack, Error> {
        Ok(Pack { header: Header::read(&file)?, file, dictionary: OnceLock::new(), decoders: Decoders::default() })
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
        self.file.len().is_ok_and(|len| len < self.header.len)
    }

    fn table(&self, shard: usize) -> Table<'_> {
        let section = &self.header.sections[shard];
        Table { file: &self.file, map: None, start: section.table_start(), buckets: section.buckets, shard }
    }

    fn dictionary(&self) -> Result<Arc<Dictionary>, Fault> {
        if self.dictionary.get().is_none() {
            let dictionary = Dictionary::read(&self.file, header::LEN, self.header.dictionary_len)?;
            let _ = self.dictionary.set(dictionary.map(Arc::new));
        }
        self.dictionary.get().cloned().flatten().ok_or(Fault::Damaged)
    }

    pub(super) fn decode(&self, record: Record) -> Result<Vec<u8>, Fault> {
        self.decoders.decode(record, || self.dictionary())
    }

    pub(super) fn get(&self, key: TaggedKey<'_>) -> Result<Found, Miss> {
        let mut miss = Miss::Absent;
        for found in self.table(key.tag.shard()).matches(key.tag).map_err(|_| Miss::Off)? {
            let record = found.slot.ok_or(Fault::Damaged).and_then(|slot| Record::read(&self.file, slot.place, &slot));
            if record.as_ref().is_ok_and(|record| record.key() != key.key) {
                continue;
            }
            match record.and_then(|record| Ok((record.trailer, self.decode(record)?))) {
                Ok((trailer, value)) => return Ok(Found { value: Hit::owned(value), trailer }),
                Err(_) => miss = Miss::Damaged,
            }
        }
        Err(miss)
    }

    /// An entry's value.
    pub fn read(&self, entry: &Entry) -> Result<Vec<u8>, Miss> {
        Ok(self.get(entry.tagged_key())?.value.into_vec())
    }

    /// Visits each selected slot, in the order of the records. Returns how many entries the
    /// tables have lost.
    pub(super) fn walk(
        &self,
        selector: &Selector,
        progress: Progress<'_>,
        mut visit: impl FnMut(&Slot, &Filter<'_>) -> Result<ControlFlow<()>, Error>,
    ) -> Result<u64, Error> {
        let (mut lost, mut done) = (0, 0);
        let total = self.header.sections.iter().map(|section| u64::from(section.slots)).sum();
        for (shard, section) in self.header.sections.iter().enumerate() {
            let labels = Labels::parse(
                &self
                    .file
                    .read_at(section.start, u64::from(section.labels_len).min(labels::MAX_FILE_BYTES) as usize)?,
            );
            let mut filter = Filter::new(selector, &labels, crate::os::now_millis());
            let mut slots = self.table(shard).slots()?;
            let counted = slots.iter().filter(|slot| slot.tag.is_counted()).count() as u32;
            let any_lost = (slots.len() as u32) < section.slots;
            lost += u64::from(section.entries.saturating_sub(counted).max(any_lost.into()));
            slots.sort_unstable_by_key(|slot| slot.place);
            for slot in slots {
                if filter.accepts_slot(&slot) && visit(&slot, &filter)?.is_break() {
                    return Ok(lost);
                }
                done += 1;
                progress(done.min(total), total);
            }
        }
        Ok(lost)
    }

    /// `None` if the record's key is damaged.
    pub(super) fn entry(&self, slot: &Slot, filter: &Filter<'_>) -> io::Result<Option<Entry>> {
        Ok(record::if_intact(Record::read_suffix(&self.file, slot.place, slot))?
            .map(|record| Entry::new(slot, &record, filter.labels, 0)))
    }

    /// Visits the selected entries. Those whose key is damaged are left out.
    pub fn for_each(&self, selector: &Selector, visit: &mut dyn FnMut(&Entry) -> ControlFlow<()>) -> Result<(), Error> {
        let visit_slot = |slot: &Slot, filter: &Filter<'_>| {
            let entry =
                self.entry(slot, filter)?.filter(|entry| selector.counts(slot.tag) && filter.accepts_key(&entry.key));
            Ok(entry.map_or(ControlFlow::Continue(()), |entry| visit(&entry)))
        };
        self.walk(selector, &mut |_, _| {}, visit_slot).map(drop)
    }

    /// Reads and checks every entry. Those that a cut has taken count as damaged.
    pub fn verify(&self, progress: Progress<'_>) -> Result<Verified, Error> {
        let mut verified = Verified::default();
        let lost = self.walk(&Selector::default(), progress, |slot, _| {
            let value =
                record::if_intact(Record::read(&self.file, slot.place, slot).and_then(|record| self.decode(record)))?;
            verified.count(Some(slot), value.is_some());
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(Verified { entries: verified.entries + lost, damaged: verified.damaged + lost })
    }
}
