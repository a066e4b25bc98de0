//! A store as people think of it: entries, each with a driver, applications and a last use.
//! Reading it changes nothing.

use super::folder::{LOG, SHARES, TAKEN_LOG};
use super::format_1;
use super::inventory::Inventory;
use super::labels::Names;
use super::reader::Disk;
use super::uses::Batch;
use crate::errors::Failure;
use crate::format::slot::Slot;
use crate::format::tag::Tag;
use crate::host;
use rustc_hash::{FxHashMap, FxHashSet};
use std::io;
use std::ops::ControlFlow;

pub(crate) struct Catalog<'a> {
    pub disk: &'a Disk,
    pub inventory: Inventory,
    pub names: Names,
    pub today: u32,
    pub old: format_1::Contents,
    /// The applications that shares and the log name, sorted.
    apps: Vec<String>,
    /// Each entry with the index of an application that has used it, sorted.
    shares: Vec<(Tag, u32)>,
    /// The tick and date of last uses that are still in the log.
    logged: FxHashMap<Tag, (u64, u32)>,
}

/// What a scan comes across.
pub(crate) enum Seen {
    Entry(Slot),
    Ghost(Slot),
    Damaged,
}

impl<'a> Catalog<'a> {
    pub fn read(disk: &'a Disk) -> Result<Catalog<'a>, Failure> {
        let (folder, mut names) = (&*disk.folder, Names::read(&disk.folder)?);
        let has_format_1 = disk.index.chains.list()?.has_format_1;
        let old = if has_format_1 { format_1::Contents::read(folder, &mut names)? } else { Default::default() };
        // In the order in which maintenance moves a batch, so that none is missed.
        let [log, taken, shares] = [LOG, TAKEN_LOG, SHARES].map(|name| Batch::read_all(folder, name));
        let (log, taken, shares) = (log?, taken?, shares?);
        let uses = || log.iter().chain(&taken).chain(&old.log);

        let mut logged = FxHashMap::default();
        for batch in uses() {
            logged.try_reserve(batch.tags.len()).map_err(io::Error::from)?;
            for tag in &batch.tags {
                let last: &mut (u64, u32) = logged.entry(*tag).or_default();
                *last = (batch.tick, batch.date).max(*last);
            }
        }
        let mut batches: Vec<_> =
            uses().chain(&shares).chain(&old.shares).filter(|batch| !batch.app.is_empty()).collect();
        batches.sort_unstable_by_key(|batch| &batch.app);
        let (mut apps, mut shares) =
            (Vec::new(), host::with_capacity(batches.iter().map(|batch| batch.tags.len()).sum())?);
        for of_app in batches.chunk_by(|a, b| a.app == b.app) {
            shares.extend(of_app.iter().flat_map(|batch| &batch.tags).map(|tag| (*tag, apps.len() as u32)));
            apps.push(of_app[0].app.clone());
        }
        shares.sort_unstable();
        shares.dedup();
        Ok(Catalog { disk, inventory: disk.inventory()?, names, today: folder.vfs.date(), old, apps, shares, logged })
    }

    /// The applications that have used an entry, besides the one that put it.
    #[inline]
    pub fn sharers(&self, slot: &Slot) -> impl Iterator<Item = &str> {
        let (tag, label) = (slot.tag, slot.label);
        let shares = &self.shares[self.shares.partition_point(|(shared, _)| *shared < tag)..];
        let apps =
            shares.iter().take_while(move |(shared, _)| *shared == tag).map(|(_, app)| &*self.apps[*app as usize]);
        apps.filter(move |app| *app != self.names.app(label))
    }

    /// All the applications that have used an entry, sorted.
    pub fn apps(&self, slot: &Slot) -> Vec<&str> {
        let mut apps: Vec<_> = self.sharers(slot).chain([self.names.app(slot.label)]).collect();
        apps.retain(|app| !app.is_empty());
        apps.sort_unstable();
        apps
    }

    /// Visits every slot, with its latest use.
    pub fn scan(&self, mut visit: impl FnMut(Seen) -> Result<ControlFlow<()>, Failure>) -> Result<(), Failure> {
        let mut presence = self.inventory.presence(&self.disk.folder);
        let up_to_date = |slot: Slot| match self.logged.get(&slot.tag) {
            Some(&(tick, date)) => Slot { usage: slot.usage.used(tick, date), ..slot },
            None => slot,
        };
        let mut in_format_1 = FxHashSet::default();
        for slot in self.old.slots.iter().filter(|slot| presence.has(slot.place.segment)) {
            in_format_1.insert(slot.tag);
            if visit(Seen::Entry(up_to_date(*slot)))?.is_break() {
                return Ok(());
            }
        }
        let scan = self.disk.index.scan(|slot| match slot {
            None => visit(Seen::Damaged),
            Some(slot) if in_format_1.contains(&slot.tag) => Ok(ControlFlow::Continue(())),
            Some(slot) if presence.has(slot.place.segment) => visit(Seen::Entry(up_to_date(slot))),
            Some(slot) => visit(Seen::Ghost(slot)),
        });
        scan.map(drop)
    }

    /// Visits the entries that `is_wanted` accepts, some tens of thousands at a time, and those in the
    /// order of their records: neighbours on disk share an open file, and often a page.
    pub fn for_each(
        &self,
        mut is_wanted: impl FnMut(&Slot) -> bool,
        mut visit: impl FnMut(Slot) -> Result<ControlFlow<()>, Failure>,
    ) -> Result<(), Failure> {
        const BATCH: usize = 1 << 16;
        let mut visit_all = |batch: &mut Vec<Slot>| {
            batch.sort_unstable_by_key(|slot| slot.place);
            let ended = batch.drain(..).map(&mut visit).find(|flow| !matches!(flow, Ok(ControlFlow::Continue(()))));
            ended.unwrap_or(Ok(ControlFlow::Continue(())))
        };
        let mut batch = Vec::new();
        self.scan(|seen| {
            match seen {
                Seen::Entry(slot) if is_wanted(&slot) => host::push(&mut batch, slot)?,
                _ => {}
            }
            if batch.len() == BATCH { visit_all(&mut batch) } else { Ok(ControlFlow::Continue(())) }
        })?;
        visit_all(&mut batch).map(drop)
    }
}
