//! Merging a pack into a store.

use super::Pack;
use crate::admin::{Filter, Progress};
use crate::disk::{Access, Item};
use crate::format::record::{self, Record, Trailer};
use crate::format::slot::Slot;
use crate::session::Patience;
use crate::{Entry, Error, Selector, Store};
use std::ops::ControlFlow;

/// What an import did. Marks and notes come along, and are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Imported {
    /// Entries added.
    pub entries: u64,
    /// Entries whose key the store had. It keeps its own value.
    pub present: u64,
    /// Entries that the pack has lost.
    pub damaged: u64,
    /// Entries too large for the store's cap.
    pub refused: u64,
}

impl Store {
    /// Adds the selected entries of a pack. Each is checked first.
    pub fn import(&self, pack: &Pack, selector: &Selector, progress: Progress<'_>) -> Result<Imported, Error> {
        self.merge(pack, selector, &mut |_| true, progress)
    }

    /// Adds the entries, marks and notes that `keep` accepts. It may change their `apps`.
    pub fn import_where(
        &self,
        pack: &Pack,
        keep: &mut dyn FnMut(&mut Entry) -> bool,
        progress: Progress<'_>,
    ) -> Result<Imported, Error> {
        self.merge(pack, &Selector::default(), keep, progress)
    }

    fn merge(
        &self,
        pack: &Pack,
        selector: &Selector,
        keep: &mut dyn FnMut(&mut Entry) -> bool,
        progress: Progress<'_>,
    ) -> Result<Imported, Error> {
        let mut merge = Merge { store: self, pack, imported: Imported::default(), waiting: Vec::new(), bytes: 0 };
        let lost = pack.walk(selector, progress, |slot: &Slot, filter: &Filter<'_>| {
            match pack.entry(slot, filter)? {
                None => merge.imported.damaged += 1,
                Some(mut entry) => {
                    if filter.accepts_key(&entry.key) && keep(&mut entry) {
                        merge.add(entry)?;
                    }
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        merge.store_waiting()?;
        merge.imported.damaged += lost;
        Ok(merge.imported)
    }
}

struct Merge<'a> {
    store: &'a Store,
    pack: &'a Pack,
    imported: Imported,
    /// Checked values, which are quicker to store together.
    waiting: Vec<(Entry, Vec<u8>)>,
    bytes: usize,
}

impl Merge<'_> {
    fn add(&mut self, entry: Entry) -> Result<(), Error> {
        const BATCH_BYTES: usize = 128 << 10;
        const BATCH_ENTRIES: usize = 256;
        let (session, key) = (self.store.session(), entry.tagged_key());
        if session.disk()?.is_some_and(|disk| disk.get(key, Access::Copy).is_ok()) {
            session.write(Patience::Operator, |writer| writer.share(key, &entry.apps))?;
            self.imported.present += u64::from(entry.is_counted());
            return Ok(());
        }
        let record = Record::read(&self.pack.file, entry.slot.place, &entry.slot);
        let Some(value) = record::if_intact(record.and_then(|record| self.pack.decode(record)))? else {
            self.imported.damaged += 1;
            return Ok(());
        };
        self.bytes += entry.key.len() + value.len();
        self.waiting.push((entry, value));
        if self.bytes >= BATCH_BYTES || self.waiting.len() == BATCH_ENTRIES { self.store_waiting() } else { Ok(()) }
    }

    fn store_waiting(&mut self) -> Result<(), Error> {
        let waiting = std::mem::take(&mut self.waiting);
        let items = Vec::from_iter(waiting.iter().map(|(entry, value)| Item {
            key: entry.tagged_key(),
            value,
            trailer: Trailer::plain(value, 0),
            driver: &entry.driver,
            apps: &entry.apps,
        }));
        let refused = self.store.session().put_all(&items)?;
        self.imported.entries += waiting.iter().filter(|(entry, _)| entry.is_counted()).count() as u64 - refused;
        self.imported.refused += refused;
        self.bytes = 0;
        Ok(())
    }
}
