//! Giving space back: what nothing uses any more and, for the operator, all that can be had now.

use super::moves::{self, Moves};
use super::occupancy::Occupancy;
use super::work::Maintenance;
use crate::disk::catalog::Catalog;
use crate::disk::claim::Claim;
use crate::disk::folder::{LABELS, SHARES, dictionary_name};
use crate::disk::labels::Names;
use crate::disk::state::State;
use crate::disk::uses::Batch;
use crate::errors::Failure;
use crate::format::codec::Effort;
use crate::format::record::{Encoding, Record};
use crate::format::slot::{SegmentId, Slot, Tier};
use crate::policy::cold_tier;
use crate::{Progress, host};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::ControlFlow;

/// Drops the dictionaries that no slot names. Drops such labels and shares too, if their files have
/// doubled or `is_thorough`.
pub(super) fn drop_unused(work: &Maintenance<'_>, occupancy: &Occupancy, is_thorough: bool) -> Result<(), Failure> {
    let (folder, inventory) = (&work.disk.folder, &occupancy.inventory);
    let used: FxHashSet<_> = occupancy.bytes.keys().map(|(_, dictionary)| *dictionary).collect();
    let mut unused = inventory.dictionaries.iter().filter(|number| !used.contains(number));
    unused.try_for_each(|number| folder.remove(&folder.path(&dictionary_name(*number))))?;
    if !is_thorough && inventory.names_bytes <= 2 * inventory.state.tidy_bytes + occupancy.stats.budget.log {
        return Ok(());
    }
    let shares_bytes = rewrite_shares(work, |_, _| true)?;
    // A writer adds its label before its slot. A second look keeps the gap short.
    let labels: FxHashSet<_> = Occupancy::take(work)?.bytes.into_keys().map(|(label, _)| label).collect();
    let names = Names::read(folder)?.frames(|label| labels.contains(&label));
    folder.replace(LABELS, &names)?;
    Ok(State::update(folder, |state| {
        state.tidy_bytes = shares_bytes + names.len() as u64;
        Ok(())
    })?)
}

/// Writes each share of a live entry that `is_kept` accepts, once. Returns the file's length.
pub(crate) fn rewrite_shares(work: &Maintenance<'_>, is_kept: impl Fn(&Slot, &str) -> bool) -> Result<u64, Failure> {
    let (catalog, mut by_app) = (Catalog::read(&work.disk)?, FxHashMap::<&str, Vec<_>>::default());
    catalog.for_each(
        |slot| catalog.sharers(slot).next().is_some(),
        |slot| {
            let mut kept = catalog.sharers(&slot).filter(|app| is_kept(&slot, app));
            kept.try_for_each(|app| host::push(by_app.entry(app).or_default(), slot.tag))?;
            Ok(ControlFlow::Continue(()))
        },
    )?;
    let mut frames = Vec::new();
    for (app, tags) in by_app {
        let frame = Batch { app: app.into(), tags, ..Batch::default() }.to_frame();
        frames.try_reserve(frame.len())?;
        frames.extend(frame);
    }
    work.disk.folder.replace(SHARES, &frames)?;
    Ok(frames.len() as u64)
}

/// Compresses every entry as far as it goes.
pub(crate) fn compress_all(work: &Maintenance<'_>, progress: Progress<'_>) -> Result<(), Failure> {
    let mut occupancy = Occupancy::take(work)?;
    let segments = std::mem::take(&mut occupancy.stats.segments);
    let (mut done, total) = (0, segments.iter().map(|segment| segment.live_bytes).sum());
    for segment in segments {
        if let Some(claim) = Claim::take(&work.disk.folder, segment.id)? {
            let mut slots = work.slots_in(&claim)?;
            let mut encodings =
                slots.iter().filter_map(|slot| Some(work.disk.segments.suffix(slot).ok()?.trailer.encoding));
            let is_wanted = match segment.id.tier() {
                Tier::Hot => true,
                Tier::Probation | Tier::Main => encodings.any(Encoding::is_loose),
                Tier::Large => {
                    encodings.eq([Encoding::Plain])
                        && occupancy.stats.used + segment.len <= occupancy.stats.budget.ceiling
                }
            };
            if is_wanted {
                moves::compress(work, &occupancy, &mut slots, Effort::Thorough, true)?;
                work.delete(claim)?;
                // A new dictionary must be seen. Else the files will do.
                let inventory = work.disk.inventory()?;
                let is_current =
                    inventory.dictionaries.iter().all(|number| occupancy.inventory.dictionaries.contains(number));
                occupancy = if is_current { Occupancy { inventory, ..occupancy } } else { Occupancy::take(work)? };
            }
        }
        done += segment.live_bytes;
        progress(done, total);
    }
    Ok(())
}

/// Deletes empty segments, rewrites the `wanted` ones that have dead space, and shrinks what else has
/// grown. Returns the bytes that other handles still hold.
pub(crate) fn reclaim(
    work: &Maintenance<'_>,
    wanted: impl Fn(SegmentId) -> bool,
    progress: Progress<'_>,
) -> Result<u64, Failure> {
    let (mut occupancy, folder, mut held) = (Occupancy::take(work)?, &work.disk.folder, 0);
    let mut wasteful = std::mem::take(&mut occupancy.stats.segments);
    wasteful.retain(|segment| segment.entries == 0 || wanted(segment.id) && segment.dead_bytes > 0);
    // On a full disk, each segment that goes makes room to rewrite the next.
    wasteful.sort_by_key(|segment| segment.live_bytes);
    let mut refusal = None;
    for (done, segment) in wasteful.iter().enumerate() {
        occupancy.inventory = work.disk.inventory()?;
        occupancy.inventory.segments.retain(|file| wasteful.iter().all(|wasteful| wasteful.id != file.id));
        let reclaimed = match Claim::take(folder, segment.id)? {
            Some(claim) => rewrite(work, &occupancy, claim),
            // Its writer notices, and starts another.
            None if segment.entries == 0 && wanted(segment.id) => {
                folder.remove(&folder.segment_path(segment.id)).map(|()| segment.len).map_err(Failure::from)
            }
            None => Ok(segment.dead_bytes),
        };
        match reclaimed {
            // A file that another program holds must not keep the rest.
            Err(failure) if failure.is_file_held() => refusal = Some(failure),
            reclaimed => held += reclaimed?,
        }
        progress(done as u64 + 1, wasteful.len() as u64);
    }
    match shrink_the_rest(work) {
        Err(failure) if !failure.is_disk_full() => Err(failure),
        _ => refusal.map_or(Ok(held), Err),
    }
}

fn rewrite(work: &Maintenance<'_>, occupancy: &Occupancy, claim: Claim) -> Result<u64, Failure> {
    let read = |slot: Slot| (slot, work.disk.segments.record(&slot));
    let write = |records: &mut dyn Iterator<Item = (Slot, Result<Record, _>)>| {
        let mut moves = Moves::new(work, occupancy).into_the_reserve();
        for (slot, record) in records {
            let tier = if slot.place.segment.tier() == Tier::Hot { Tier::Hot } else { cold_tier(&slot) };
            moves.add(tier, &slot, record.as_ref().map(Record::bytes))?;
        }
        moves.commit()
    };
    match write(&mut work.slots_in(&claim)?.into_iter().map(read)) {
        Ok(()) => work.delete(claim),
        Err(failure) if failure.is_disk_full() => {
            // No room for a copy: what is left waits in memory while the original goes.
            let records: Vec<_> = work.slots_in(&claim)?.into_iter().map(read).collect();
            work.disk.segments.release_all();
            if claim.is_being_read() {
                return Err(failure);
            }
            work.delete(claim)?;
            write(&mut records.into_iter()).map(|()| 0)
        }
        Err(failure) => Err(failure),
    }
}

fn shrink_the_rest(work: &Maintenance<'_>) -> Result<(), Failure> {
    let occupancy = Occupancy::take(work)?;
    let ghosts: FxHashSet<_> = occupancy.ghosts.iter().map(|segment| segment.id).collect();
    work.sweep(|slot| ghosts.contains(&slot.place.segment))?;
    let (fitted, shards) =
        (occupancy.stats.budget.shards_for(occupancy.entries()), work.disk.index.chains.current()?.shards());
    // An empty table is a hole, and takes no room at all.
    if fitted < shards - shards / 8 || shards > 0 && occupancy.entries() == 0 {
        work.disk.index.resize(fitted)?;
    }
    while work.drain_index()? {}
    drop_unused(work, &occupancy, true)
}
