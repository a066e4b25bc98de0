//! Folds the log of uses into the index, and decides what each reuse has earned.

use super::Upkeep;
use super::survey::Survey;
use crate::disk::uses::Batch;
use crate::disk::{SegmentId, Tier, Writer, ghosts};
use crate::format::slot::{Slot, Tag, Usage};
use crate::outcome::Trouble;
use rustc_hash::FxHashMap;

/// A compressed entry that may move back to the hot tier.
pub(crate) struct Promotion {
    pub(super) slot: Slot,
    /// The hot bytes that are free, or staler than this entry's previous use.
    pub(super) allowance: u64,
}

/// An entry that was used again.
struct Reuse {
    slot: Slot,
    previous_use: u64,
    /// Its place among the hits. Promotions keep this order, for the sake of readahead.
    order: usize,
}

impl Upkeep<'_> {
    pub fn fold(&self, own: Batch, promotions: &mut Vec<Promotion>) -> Result<(), Trouble> {
        let mut batches = self.disk.lock(self.patience)?.take_uses()?;
        batches.push(own);
        batches.sort_by_key(|batch| batch.stamp);
        let mut reuses = self.record_hits(&batches)?;
        reuses.extend(self.find_returns(&batches)?);
        reuses.retain(|reuse| !reuse.slot.usage.earned || is_compressed_tier(&reuse.slot));
        if reuses.is_empty() {
            return Ok(());
        }
        // Surveyed only now, so that entries are compared with main as these uses have left it.
        let survey = self.survey()?;
        reuses.sort_unstable_by_key(|reuse| reuse.order);
        self.admit(&survey, &mut reuses)?;
        plan_promotions(&survey, &reuses, promotions);
        Ok(())
    }

    fn record_hits(&self, batches: &[Batch]) -> Result<Vec<Reuse>, Trouble> {
        let all = batches.iter().flat_map(|batch| batch.hits.iter().map(move |tag| (*tag, batch)));
        let mut hits: Vec<_> = all.enumerate().map(|(order, (tag, batch))| (tag, order, batch)).collect();
        hits.sort_unstable_by_key(|(tag, order, _)| (*tag, *order));
        let by_entry: Vec<_> = hits.chunk_by(|a, b| a.0 == b.0).collect();

        let mut reuses = Vec::new();
        self.disk.in_turns(self.patience, &by_entry, |writer, hits| {
            let (tag, order, _) = hits[hits.len() - 1];
            for slot in intact_slots(writer, tag)? {
                let now = writer.ledger.now();
                let mut usage = Usage { last_use: slot.usage.last_use_as_of(now), ..slot.usage };
                let mut previous_use = None;
                for (_, _, batch) in hits.iter() {
                    usage.apps = writer.with_labels(|labels| labels.with_app(usage.apps, &batch.app))?;
                    if batch.stamp > usage.last_use {
                        // Reading back what this run has just used says nothing of later runs.
                        if usage.last_use < batch.run_start || is_compressed_tier(&slot) {
                            previous_use = Some(usage.last_use);
                        }
                        usage.last_use = batch.stamp.min(now);
                    }
                }
                let slot = Slot { usage, ..slot };
                writer.edit(&slot, |_| Some(slot))?;
                reuses.extend(previous_use.map(|previous_use| Reuse { slot, previous_use, order }));
            }
            Ok(())
        })?;
        Ok(reuses)
    }

    /// New entries that have a ghost.
    fn find_returns(&self, batches: &[Batch]) -> Result<Vec<Reuse>, Trouble> {
        let arrivals = batches.iter().flat_map(|batch| &batch.arrivals).enumerate();
        let mut arrivals: FxHashMap<_, _> =
            arrivals.map(|(order, tag)| (ghosts::fingerprint(*tag), (*tag, order, None))).collect();
        if arrivals.is_empty() {
            return Ok(Vec::new());
        }
        self.disk.scan_ghosts(|fingerprint, last_use| {
            if let Some((.., ghost)) = arrivals.get_mut(&fingerprint) {
                *ghost = Some(last_use);
            }
        })?;
        let returns: Vec<_> =
            arrivals.into_values().filter_map(|(tag, order, ghost)| Some((tag, order, ghost?))).collect();
        if returns.is_empty() {
            return Ok(Vec::new());
        }

        let mut writer = self.disk.lock(self.patience)?;
        let counted = returns.iter().filter(|(tag, ..)| tag.is_counted());
        writer.ledger.count_returns(counted.map(|(.., last_use)| *last_use));
        writer.save()?;
        drop(writer);

        let mut reuses = Vec::new();
        for (tag, order, previous_use) in returns {
            let slots = self.disk.matches(tag)?.into_iter().filter_map(|found| found.slot);
            reuses.extend(slots.map(|slot| Reuse { slot, previous_use, order }));
        }
        Ok(reuses)
    }

    /// An entry earns the main tier while there is room, and after that only if it came back
    /// sooner than the entries that it would push out.
    fn admit(&self, survey: &Survey, reuses: &mut [Reuse]) -> Result<(), Trouble> {
        let earned_bytes: u64 = survey.segments.iter().map(|segment| segment.earned_bytes).sum();
        let mut room = survey.main_share().saturating_sub(earned_bytes);
        let stalest = survey.in_tier(Tier::Main).map(|segment| segment.mean_use()).min();
        let mut admitted = Vec::new();
        for Reuse { slot, previous_use, .. } in reuses.iter_mut().filter(|reuse| !reuse.slot.usage.earned) {
            if slot.stored_bytes() <= room || stalest.is_some_and(|stalest| *previous_use > stalest) {
                room = room.saturating_sub(slot.stored_bytes());
                slot.usage.earned = true;
                admitted.push(*slot);
            }
        }
        let earn = |slot: Slot| Some(Slot { usage: Usage { earned: true, ..slot.usage }, ..slot });
        self.disk.in_turns(self.patience, &admitted, |writer, slot| writer.edit(slot, earn).map(drop))
    }
}

fn intact_slots(writer: &mut Writer<'_>, tag: Tag) -> Result<Vec<Slot>, Trouble> {
    Ok(writer.matches(tag)?.into_iter().filter_map(|found| found.slot).collect())
}

fn is_compressed_tier(slot: &Slot) -> bool {
    matches!(SegmentId::of(slot).tier(), Tier::Probation | Tier::Main)
}

/// An entry may push out only what has gone unused for longer than it did itself. So a game
/// that is larger than the hot tier does not churn it.
fn plan_promotions(survey: &Survey, reuses: &[Reuse], promotions: &mut Vec<Promotion>) {
    let hot: Vec<_> = survey.in_tier(Tier::Hot).map(|segment| (segment.mean_use(), segment.len)).collect();
    let plan = reuses.iter().filter(|reuse| is_compressed_tier(&reuse.slot)).map(|reuse| {
        let fresher: u64 = hot.iter().filter(|(mean_use, _)| *mean_use >= reuse.previous_use).map(|(_, len)| len).sum();
        Promotion { slot: reuse.slot, allowance: survey.ledger.hot_share().saturating_sub(fresher) }
    });
    let plan: Vec<_> = plan.filter(|promotion| promotion.allowance > promotion.slot.stored_bytes()).collect();
    if !plan.is_empty() {
        *promotions = plan;
    }
}
