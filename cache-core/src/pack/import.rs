//! Merging a pack into a store.

use super::Pack;
use crate::admin::{Filter, Progress};
use crate::disk::{Access, Item};
use crate::format::record::{self, Record, Trailer};
use crate::format::slot::Slot;
use crate::outcome::Trouble;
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
        let mut imported = Imported::default();
        let lost = pack.walk(selector, progress, |slot: &Slot, filter: &Filter<'_>| {
            match pack.entry(slot, filter)? {
                None => imported.damaged += 1,
                Some(mut entry) => {
                    if filter.accepts_key(&entry.key) && keep(&mut entry) {
                        self.merge_entry(pack, &entry, &mut imported)?;
                    }
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        imported.damaged += lost;
        Ok(imported)
    }

    fn merge_entry(&self, pack: &Pack, entry: &Entry, imported: &mut Imported) -> Result<(), Error> {
        let (session, key, count) = (self.session(), entry.tagged_key(), u64::from(entry.is_counted()));
        if session.disk()?.is_some_and(|disk| disk.get(key, Access::Copy).is_ok()) {
            session.write(Patience::Operator, |writer| writer.share(key, &entry.apps))?;
            imported.present += count;
            return Ok(());
        }
        let record = Record::read(&pack.file, entry.slot.place, &entry.slot);
        let Some(value) = record::if_intact(record.and_then(|record| pack.decode(record)))? else {
            imported.damaged += 1;
            return Ok(());
        };
        let item =
            Item { key, value: &value, trailer: Trailer::plain(&value, 0), driver: &entry.driver, apps: &entry.apps };
        match session.put(&item, Patience::Operator) {
            Ok(()) => imported.entries += count,
            Err(Trouble::TooLarge) => imported.refused += count,
            Err(trouble) => return Err(trouble.into()),
        }
        Ok(())
    }
}
