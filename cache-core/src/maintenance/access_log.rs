//! Applying the log of uses to the index, and giving each reuse what it has earned.

use super::occupancy::Occupancy;
use super::work::Maintenance;
use crate::disk::folder::{LOG, SHARES, TAKEN_LOG};
use crate::disk::labels::Names;
use crate::disk::state::State;
use crate::disk::uses::Batch;
use crate::errors::Failure;
use crate::format::record::{ALIGN, Encoding, TRAILER_BYTES};
use crate::format::slot::Slot;
use crate::host;
use crate::policy::{self, Rewards};
use crate::vfs::if_found;
use std::io;

/// An entry that was used again.
struct Reuse {
    slot: Slot,
    previous_tick: u64,
    /// The place of its last use among all. Promotions keep this order, for the sake of readahead.
    order: (usize, usize),
}

/// Doing it twice, after a kill, does no harm.
pub(super) fn apply_log(work: &Maintenance<'_>, promotions: &mut Vec<Slot>) -> Result<(), Failure> {
    let folder = &work.disk.folder;
    let is_there = |name| if_found(folder.vfs.status(&folder.path(name))).map(|file| file.is_some());
    if is_there(TAKEN_LOG)? {
        apply_taken_log(work, promotions)?;
    }
    if is_there(LOG)? {
        State::update(folder, |_| folder.vfs.rename(&folder.path(LOG), &folder.path(TAKEN_LOG)))?;
        apply_taken_log(work, promotions)?;
    }
    Ok(())
}

fn apply_taken_log(work: &Maintenance<'_>, promotions: &mut Vec<Slot>) -> Result<(), Failure> {
    let folder = &work.disk.folder;
    let mut batches = Batch::read_all(folder, TAKEN_LOG)?;
    batches.sort_by_key(|batch| batch.tick);
    let mut reuses = record_uses(work, &batches)?;
    reuses.retain(|reuse| !reuse.slot.is_protected() || policy::is_compressed(&reuse.slot));
    if !reuses.is_empty() {
        reuses.sort_unstable_by_key(|reuse| reuse.order);
        reward(work, &reuses, promotions)?;
    }
    Ok(folder.remove(&folder.path(TAKEN_LOG))?)
}

fn record_uses(work: &Maintenance<'_>, batches: &[Batch]) -> Result<Vec<Reuse>, Failure> {
    let (folder, names) = (&work.disk.folder, Names::read(&work.disk.folder)?);
    let mut uses = host::with_capacity(batches.iter().map(|batch| batch.tags.len()).sum())?;
    for (number, batch) in batches.iter().enumerate() {
        uses.extend(batch.tags.iter().enumerate().map(|(place, tag)| (*tag, (number, place))));
    }
    uses.sort_unstable();

    let mut shares: Vec<_> = batches.iter().map(|batch| Batch { app: batch.app.clone(), ..Batch::default() }).collect();
    let mut reuses = host::with_capacity(uses.len())?;
    for of_entry in uses.chunk_by(|a, b| a.0 == b.0) {
        work.checkpoint()?;
        let (tag, order) = of_entry[of_entry.len() - 1];
        let (mut reuse, mut owner) = (None, None);
        work.disk.index.update_usage(tag, |slot| {
            let (mut usage, mut previous) = (slot.usage, None);
            for batch in of_entry.iter().map(|(_, (number, _))| &batches[*number]) {
                let tick = usage.tick(batch.tick);
                previous = Some(tick)
                    .filter(|tick| *tick < batch.tick && policy::is_reuse(slot, *tick, batch.run_start))
                    .or(previous);
                usage = usage.used(batch.tick, batch.date);
            }
            reuse = previous.map(|previous_tick| Reuse { slot: Slot { usage, ..*slot }, previous_tick, order });
            owner = Some(names.app(slot.label));
            usage
        })?;
        reuses.extend(reuse);
        for (_, (number, _)) in of_entry {
            if owner.is_some_and(|owner| owner != batches[*number].app) {
                host::push(&mut shares[*number].tags, tag)?;
            }
        }
    }
    let mut shares = shares.iter().filter(|batch| !batch.tags.is_empty());
    match shares.try_for_each(|batch| folder.append(SHARES, &batch.to_frame())) {
        // A purge must work on a full disk.
        Err(error) if error.kind() != io::ErrorKind::StorageFull => Err(error.into()),
        _ => Ok(reuses),
    }
}

fn reward(work: &Maintenance<'_>, reuses: &[Reuse], promotions: &mut Vec<Slot>) -> Result<(), Failure> {
    // Taken only now, so that entries are compared with the tiers as these uses have left them.
    let occupancy = Occupancy::take(work)?;
    let (mut rewards, mut plan) = (Rewards::new(&occupancy.stats), Vec::new());
    for Reuse { slot, previous_tick, .. } in reuses {
        work.checkpoint()?;
        if rewards.protect(slot, *previous_tick).is_some() {
            work.disk.index.update_usage(slot.tag, |slot| slot.usage.protected())?;
        }
        let plain_bytes = || {
            let suffix =
                work.disk.segments.suffix(slot).ok().filter(|suffix| suffix.trailer.encoding != Encoding::Plain)?;
            Some(
                (u64::from(suffix.trailer.value_len) + (suffix.key().len() + TRAILER_BYTES) as u64)
                    .next_multiple_of(ALIGN),
            )
        };
        if rewards.promote(slot, *previous_tick, plain_bytes) {
            host::push(&mut plan, *slot)?;
        }
    }
    if !plan.is_empty() {
        *promotions = plan;
    }
    Ok(())
}
