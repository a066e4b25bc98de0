//! What is compressed, kept and evicted. Statistics go in and decisions come out; nothing here
//! touches a file or a clock. `replay` shows what each rule is worth.

mod budget;
#[cfg(test)]
mod replay;
mod stats;

pub(crate) use budget::Budget;
pub(crate) use stats::{SegmentStats, Stats};

use crate::format::slot::{SegmentId, Slot, Tier, Usage};

/// A main segment that is this much staler than probation goes first: its driver is probably gone.
const LONG_UNUSED_SECONDS: u64 = 30 * 24 * 3600;
/// A segment is worth copying when one part in so many of it is dead.
const WASTE_PARTS: u64 = 8;
/// A put spares a segment when one part in so many of it is protected, which only upkeep would save.
const FAVOURITE_PARTS: u64 = 32;
/// Recipes are spared while they take less than one part in so many of the cap.
const RECIPE_PARTS: u64 = 4;

/// Delete a segment, having moved what `keep` accepts to the compressed tiers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Job {
    pub segment: SegmentId,
    pub keep: Keep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keep {
    All,
    Protected,
    Recipes,
    Nothing,
}

impl Keep {
    pub fn accepts(self, slot: &Slot) -> bool {
        match self {
            Keep::All => true,
            Keep::Protected => slot.is_protected(),
            Keep::Recipes => slot.tag.is_recipe(),
            Keep::Nothing => false,
        }
    }
}

/// Where an entry goes when it is compressed or moved.
pub(crate) fn cold_tier(slot: &Slot) -> Tier {
    if slot.is_protected() { Tier::Main } else { Tier::Probation }
}

/// The next job towards room for `needed` more bytes, or `None` if there is nothing to do.
pub(crate) fn next_job(stats: &Stats, needed: u64) -> Option<Job> {
    let (budget, job) = (&stats.budget, |segment: &SegmentStats, keep| Some(Job { segment: segment.id, keep }));
    if let Some(empty) = stats.segments.iter().find(|segment| segment.entries == 0 && !segment.is_busy) {
        return job(empty, Keep::All);
    }
    let (hot, wasteful) = (stalest(stats, Tier::Hot, |_| true), most_wasteful(stats));
    // Not only once the store is full: a burst of puts would then evict, with dead space still there.
    let is_tight = stats.hot_share() < budget.most_hot || stats.used + needed > budget.ceiling;
    let (victim, keep) = match hot {
        Some(hot) if stats.bytes_in(Tier::Hot) > stats.hot_share() => (hot, Keep::All),
        _ if is_tight && wasteful.is_some() => (wasteful?, Keep::All),
        _ if stats.used <= budget.high_water && stats.used + needed <= budget.ceiling => return None,
        _ => make_room(stats).or(hot.map(|hot| (hot, Keep::All))).or_else(|| last_resort(stats))?,
    };
    let is_oversized = victim.len > 2 * budget.segment;
    match victim.id.tier() {
        Tier::Large => job(victim, Keep::Nothing),
        // Written under a larger cap: it is split up first, where far too much would go at once.
        _ if is_oversized && stats.used < budget.high_water + victim.len => job(victim, Keep::All),
        // Copies left by a killed process can use up the scratch space. After the cap was lowered,
        // disk use is past that anyway, and falls with each job.
        _ if !is_oversized && (stats.used..stats.used + victim.live_bytes).contains(&budget.scratch_ceiling) => {
            job(stalest(stats, Tier::Probation, |_| true).unwrap_or(victim), Keep::Nothing)
        }
        _ => job(victim, keep),
    }
}

fn stalest(stats: &Stats, tier: Tier, may_go: impl Fn(&SegmentStats) -> bool) -> Option<&SegmentStats> {
    stats.in_tier(tier).filter(|segment| !segment.is_busy && may_go(segment)).min_by_key(|segment| segment.tick())
}

/// Space that replaced and promoted entries left behind costs nobody a recompile.
fn most_wasteful(stats: &Stats) -> Option<&SegmentStats> {
    let is_wasteful = |segment: &&SegmentStats| {
        !segment.is_busy && segment.dead_bytes > segment.len.max(stats.budget.segment / 2) / WASTE_PARTS
    };
    let cold = stats.in_tier(Tier::Probation).chain(stats.in_tier(Tier::Main));
    cold.filter(is_wasteful).max_by_key(|segment| segment.dead_bytes)
}

fn make_room(stats: &Stats) -> Option<(&SegmentStats, Keep)> {
    let spares_recipes = stats.total(|segment| segment.recipe_bytes) < stats.budget.cap / RECIPE_PARTS;
    // Copying a segment that holds nothing else would free nothing, again and again.
    let main = stalest(stats, Tier::Main, |segment| !spares_recipes || segment.recipe_bytes < segment.live_bytes);
    let probation = stalest(stats, Tier::Probation, |_| true);
    let is_over_share = stats.bytes_in(Tier::Main) > stats.main_share();
    let goes_first = |main: &&SegmentStats| {
        probation.is_none_or(|probation| is_over_share || main.date() + LONG_UNUSED_SECONDS < probation.date())
    };
    match main.filter(goes_first) {
        Some(main) => Some((main, if spares_recipes { Keep::Recipes } else { Keep::Nothing })),
        None => Some((probation?, Keep::Protected)),
    }
}

fn last_resort(stats: &Stats) -> Option<(&SegmentStats, Keep)> {
    Some((stalest(stats, Tier::Main, |_| true)?, Keep::Nothing))
}

/// The segments outside the main tier that a put should be as slow to give up, sorted.
pub(crate) fn favourites(stats: &Stats) -> Vec<SegmentId> {
    let is_favourite = |segment: &&SegmentStats| {
        segment.id.tier() != Tier::Main && segment.protected_bytes > segment.len / FAVOURITE_PARTS
    };
    let mut favourites: Vec<_> = stats.segments.iter().filter(is_favourite).map(|segment| segment.id).collect();
    favourites.sort_unstable();
    favourites
}

/// A put that finds no room gives up whole segments, knowing only their tiers, when they were written,
/// and the latest [`favourites`]. The one for which this is least goes first.
pub(crate) fn give_up_order(segment: SegmentId, modified: u64, favourites: &[SegmentId]) -> (u8, u64) {
    let rank = match segment.tier() {
        _ if favourites.binary_search(&segment).is_ok() => 2,
        Tier::Probation => 0,
        Tier::Hot | Tier::Large => 1,
        Tier::Main => 2,
    };
    (rank, modified)
}

/// Whether a use in a run that began at `run_start` says anything of later runs. Reading back what
/// the run has just put or used does not, unless that has had time to age.
pub(crate) fn is_reuse(slot: &Slot, previous_tick: u64, run_start: u64) -> bool {
    previous_tick < run_start || is_compressed(slot)
}

pub(crate) fn is_compressed(slot: &Slot) -> bool {
    matches!(slot.place.segment.tier(), Tier::Probation | Tier::Main)
}

/// Decides what each reuse has earned.
pub(crate) struct Rewards<'a> {
    stats: &'a Stats,
    main_room: u64,
    stalest_main: Option<u64>,
    hot_share: u64,
    promoted_bytes: u64,
}

impl<'a> Rewards<'a> {
    pub fn new(stats: &'a Stats) -> Rewards<'a> {
        let main_room = stats.main_share().saturating_sub(stats.total(|segment| segment.protected_bytes));
        let stalest_main = stats.in_tier(Tier::Main).filter(|main| main.entries > 0).map(SegmentStats::tick).min();
        Rewards { stats, main_room, stalest_main, hot_share: stats.hot_share(), promoted_bytes: 0 }
    }

    /// An entry is protected while main has room, and after that only if it came back sooner than what
    /// it would push out. So a loop over more than fits keeps hitting the part that does.
    pub fn protect(&mut self, slot: &Slot, previous_tick: u64) -> Option<Usage> {
        let came_back_sooner = self.stalest_main.is_some_and(|stalest| previous_tick > stalest);
        let is_earned = !slot.is_protected() && (slot.stored_bytes() <= self.main_room || came_back_sooner);
        is_earned.then(|| {
            self.main_room = self.main_room.saturating_sub(slot.stored_bytes());
            slot.usage.protected()
        })
    }

    /// The hot bytes that are free, or staler than a use at `previous_tick`.
    fn hot_room(&self, previous_tick: u64) -> u64 {
        let fresher = self.stats.in_tier(Tier::Hot).filter(|segment| segment.tick() >= previous_tick);
        self.hot_share.saturating_sub(self.promoted_bytes + fresher.map(|segment| segment.len).sum::<u64>())
    }

    /// A compressed entry returns to the hot tier by the same test. So a game that is larger than that
    /// tier does not churn it.
    pub fn promote(&mut self, slot: &Slot, previous_tick: u64, plain_bytes: impl FnOnce() -> Option<u64>) -> bool {
        // Every copy has to be compressed again, so a share that holds few segments is left to new entries.
        let is_worthwhile = is_compressed(slot) && self.hot_share > 3 * self.stats.budget.segment;
        let room = if is_worthwhile { self.hot_room(previous_tick).min(self.stats.budget.segment) } else { 0 };
        let bytes = (slot.stored_bytes() <= room).then(plain_bytes).flatten().filter(|bytes| *bytes <= room);
        bytes.inspect(|bytes| self.promoted_bytes += bytes).is_some()
    }
}
