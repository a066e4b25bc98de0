//! What each segment holds, worked out from the index.

use super::work::Maintenance;
use crate::disk::index::{SHARD_BYTES, SHARD_SLOTS};
use crate::disk::inventory::Inventory;
use crate::disk::state::State;
use crate::format::slot::{Label, Tier};
use crate::outcome::Failure;
use crate::policy::{SegmentStats, Stats};
use rustc_hash::{FxHashMap, FxHashSet};

/// What the entries with one label have.
#[derive(Clone, Copy, Default)]
pub(super) struct LabelStats {
    /// Of those that could be samples for a dictionary.
    pub bytes: u64,
    pub dictionary: u16,
}

pub(super) struct Survey {
    pub inventory: Inventory,
    pub stats: Stats,
    /// The segments that are gone and still have slots, the stalest first.
    pub ghosts: Vec<SegmentStats>,
    pub labels: FxHashMap<Label, LabelStats>,
    pub dictionaries: FxHashSet<u16>,
}

impl Survey {
    pub fn take(work: &Maintenance<'_>) -> Result<Survey, Failure> {
        work.checkpoint()?;
        let (inventory, folder) = (work.disk.inventory()?, &work.disk.folder);
        let (clock, today, mut presence) = (inventory.state.clock, folder.vfs.date(), inventory.presence(folder));
        let files = inventory.segments.iter().filter(|file| !file.id.is_unmigrated());
        let mut by_id: FxHashMap<_, _> = files.map(|file| (file.id, SegmentStats::new(file.id, file.len))).collect();
        let (mut ghosts, mut labels) = (FxHashMap::default(), FxHashMap::<Label, LabelStats>::default());
        let mut dictionaries = FxHashSet::default();
        work.disk.index.for_each(|slot| {
            let id = slot.place.segment;
            match by_id.get_mut(&id) {
                Some(segment) => segment.add(&slot, clock, today),
                None if presence.has(id) => {}
                None => {
                    ghosts.entry(id).or_insert_with(|| SegmentStats::new(id, 0)).add(&slot, clock, today);
                    return Ok(());
                }
            }
            let label = labels.entry(slot.label).or_default();
            label.bytes += if id.tier() == Tier::Large { 0 } else { slot.stored_bytes() };
            if slot.dictionary != 0 {
                label.dictionary = slot.dictionary;
                dictionaries.insert(slot.dictionary);
            }
            Ok(())
        })?;

        let (mut segments, mut ghosts): (Vec<_>, Vec<_>) =
            (by_id.into_values().collect(), ghosts.into_values().collect());
        segments.sort_unstable_by_key(SegmentStats::tick);
        ghosts.sort_unstable_by_key(SegmentStats::tick);
        // The clock has been lost, or its last writer was killed.
        if let Some(latest) = segments.last().map(SegmentStats::tick).filter(|latest| *latest > clock) {
            State::update(folder, |state| {
                state.clock = state.clock.max(latest);
                Ok(())
            })?;
        }
        let stats = Stats { budget: work.budget(&inventory), used: inventory.used, segments };
        Ok(Survey { inventory, stats, ghosts, labels, dictionaries })
    }

    pub fn entries(&self) -> u64 {
        self.stats.total(|segment| segment.entries)
    }

    /// The size of a table that so many slots would fill by half.
    pub fn fitted_shards(&self, slots: u64) -> u32 {
        (2 * slots).div_ceil(SHARD_SLOTS as u64).max(self.stats.budget.first_index / SHARD_BYTES as u64).max(1) as u32
    }
}
