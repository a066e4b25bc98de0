//! Which segment goes next, and what is saved from it. This reads a survey and changes nothing.

use super::survey::{SegmentUse, Survey};
use crate::disk::{SegmentId, Tier};
use crate::format::slot::{SHARDS, Slot};
use crate::format::table::{self, BUCKET_BYTES};

/// What has not been used for this long goes before anything on probation.
const LONG_UNUSED_MILLIS: u64 = 30 * 24 * 3_600_000;

pub(super) enum Job {
    /// These segments hold nothing.
    Delete(Vec<SegmentId>),
    Clear(SegmentId, Keep),
    ShrinkIndex,
}

/// Which of a segment's entries are moved to the compressed tiers. The rest are evicted.
#[derive(Clone, Copy)]
pub(super) enum Keep {
    All,
    EarnedOrUsedAfter(u64),
    UsedAfter(u64),
    Nothing,
}

impl Keep {
    pub fn accepts(self, slot: &Slot, survey: &Survey) -> bool {
        let last_use = slot.usage.last_use_as_of(survey.now);
        match self {
            Keep::All => true,
            Keep::Nothing => false,
            _ if slot.tag.is_recipe() => survey.spares_recipes(),
            Keep::EarnedOrUsedAfter(time) => slot.usage.earned || last_use > time,
            Keep::UsedAfter(time) => last_use > time,
        }
    }
}

/// The next job towards room for `needed` more bytes, or `None` if all is well.
pub(super) fn choose(survey: &Survey, needed: u64) -> Option<Job> {
    let budget = survey.budget();
    let is_empty = |segment: &&SegmentUse| segment.live_bytes == 0 && !survey.is_tail(segment);
    let empty: Vec<_> = survey.segments.iter().filter(is_empty).map(|segment| segment.id).collect();
    if !empty.is_empty() {
        return Some(Job::Delete(empty));
    }
    if let Some(missing) =
        survey.segments.iter().find(|segment| segment.len == 0 && segment.live_bytes > 0 && !survey.is_tail(segment))
    {
        return Some(Job::Clear(missing.id, Keep::Nothing));
    }

    let is_full =
        survey.ledger.used_bytes > budget.high_water() || survey.ledger.used_bytes + needed > budget.put_ceiling();
    let (victim, keep) = if survey.ledger.hot_bytes > survey.ledger.hot_share() {
        (stalest_hot(survey)?, Keep::All)
    } else if !is_full {
        return None;
    } else if has_bloated_index(survey) {
        return Some(Job::ShrinkIndex);
    } else {
        make_room(survey)?
    };

    // Copies left by a killed process can use up the scratch space. After the cap was lowered,
    // disk use is past that anyway, and falls with each step.
    let ceiling = budget.scratch_ceiling();
    let lacks_scratch = survey.ledger.used_bytes <= ceiling
        && survey.ledger.used_bytes + victim.live_bytes > ceiling
        && victim.live_bytes <= budget.segment();
    if lacks_scratch && victim.id.tier() != Tier::Large {
        let spare = survey.stalest(Tier::Probation).first().copied().unwrap_or(victim);
        return Some(Job::Clear(spare.id, Keep::Nothing));
    }
    Some(Job::Clear(victim.id, keep))
}

/// One that a step has begun on comes first. The tail comes last.
fn stalest_hot(survey: &Survey) -> Option<&SegmentUse> {
    let hot = survey.segments.iter().filter(|segment| segment.id.tier() == Tier::Hot);
    hot.min_by_key(|segment| (survey.is_tail(segment), !is_sparse(survey, segment), segment.mean_use()))
}

fn is_sparse(survey: &Survey, segment: &SegmentUse) -> bool {
    segment.dead_bytes() > survey.budget().waste(segment.len)
}

fn has_bloated_index(survey: &Survey) -> bool {
    let fitted = u64::from(table::buckets_for(survey.entries as usize))
        + SHARDS as u64 * u64::from(survey.budget().first_buckets());
    survey.index_bytes() > 3 * fitted * BUCKET_BYTES
}

fn make_room(survey: &Survey) -> Option<(&SegmentUse, Keep)> {
    let segment_bytes = survey.budget().segment();
    let is_cold = |segment: &&SegmentUse| matches!(segment.id.tier(), Tier::Probation | Tier::Main);
    // Space that replaced and promoted entries left behind costs nobody a recompile.
    let wasteful = survey.segments.iter().filter(is_cold).filter(|segment| {
        is_sparse(survey, segment) && segment.dead_bytes() > survey.budget().waste(segment_bytes) / 2
    });
    if let Some(segment) = wasteful.max_by_key(|segment| segment.dead_bytes()) {
        return Some((segment, Keep::All));
    }

    let (probation, mut main) = (survey.stalest(Tier::Probation), survey.stalest(Tier::Main));
    // Dead space counts, or it would come out of the room that new entries have to prove themselves in.
    let main_bytes: u64 = main.iter().map(|segment| segment.len).sum();
    let last_resort = main.first().map(|segment| (*segment, Keep::Nothing));
    // Copying a segment that holds nothing else would free nothing, again and again.
    main.retain(|segment| !survey.spares_recipes() || segment.recipe_bytes < segment.live_bytes);
    let from_main = match (main.first(), probation.first()) {
        (Some(main), Some(probation)) => {
            let long_unused =
                main.mean_use() + LONG_UNUSED_MILLIS < survey.now && main.mean_use() < probation.mean_use();
            long_unused || main_bytes > survey.main_share()
        }
        (Some(_), None) => true,
        (None, Some(_)) => false,
        (None, None) => return stalest_hot(survey).map(|segment| (segment, Keep::All)).or(last_resort),
    };
    let queue = if from_main { main } else { probation };
    let victim = queue[0];
    // A segment mixes new entries with old ones that were moved. What is fresher than the next
    // victim would be is worth its copy.
    let next_use = queue.get(1).unwrap_or(&victim).mean_use();
    let keep = match victim.id.tier() {
        Tier::Large => Keep::Nothing,
        // Written under a larger cap: it is split up first, or far too much would go at once.
        _ if victim.len > 2 * segment_bytes => Keep::All,
        Tier::Main => Keep::UsedAfter(next_use),
        _ => Keep::EarnedOrUsedAfter(next_use),
    };
    Some((victim, keep))
}
