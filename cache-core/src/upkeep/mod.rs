//! Upkeep: folding uses into the index, and compressing, promoting and evicting entries.
//!
//! It works in bounded steps. Each starts from a survey of the index and keeps nothing that a
//! later one needs, so any process can take the next step, however the last one ended.

mod encoders;
mod fold;
mod policy;
mod reclaim;
mod relocate;
mod survey;

pub(crate) use fold::Promotion;
pub(crate) use survey::Survey;

use crate::counters::{Tally, add};
use crate::disk::uses::Batch;
use crate::disk::{Disk, SegmentId, Tier};
use crate::format::codec::Effort;
use crate::format::slot::{SHARDS, Slot};
use crate::os::Lock;
use crate::outcome::Trouble;
use policy::{Job, Keep};
use std::time::Duration;

/// The value bytes that one step moves: 30 to 80 ms of compression.
const STEP_BYTES: u64 = 8 << 20;

/// Holds the upkeep lock.
pub(crate) struct Upkeep<'a> {
    _lock: Lock,
    pub disk: &'a Disk,
    /// How long to wait for each turn as the writer.
    pub patience: Duration,
    tally: &'a Tally,
    /// Asked now and then; a step ends early when it says so.
    pub hurry: &'a dyn Fn() -> bool,
}

impl<'a> Upkeep<'a> {
    pub fn new(disk: &'a Disk, lock: Lock, patience: Duration, tally: &'a Tally) -> Upkeep<'a> {
        Upkeep { _lock: lock, disk, patience, tally, hurry: &|| false }
    }

    /// Takes one step towards having room for `needed` more bytes, with the hot tier within its
    /// share and `promotions` done. Returns false if there was nothing left to do.
    pub fn step(&self, needed: u64, own_uses: Batch, promotions: &mut Vec<Promotion>) -> Result<bool, Trouble> {
        self.fold(own_uses, promotions)?;
        let survey = self.survey()?;
        let spare = survey.budget().high_water().saturating_sub(survey.ledger.used_bytes + needed);
        if !promotions.is_empty() && spare >= STEP_BYTES {
            self.promote(promotions, STEP_BYTES)?;
            return Ok(true);
        }
        match policy::choose(&survey, needed) {
            Some(Job::Delete(segments)) => _ = self.delete(&segments)?,
            Some(Job::Clear(segment, keep)) => self.clear(&survey, segment, keep)?,
            Some(Job::ShrinkIndex) => self.refit_index()?,
            // A full store promotes into the room between the high water and the cap.
            None if !promotions.is_empty() => self.promote(promotions, survey.budget().segment().min(STEP_BYTES))?,
            None => {
                self.tidy(&survey)?;
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Evicts a segment's entries or moves them out, and deletes it once none is left.
    fn clear(&self, survey: &Survey, segment: SegmentId, keep: Keep) -> Result<(), Trouble> {
        let slots = self.sealed_slots(segment)?;
        let (kept, doomed): (Vec<_>, Vec<_>) = slots.into_iter().partition(|slot| keep.accepts(slot, survey));
        let mut evicted = Vec::new();
        self.disk.in_turns(self.patience, &doomed, |writer, slot| {
            evicted.extend(writer.remove_slot(slot)?.then_some(*slot));
            Ok(())
        })?;
        add(&self.tally.evictions, evicted.iter().filter(|slot| slot.tag.is_counted()).count() as u64);
        let effort = if survey.ledger.used_bytes > survey.budget().cap / 2 { Effort::Tight } else { Effort::Loose };
        if self.move_to_cold(&kept, effort, STEP_BYTES)? == kept.len() {
            self.delete(&[segment])?;
        }
        if !evicted.is_empty() {
            self.disk.add_ghosts(&evicted, survey.entries)?;
            self.disk.lock(self.patience)?.recount()?;
        }
        Ok(())
    }

    /// Seals a segment, and gives its slots.
    pub fn sealed_slots(&self, segment: SegmentId) -> Result<Vec<Slot>, Trouble> {
        self.disk.lock(self.patience)?.seal(|tail| tail == segment)?;
        self.slots_in(segment)
    }

    /// The slots that point into a segment, in the order of their records: what an application put
    /// together stays together.
    pub fn slots_in(&self, segment: SegmentId) -> Result<Vec<Slot>, Trouble> {
        let mut slots = Vec::new();
        self.disk.scan(|slot| slots.extend((SegmentId::of(&slot) == segment).then_some(slot)))?;
        slots.sort_unstable_by_key(|slot| slot.place);
        Ok(slots)
    }

    /// Deletes sealed segments that no slot points into. Returns the bytes that others still hold.
    pub fn delete(&self, segments: &[SegmentId]) -> Result<u64, Trouble> {
        // Else a power cut could bring back the slots that pointed here.
        self.disk.sync_index()?;
        let held = segments.iter().map(|segment| self.disk.delete_segment(*segment)).sum::<Result<u64, _>>()?;
        self.disk.lock(self.patience)?.recount()?;
        Ok(held)
    }

    pub fn refit_index(&self) -> Result<(), Trouble> {
        (0..SHARDS).try_for_each(|shard| self.disk.lock(self.patience)?.refit_shard(shard))
    }

    /// Drops dictionaries and labels that nothing uses any more.
    pub fn tidy(&self, survey: &Survey) -> Result<(), Trouble> {
        self.disk.delete_dictionaries(&survey.files, |driver| survey.has_driver(driver))?;
        let mut writer = self.disk.lock(self.patience)?;
        if writer.has_untidy_labels()? {
            writer.drop_unused_labels()?;
        }
        Ok(())
    }
}

/// Where an entry goes when it is compressed.
fn cold_tier(slot: &Slot) -> Tier {
    if slot.usage.earned || slot.tag.is_recipe() { Tier::Main } else { Tier::Probation }
}
