//! The index, which leads from a tag to its slot.
//!
//! It is a chain of hash tables, and as a rule just one. A writer that finds a shard full starts a
//! larger table, and maintenance later drains the older ones into it.
//!
//! Nobody can be kept from writing: a put or a removal that has waited for a lock in vain goes on
//! without it. It then writes only where the holder will not, and retires what the holder might.

mod chain;
mod copy;
mod layout;
mod outline;
mod snapshot;
mod table;
mod vacancy;
mod writers;

pub(crate) use chain::Chain;
pub(crate) use copy::TableCopy;
pub(crate) use layout::{SHARD_BYTES, SHARD_SLOTS};
pub(crate) use snapshot::Recalled;
pub(crate) use table::Matches;
pub(crate) use vacancy::Vacancy;
pub(crate) use writers::LEASE;

use super::folder::Folder;
use crate::errors::Failure;
use crate::format::slot::{Place, Slot, Usage};
use crate::format::tag::Tag;
use chain::Chains;
use rustc_hash::FxHashSet;
use std::io::{self, ErrorKind};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;
use table::{Cell, Shard, Table};

/// How long maintenance and bulk loads wait for a shard, whose holder may be a slow thread.
pub(crate) const LONG_WAIT: Duration = Duration::from_secs(3);
/// Each table takes a descriptor, and a read in every lookup.
const MAX_TABLES: usize = 10;

/// Whether a slot with the right tag is the wanted key's, and not another's with the same hash.
pub(crate) type IsOwn<'a> = &'a dyn Fn(&Slot) -> bool;
/// Asked between shards, and fails if the work is to stop.
pub(crate) type Checkpoint<'a> = &'a dyn Fn() -> Result<(), Failure>;

pub(crate) struct Index {
    pub chains: Chains,
}

impl Chain {
    /// The slots that carry `tag`, the newest first.
    #[inline(always)]
    pub fn find(&self, tag: Tag, is_thorough: bool) -> io::Result<Matches> {
        let mut found = Matches::new();
        // A put fills the last table before it clears the others, so in this order one of the two is seen.
        for table in &self.tables {
            let older = found.len();
            table.find(tag, is_thorough, &mut found)?;
            if older > 0 {
                found.rotate_left(older);
            }
        }
        Ok(found)
    }

    pub fn may_grow(&self) -> bool {
        self.tables.len() < MAX_TABLES
    }

    /// The shards of the table that would come next: larger than the last by three quarters.
    pub fn next_shards(&self) -> u32 {
        (self.shards() * 7).div_ceil(4)
    }

    fn lock_home(&self, tag: Tag, patience: Duration) -> Result<Shard<'_>, Failure> {
        let last = self.tables.last().ok_or(Failure::ShardFull)?;
        Ok(last.lock(last.home(tag).0, patience)?)
    }

    fn older(&self) -> &[Arc<Table>] {
        self.tables.split_last().map_or(&[], |(_, older)| older)
    }

    /// Clears a key's slots in the older tables and then in `home`, all but the one at `kept`. A copy
    /// is reserved before its original is confirmed, so in this order no copy is missed.
    fn clear_key(&self, home: &mut Shard<'_>, tag: Tag, is_own: IsOwn<'_>, kept: Option<usize>) -> io::Result<bool> {
        let mut any = false;
        let mut clear = |shard: &mut Shard<'_>, kept| {
            let mut own = shard.positions_of_key(tag, is_own).into_iter().filter(|at| Some(*at) != kept);
            own.try_for_each(|at| shard.clear(at).map(|()| any = true))
        };
        self.older().iter().try_for_each(|table| clear(&mut table.read(table.home(tag).0)?, None))?;
        if !home.is_locked {
            home.reread()?;
        }
        clear(home, kept).map(|()| any)
    }
}

impl Index {
    pub fn new(folder: Arc<Folder>) -> Index {
        Index { chains: Chains::new(folder) }
    }

    /// Makes `slot` its key's only one.
    #[inline]
    pub fn put(&self, slot: &Slot, patience: Duration, is_own: IsOwn<'_>) -> Result<(), Failure> {
        let is_own = &|other: &Slot| other.place == slot.place || is_own(other);
        self.chains.change(|chain| {
            let mut home = chain.lock_home(slot.tag, patience)?;
            let own = home.positions_of_key(slot.tag, is_own);
            let at = match own.first() {
                Some(at) if home.is_locked => *at,
                _ => home.vacancy(slot.tag)?.ok_or(Failure::ShardFull)?,
            };
            home.fill(at, slot)?;
            if own.len() > 1 || !home.is_locked || chain.tables.len() > 1 {
                chain.clear_key(&mut home, slot.tag, is_own, Some(at))?;
            }
            Ok(())
        })
    }

    /// Returns whether the key had a slot.
    pub fn remove(&self, tag: Tag, patience: Duration, is_own: IsOwn<'_>) -> Result<bool, Failure> {
        let mut any = false;
        self.chains.change(|chain| {
            if !chain.tables.is_empty() {
                let mut home = chain.lock_home(tag, patience)?;
                any |= chain.clear_key(&mut home, tag, is_own, None)?;
            }
            Ok(())
        })?;
        Ok(any)
    }

    /// Adds `slot` if its key has none, and `is_wanted` holds once no writer can overlook it.
    pub fn add(&self, slot: &Slot, is_own: IsOwn<'_>, is_wanted: &dyn Fn() -> bool) -> Result<bool, Failure> {
        self.chains.change(|chain| {
            let mut home = chain.lock_home(slot.tag, LONG_WAIT)?;
            if !home.is_locked {
                return Err(Failure::Busy);
            }
            let at = home.reserve(slot.tag)?.ok_or(Failure::ShardFull)?;
            let present: Vec<_> = chain.find(slot.tag, true)?.into_iter().flatten().collect();
            let is_added = present.iter().any(|other| other.place == slot.place);
            let is_free = !present.iter().any(|other| other.place != slot.place && is_own(other)) && is_wanted();
            // After a change of chain, the slot may lie in a table that has been drained already.
            if is_free {
                home.amend(at, slot)?
            } else {
                home.clear(at)?
            }
            if is_free && is_added {
                chain.clear_key(&mut home, slot.tag, &|other| other.place == slot.place, Some(at))?;
            }
            Ok(is_free)
        })
    }

    /// Points an entry to a copy of its record, unless it has been replaced or removed. If its shard
    /// stays locked, it is left as it is.
    pub fn repoint(&self, from: Place, copy: &Slot) -> Result<(), Failure> {
        self.chains.change(|chain| {
            for table in &chain.tables {
                let mut shard = table.lock(table.home(copy.tag).0, LONG_WAIT)?;
                for at in shard.positions_of(copy.tag) {
                    match shard.cell(at) {
                        Cell::Full(Slot { place, usage, .. }) if place == from && shard.is_locked => {
                            shard.amend(at, &Slot { usage, ..*copy })?;
                        }
                        _ => {}
                    }
                }
            }
            Ok(())
        })
    }

    /// Rewrites the usage of a tag's slots. It takes no lock: at worst, another entry gets it.
    pub fn update_usage(&self, tag: Tag, mut update: impl FnMut(&Slot) -> Usage) -> Result<(), Failure> {
        for table in &self.chains.current()?.tables {
            let mut shard = table.read(table.home(tag).0)?;
            for at in shard.positions_of(tag) {
                let Cell::Full(slot) = shard.cell(at) else { continue };
                let usage = update(&slot);
                if usage != slot.usage {
                    shard.set_usage(at, usage)?;
                }
            }
        }
        Ok(())
    }

    /// Starts the next table, of at least `min_shards`.
    pub fn grow(&self, chain: &Chain, min_shards: u32) -> Result<(), Failure> {
        if chain.may_grow() {
            self.chains.extend(chain, chain.next_shards().max(min_shards))
        } else {
            Err(Failure::Busy)
        }
    }

    /// Starts a table of another size, for [`Index::drain`] to fill.
    pub fn resize(&self, shards: u32) -> Result<(), Failure> {
        self.chains.extend(&*self.chains.current()?, shards)
    }

    /// Copies the older tables' slots to the last, and deletes them. Returns false if a shard stayed locked.
    pub fn drain(&self, checkpoint: Checkpoint<'_>) -> Result<bool, Failure> {
        let (tables, is_complete) = self.chains.change(|chain| {
            let Some(last) = chain.tables.last() else { return Ok((Vec::new(), true)) };
            let is_current = || self.chains.current().is_ok_and(|now| std::ptr::eq(&*now, chain));
            let mut is_complete = true;
            for number in 0..last.name.shards {
                checkpoint()?;
                let mut shard = last.lock(number, LONG_WAIT)?;
                is_complete &= shard.is_locked;
                for table in chain.older().iter().rev().filter(|_| is_complete) {
                    for source in table.overlapping(last, number) {
                        let Some(source) = if_readable(table.read(source))? else { continue };
                        copy_slots(source, &mut shard, |tag| last.home(tag).0 == number, is_current)?;
                    }
                }
            }
            Ok((chain.tables.clone(), is_complete))
        })?;
        if is_complete {
            self.chains.delete_older(&tables)?;
        }
        Ok(is_complete)
    }

    /// Empties the slots that `is_unwanted` accepts, and all that are damaged or retired: in the last
    /// table, and there in the shard of `only` or in all. Returns how many counted as entries, and
    /// whether any was emptied.
    pub fn sweep(
        &self,
        only: Option<Tag>,
        patience: Duration,
        is_unwanted: &mut dyn FnMut(&Slot) -> Result<bool, Failure>,
    ) -> Result<(u64, bool), Failure> {
        let (mut entries, mut any) = (0, false);
        self.chains.change(|chain| {
            let Some(last) = chain.tables.last() else { return Ok(()) };
            for number in only.map_or(0..last.name.shards, |tag| last.home(tag).0..last.home(tag).0 + 1) {
                let mut shard = last.lock(number, patience)?;
                if !shard.is_locked {
                    continue;
                }
                for (at, cell) in shard.cells().collect::<Vec<_>>() {
                    match cell {
                        Cell::Full(slot) if is_unwanted(&slot)? => entries += u64::from(slot.tag.is_counted()),
                        Cell::Empty | Cell::Full(_) => continue,
                        _ => {}
                    }
                    shard.clear(at)?;
                    any = true;
                }
                shard.clear_needless_flags()?;
            }
            Ok(())
        })?;
        Ok((entries, any))
    }

    /// Visits every slot once; a damaged one as `None`. One that changes meanwhile may be missed.
    pub fn scan(
        &self,
        mut visit: impl FnMut(Option<Slot>) -> Result<ControlFlow<()>, Failure>,
    ) -> Result<ControlFlow<()>, Failure> {
        let (chain, mut seen) = (self.chains.current()?, FxHashSet::default());
        let mut is_copy = |slot: &Slot| -> io::Result<bool> {
            Ok(chain.tables.len() > 1 && seen.try_reserve(1).map(|()| !seen.insert((slot.tag, slot.place)))?)
        };
        for table in chain.tables.iter().rev() {
            for number in 0..table.name.shards {
                let Some(shard) = if_readable(table.read(number))? else { continue };
                for (at, mut cell) in shard.cells() {
                    if cell == Cell::Damaged {
                        // It may have been read in mid-write.
                        cell = table.read(number)?.cell(at);
                    }
                    let flow = match cell {
                        Cell::Full(slot) if !is_copy(&slot)? => visit(Some(slot))?,
                        Cell::Damaged => visit(None)?,
                        _ => continue,
                    };
                    if flow.is_break() {
                        return Ok(flow);
                    }
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Visits every intact slot.
    pub fn for_each(&self, mut visit: impl FnMut(Slot) -> Result<(), Failure>) -> Result<(), Failure> {
        self.scan(|slot| slot.map_or(Ok(()), &mut visit).map(ControlFlow::Continue)).map(drop)
    }
}

fn if_readable<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::InvalidData => Ok(None),
        other => other.map(Some),
    }
}

/// Reserves each copy, then confirms that its original is still there, and only then completes it.
fn copy_slots(
    mut source: Shard<'_>,
    to: &mut Shard<'_>,
    belongs: impl Fn(Tag) -> bool,
    is_current: impl Fn() -> bool,
) -> Result<(), Failure> {
    let mut reserved = Vec::new();
    for (from, slot) in source.slots().filter(|(_, slot)| belongs(slot.tag)) {
        let is_copy = |at: &usize| matches!(to.cell(*at), Cell::Full(other) if other.place == slot.place);
        if !to.positions_of(slot.tag).iter().any(is_copy) {
            reserved.push((from, slot, to.reserve(slot.tag)?.ok_or(Failure::ShardFull)?));
        }
    }
    if reserved.is_empty() {
        return Ok(());
    }
    source.reread()?;
    // Writers no longer clear their keys in a table that has been deleted.
    let is_trusted = is_current();
    reserved.into_iter().try_for_each(|(from, seen, at)| match source.cell(from) {
        Cell::Full(slot) if is_trusted && slot.tag == seen.tag => Ok(to.amend(at, &slot)?),
        _ => Ok(to.clear(at)?),
    })
}
