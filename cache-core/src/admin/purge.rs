//! Removing a selection, and giving its space back.

use super::{Filter, Progress, Selector};
use crate::disk::{Disk, SegmentId};
use crate::format::labels::{AppsId, Labels};
use crate::format::slot::{SHARDS, Usage};
use crate::outcome::Trouble;
use crate::session::Patience;
use crate::upkeep::Upkeep;
use crate::{Error, Store, os};
use rustc_hash::{FxHashMap, FxHashSet};
use std::io;
use std::ops::ControlFlow;

/// What a purge did, or would do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Purged {
    /// Entries removed.
    pub removed: u64,
    /// The room that their records took.
    pub freed_bytes: u64,
    /// Entries that stay because an application that was not selected uses them too.
    pub shared: u64,
    /// Space that comes back only once running processes have let go of it, as a rule in seconds.
    pub held_bytes: u64,
}

impl Store {
    /// Removes the selected entries for good. With `selector.apps`, an entry that another
    /// application also uses stays, and is from then on that application's alone.
    pub fn purge(&self, selector: &Selector, dry_run: bool, progress: Progress<'_>) -> Result<Purged, Error> {
        let session = self.session();
        session.drain_queue();
        let Some(disk) = session.disk()? else { return Ok(Purged::default()) };
        if dry_run {
            self.disk_to_read(Patience::Operator)?;
            return Ok(remove(&disk, selector, None, &mut FxHashSet::default(), progress)?);
        }
        let upkeep = session.settled(&disk, session.wait_limit(Patience::Operator))?;
        let mut touched = FxHashSet::default();
        let mut purged = remove(&disk, selector, Some(&upkeep), &mut touched, progress)?;
        disk.sync_index()?;
        let wanted = |segment| selector.to_size.is_some() || touched.contains(&segment);
        purged.held_bytes = upkeep.reclaim(wanted, progress)?;
        Ok(purged)
    }
}

/// Empties the selected slots, if given the right to.
fn remove(
    disk: &Disk,
    selector: &Selector,
    upkeep: Option<&Upkeep<'_>>,
    touched: &mut FxHashSet<SegmentId>,
    progress: Progress<'_>,
) -> Result<Purged, Trouble> {
    let labels = disk.labels()?;
    let mut filter = Filter::for_store(disk, selector, &labels)?;
    let mut others_by_set = FxHashMap::default();
    let mut purged = Purged::default();
    for shard in 0..SHARDS {
        let _ = disk.scan_in_batches(shard, |slots| -> Result<_, Trouble> {
            let mut selected = Vec::new();
            for slot in slots {
                if filter.accepts_slot(&slot) && filter.accepts_stored_key(disk, &slot)? {
                    let others: &Vec<_> =
                        others_by_set.entry(slot.usage.apps).or_insert_with(|| other_apps(&filter, slot.usage.apps));
                    if others.is_empty() {
                        purged.removed += u64::from(selector.counts(slot.tag));
                        purged.freed_bytes += slot.stored_bytes();
                        touched.insert(SegmentId::of(&slot));
                    } else {
                        purged.shared += u64::from(selector.counts(slot.tag));
                    }
                    selected.push(slot);
                }
            }
            if let Some(upkeep) = upkeep {
                disk.in_turns(upkeep.patience, &selected, |writer, slot| match &others_by_set[&slot.usage.apps][..] {
                    [] => writer.remove_slot(slot).map(drop),
                    others => writer.set_apps(slot, AppsId::default(), others),
                })?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        progress(shard as u64 + 1, SHARDS as u64);
    }
    Ok(purged)
}

/// Who else uses an entry that was selected for its applications.
fn other_apps<'a>(filter: &Filter<'a>, set: AppsId) -> Vec<&'a str> {
    let mut apps = filter.labels.apps(set);
    apps.retain(|app| !filter.selector.apps.is_empty() && !filter.selector.names_app(app));
    apps
}

impl<'a> Filter<'a> {
    pub(crate) fn for_store(disk: &Disk, selector: &'a Selector, labels: &'a Labels) -> io::Result<Filter<'a>> {
        let now = disk.peek_ledger()?.map_or_else(os::now_millis, |ledger| ledger.now());
        let mut filter = Filter::new(selector, labels, now);
        if let Some(size) = selector.to_size {
            filter.cutoff = Some(find_cutoff(disk, &mut filter, size)?);
        }
        Ok(filter)
    }
}

/// The time of last use before which entries must go, found digit by digit to keep memory flat.
fn find_cutoff(disk: &Disk, filter: &mut Filter<'_>, size: u64) -> io::Result<(u64, u64)> {
    const DIGIT_BITS: u32 = 11;
    /// Rewritten segments end in partly filled blocks.
    const ROUNDING: u64 = 16 << 10;
    let footprint = disk.footprint()?;
    if footprint <= size {
        return Ok((0, 0));
    }
    let mut live_bytes = 0;
    disk.scan(|slot| live_bytes += slot.stored_bytes())?;
    let segment_bytes: u64 =
        disk.files()?.iter().filter(|file| SegmentId::from_name(&file.name).is_some()).map(|file| file.len).sum();
    let mut excess = (footprint + ROUNDING + live_bytes).saturating_sub(segment_bytes + size);

    let mut time = 0;
    for shift in (0..Usage::STAMP_BITS / DIGIT_BITS).rev().map(|digit| digit * DIGIT_BITS) {
        let mut bytes_by_digit = vec![0; 1 << DIGIT_BITS];
        disk.scan(|slot| {
            let digit = filter.last_use(&slot).wrapping_sub(time) >> shift;
            if digit < 1 << DIGIT_BITS && filter.accepts_slot(&slot) && other_apps(filter, slot.usage.apps).is_empty() {
                bytes_by_digit[digit as usize] += slot.stored_bytes();
            }
        })?;
        let mut digit = 0;
        while digit + 1 < bytes_by_digit.len() && bytes_by_digit[digit] < excess {
            excess -= bytes_by_digit[digit];
            digit += 1;
        }
        time += (digit as u64) << shift;
    }
    Ok((time, excess))
}
