//! Taking in a store of format 1. Records are the same in both formats, so segments are only renamed.
//!
//! Until its index is deleted, lookups go to format 1 first and fall back on the new index. So at every
//! point each entry is found in one of them, and after a kill it is all simply done again.

use super::dictionaries;
use super::work::Maintenance;
use crate::Counters;
use crate::disk::folder::{CAP, LABELS, LOG, SHARES, dictionary_of};
use crate::disk::format_1::{self, Contents};
use crate::disk::index::LONG_WAIT;
use crate::disk::labels::Names;
use crate::disk::state::State;
use crate::errors::Failure;
use crate::format::record;
use crate::format::slot::{Place, SegmentId, Slot};
use crate::vfs::{Open, if_found};
use rustc_hash::{FxHashMap, FxHashSet};
use std::time::Duration;

/// Returns false if an old release is at its own upkeep there.
pub(super) fn migrate(work: &Maintenance<'_>) -> Result<bool, Failure> {
    let (folder, index) = (&work.disk.folder, &work.disk.index);
    let Some(no_upkeep) = format_1::lock(folder, "upkeep", Duration::from_secs(1))? else { return Ok(false) };
    let (files, mut names) = (folder.list(&folder.format_1)?, Names::default());
    let mut old = Contents::read(folder, &mut names)?;
    let segments: FxHashSet<_> = files.iter().filter_map(|(name, _)| SegmentId::from_name(name, true)).collect();
    old.slots.retain(|slot| segments.contains(&slot.place.segment));

    let mut renumbered = FxHashMap::default();
    for number in files.iter().filter_map(|(name, _)| dictionary_of(name)) {
        if let Some(dictionary) = record::if_intact(work.disk.segments.dictionary(SegmentId::of_format_1(0), number))? {
            renumbered.insert(number, dictionaries::install(work, dictionary.bytes())?);
        }
    }
    let shards = work.budget(&work.disk.inventory()?).shards_for(old.slots.len() as u64);
    if index.chains.current()?.shards() < shards {
        index.resize(shards)?;
    }
    for slot in &old.slots {
        work.checkpoint()?;
        let place = Place { segment: slot.place.segment.migrated(), ..slot.place };
        copy_slot(
            work,
            slot,
            &Slot { place, dictionary: renumbered.get(&slot.dictionary).map_or(0, |new| *new), ..*slot },
        )?;
    }
    // Only now, so that a migration which is abandoned again and again does not pile these up.
    State::update(folder, |_| {
        let known = Names::read(folder)?;
        folder.append(LABELS, &names.frames(|label| !known.knows(label)))?;
        old.shares.iter().try_for_each(|batch| folder.append(SHARES, &batch.to_frame()))?;
        old.log.iter().try_for_each(|batch| folder.append(LOG, &batch.to_frame()))
    })?;
    index.chains.sync()?;
    for name in [LABELS, SHARES, LOG, CAP] {
        if_found(folder.open(name, Open::Write).and_then(|file| file.sync()))?;
    }

    [&folder.top, &folder.own].into_iter().try_for_each(|folder_path| folder.vfs.sync_folder(folder_path))?;

    for segment in segments {
        if_found(folder.vfs.rename(&folder.segment_path(segment), &folder.segment_path(segment.migrated())))?;
    }
    folder.vfs.sync_folder(&folder.own)?;
    work.checkpoint()?;
    format_1::delete(folder)?;
    // On Windows the folder may not have been empty while that file was open.
    drop(no_upkeep);
    let _ = folder.remove(&folder.format_1);
    State::update(folder, |state| {
        state.counters = state.counters.plus_change(&Counters::default(), &old.counters);
        state.migrations += 1;
        Ok(())
    })?;
    index.chains.list().map(|_| true)
}

fn copy_slot(work: &Maintenance<'_>, old: &Slot, new: &Slot) -> Result<(), Failure> {
    let (disk, index) = (&work.disk, &work.disk.index);
    let is_still_there = || {
        format_1::find(&disk.folder, old.tag)
            .is_ok_and(|found| found.iter().flatten().any(|slot| slot.place == old.place))
    };
    let present: Vec<_> = index.chains.current()?.find(old.tag, true)?.into_iter().flatten().collect();
    if present.iter().any(|slot| (slot.place, slot.dictionary) == (new.place, new.dictionary)) {
        return Ok(());
    }
    let is_own = |slot: &Slot| disk.segments.suffix(old).is_ok_and(|record| disk.is_slot_of(record.key(), slot));
    // An old release has put the key since.
    if !present.is_empty() && is_still_there() {
        index.remove(old.tag, LONG_WAIT, &|slot| present.contains(slot) && is_own(slot))?;
    }
    loop {
        let chain = index.chains.current()?;
        match index.add(new, &is_own, &is_still_there) {
            Err(Failure::ShardFull) => index.grow(&chain, 1)?,
            added => return added.map(drop),
        }
    }
}
