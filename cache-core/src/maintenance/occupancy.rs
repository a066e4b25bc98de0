//! What each segment holds, worked out from the index.

use super::work::Maintenance;
use crate::disk::inventory::Inventory;
use crate::disk::state::State;
use crate::errors::Failure;
use crate::format::slot::{Label, Tier};
use crate::policy::{SegmentStats, Stats};
use rustc_hash::FxHashMap;

pub(super) struct Occupancy {
    pub inventory: Inventory,
    pub stats: Stats,
    /// The segments that are gone and still have slots, the stalest first.
    pub ghosts: Vec<SegmentStats>,
    /// The bytes of the entries with each label and dictionary, short of the large ones.
    pub bytes: FxHashMap<(Label, u16), u64>,
}

impl Occupancy {
    pub fn take(work: &Maintenance<'_>) -> Result<Occupancy, Failure> {
        work.checkpoint()?;
        let (inventory, folder) = (work.disk.inventory()?, &work.disk.folder);
        let (clock, today, mut presence) = (inventory.state.clock, folder.vfs.date(), inventory.presence(folder));
        let files = inventory.segments.iter().filter(|file| !file.id.is_unmigrated());
        let mut by_id: FxHashMap<_, _> = files.map(|file| (file.id, SegmentStats::new(file.id, file.len))).collect();
        let (mut ghosts, mut bytes) = (FxHashMap::default(), FxHashMap::default());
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
            *bytes.entry((slot.label, slot.dictionary)).or_default() +=
                if id.tier() == Tier::Large { 0 } else { slot.stored_bytes() };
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
        Ok(Occupancy { inventory, stats, ghosts, bytes })
    }

    pub fn entries(&self) -> u64 {
        self.stats.total(|segment| segment.entries)
    }
}
