//! Upkeep: applying the log, tending the index, and compressing, promoting and evicting entries.
//!
//! It works in steps, through files of its own, and shares no lock of this process with the host.
//! Each step starts from what the files say, so one can be abandoned anywhere, and any process can
//! take the next.

mod access_log;
mod dictionaries;
mod lock;
mod migrate;
mod moves;
mod occupancy;
mod reclaim;
mod work;

pub(crate) use work::{Maintenance, Urgency};

use crate::disk::claim::Claim;
use crate::disk::index::SHARD_SLOTS;
use crate::disk::inventory::Inventory;
use crate::disk::state;
use crate::errors::Failure;
use crate::format::codec::Effort;
use crate::format::slot::Slot;
use crate::policy::{self, Budget, Job};
use occupancy::Occupancy;
use rustc_hash::FxHashSet;

pub(crate) use reclaim::{compress_all, reclaim, rewrite_shares};

/// Whether a step would probably find work, as far as the files' lengths tell.
pub(crate) fn is_due(inventory: &Inventory, budget: &Budget) -> bool {
    budget.is_pressed(inventory.used, inventory.hot_bytes())
        || inventory.tables > 1
        || inventory.log_bytes > budget.log
        || inventory.awaits_migration
}

/// Brings every entry and every use into one table of the index, for a job that goes by that alone.
pub(crate) fn consolidate(work: &Maintenance<'_>) -> Result<(), Failure> {
    if work.disk.index.chains.list()?.has_format_1 && !migrate::migrate(work)? {
        return Err(Failure::Busy);
    }
    while work.drain_index()? {}
    access_log::apply_log(work, &mut Vec::new())
}

/// Takes one step towards having nothing left to do, and room for `needed` more bytes. Returns
/// whether it found work. `promotions` are what earlier steps have planned and not yet done.
pub(crate) fn step(work: &Maintenance<'_>, needed: u64, promotions: &mut Vec<Slot>) -> Result<bool, Failure> {
    if work.disk.index.chains.current()?.has_format_1 && work.disk.inventory()?.awaits_migration {
        return migrate::migrate(work);
    }
    if work.drain_index()? {
        return Ok(true);
    }
    access_log::apply_log(work, promotions)?;
    let mut occupancy = Occupancy::take(work)?;
    if tend_index(work, &occupancy)? {
        return Ok(true);
    }
    let room = occupancy.stats.budget.ceiling.saturating_sub(occupancy.stats.used + needed);
    // Before the hot tier is trimmed, or what has just been used would be its stalest.
    if !promotions.is_empty() && room >= occupancy.stats.budget.segment {
        moves::promote(work, &occupancy, promotions)?;
        return Ok(true);
    }
    while let Some(job) = policy::next_job(&occupancy.stats, needed) {
        if let Some(claim) = Claim::take(&work.disk.folder, job.segment)? {
            clear(work, &occupancy, claim, job)?;
            return Ok(true);
        }
        occupancy.stats.segments.iter_mut().for_each(|segment| segment.is_busy |= segment.id == job.segment);
    }
    promotions.clear();
    state::write_favourites(&work.disk.folder, &policy::favourites(&occupancy.stats))?;
    reclaim::drop_unused(work, &occupancy, false)?;
    Ok(false)
}

/// The entries that are not kept become ghosts, with no write to the index.
fn clear(work: &Maintenance<'_>, occupancy: &Occupancy, claim: Claim, job: Job) -> Result<(), Failure> {
    let mut slots = work.slots_in(&claim)?;
    let evicted = slots.iter().filter(|slot| slot.tag.is_counted() && !job.keep.accepts(slot)).count();
    slots.retain(|slot| job.keep.accepts(slot));
    let effort = if occupancy.stats.has_room_to_spare() { Effort::Loose } else { Effort::Tight };
    let needs_sync = !claim.is_young(work.disk.folder.vfs.date());
    moves::compress(work, occupancy, &mut slots, effort, needs_sync)?;
    if needs_sync {
        work.delete(claim).map(drop)?
    } else {
        claim.delete(&work.disk.folder)?
    }
    work.evicted.set(work.evicted.get() + evicted as u64);
    Ok(())
}

/// Forgets the oldest ghosts when there are too many, and shrinks an index that is mostly empty.
fn tend_index(work: &Maintenance<'_>, occupancy: &Occupancy) -> Result<bool, Failure> {
    const BLOATED: u64 = 3;
    let (entries, mut ghosts) =
        (occupancy.entries(), occupancy.ghosts.iter().map(|segment| segment.entries).sum::<u64>());
    let allowed = (entries / 2).min(occupancy.stats.budget.roomy_index / 64);
    if ghosts > allowed + allowed / 4 + SHARD_SLOTS as u64 / 4 {
        let oldest = occupancy.ghosts.iter().take_while(|segment| {
            let is_too_many = ghosts > allowed;
            ghosts -= segment.entries;
            is_too_many
        });
        let oldest: FxHashSet<_> = oldest.map(|segment| segment.id).collect();
        let is_old = |slot: &Slot| oldest.contains(&slot.place.segment);
        // A sample goes last, or a working set far over the cap would never be seen to return.
        if work.sweep(|slot| is_old(slot) && slot.tag.sixteenth() != 0)? || work.sweep(is_old)? {
            return Ok(true);
        }
    }
    let (fitted, chain) = (occupancy.stats.budget.shards_for(entries + ghosts), work.disk.index.chains.current()?);
    let is_bloated = chain.table_count() == 1 && u64::from(chain.shards()) > BLOATED * u64::from(fitted);
    if is_bloated {
        work.disk.index.resize(fitted)?;
    }
    Ok(is_bloated)
}
