//! Replays launches through the policy, with no files, and with each rule taken out in turn.
//!
//! A rule is taken out by hiding from the policy what the rule goes by. A rule that the policy does
//! not have is put in here. `cargo test -p shadercache-core replay -- --nocapture` prints the table.

use super::*;
use crate::Space;
use crate::format::slot::{Label, Place};
use crate::format::tag::Tag;
use fastrand::Rng;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::ops::Range;

const CAP: u64 = 64 << 20;
/// An entry here stands for ten real ones, and a game has 30.
const GAME: u64 = 30;
const PLAIN_BYTES: u32 = 110_000;
const COMPRESSED_BYTES: u32 = PLAIN_BYTES / 4;
/// What a cap holds, compressed.
const FITS: u64 = CAP / 100 * 85 / COMPRESSED_BYTES as u64;
const DAY: u32 = 24 * 3600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Change {
    None,
    NoMainTier,
    NoGhosts,
    NoAdmissionTest,
    NoProbationShare,
    NoShrinkingHotTier,
    NoDeadSpaceFirst,
    NoLongUnusedFirst,
    NoFavouritesForPuts,
    KeepFresherThanNextVictim,
    SmallerReservesWhenTooSmall,
}

struct Segment {
    len: u64,
    modified: u64,
    members: Vec<u64>,
    /// Until one of its entries changes. Dates are never in the future here, so time does not change it.
    stats: Option<SegmentStats>,
}

struct Replay {
    change: Change,
    budget: Budget,
    /// By entry.
    slots: Vec<Option<Slot>>,
    segments: BTreeMap<SegmentId, Segment>,
    tails: [Option<SegmentId>; 3],
    clock: u64,
    date: u32,
    seen: FxHashSet<u64>,
    recompiles: u64,
    favourites: Vec<SegmentId>,
}

impl Replay {
    fn new(change: Change) -> Replay {
        let mut budget = Budget::new(CAP);
        match change {
            Change::NoProbationShare => budget.least_probation = 0,
            Change::NoShrinkingHotTier => budget.least_hot = budget.most_hot,
            _ => {}
        }
        let (slots, (segments, tails, seen)) = (vec![None; 3000 * GAME as usize], Default::default());
        Replay {
            change,
            budget,
            slots,
            segments,
            tails,
            clock: Usage::FIRST_TICK,
            date: 1_800_000_000,
            seen,
            recompiles: 0,
            favourites: Vec::new(),
        }
    }

    fn used(&self) -> u64 {
        CAP / 32 + self.segments.values().map(|segment| segment.len).sum::<u64>()
    }

    fn live(&self, entry: u64) -> Option<Slot> {
        self.slots[entry as usize].filter(|slot| self.segments.contains_key(&slot.place.segment))
    }

    fn members(&self, id: SegmentId) -> impl Iterator<Item = (u64, Slot)> {
        let places = self.segments[&id].members.iter().zip(0..);
        places.filter_map(move |(entry, offset)| {
            self.slots[*entry as usize]
                .filter(|slot| slot.place == Place { segment: id, offset })
                .map(|slot| (*entry, slot))
        })
    }

    fn set_usage(&mut self, entry: u64, usage: Usage) {
        if let Some(slot) = &mut self.slots[entry as usize] {
            slot.usage = usage;
            self.segments.entry(slot.place.segment).and_modify(|segment| segment.stats = None);
        }
    }

    fn append(&mut self, entry: u64, tier: Tier, usage: Usage) {
        let len = if tier == Tier::Hot { PLAIN_BYTES } else { COMPRESSED_BYTES };
        let has_room =
            |id: &SegmentId| self.segments.get(id).is_some_and(|tail| tail.len + u64::from(len) <= self.budget.segment);
        self.clock += 1;
        let id = self.tails[tier as usize].filter(has_room).unwrap_or(SegmentId::new(self.clock, tier));
        self.tails[tier as usize] = Some(id);
        let tail = self.segments.entry(id).or_insert(Segment { len: 0, modified: 0, members: Vec::new(), stats: None });
        let place = Place { segment: id, offset: tail.members.len() as u32 };
        (tail.len, tail.modified) = (tail.len + u64::from(len), self.clock);
        tail.members.push(entry);
        tail.stats = None;
        self.set_usage(entry, usage);
        let tag = Tag(Space::Bytes as u64);
        self.slots[entry as usize] = Some(Slot { tag, place, len, label: Label::default(), dictionary: 0, usage });
    }

    fn stats(&mut self) -> Stats {
        let today = if self.change == Change::NoLongUnusedFirst { 0 } else { self.date };
        let changed: Vec<_> =
            self.segments.iter().filter(|(_, segment)| segment.stats.is_none()).map(|(id, _)| *id).collect();
        for id in changed {
            let mut stats = SegmentStats::new(id, self.segments[&id].len);
            self.members(id).for_each(|(_, slot)| stats.add(&slot, self.clock, today));
            self.segments.entry(id).and_modify(|segment| segment.stats = Some(stats));
        }
        Stats {
            budget: self.budget,
            used: self.used(),
            segments: self.segments.values().flat_map(|segment| segment.stats.clone()).collect(),
        }
    }

    /// Gets each entry and puts what misses, all before maintenance gets any time. With `is_updated`
    /// it puts every fifth anew.
    fn launch(&mut self, entries: Range<u64>, is_updated: bool) {
        let (run_start, mut reuses) = (self.clock, Vec::new());
        for entry in entries {
            let (is_hit, known) = (self.live(entry).is_some(), self.slots[entry as usize].map(|slot| slot.usage));
            let previous_tick =
                known.filter(|_| is_hit || self.change != Change::NoGhosts).map(|usage| usage.tick(run_start));
            reuses.extend(previous_tick.map(|tick| (entry, tick)));
            self.recompiles += u64::from(!self.seen.insert(entry) && !is_hit);
            let usage = Usage::new(self.clock, self.date, is_hit && known.is_some_and(Usage::is_protected));
            if is_hit && !(is_updated && entry % 5 == 0) {
                self.set_usage(entry, usage);
                continue;
            }
            while self.used() + u64::from(PLAIN_BYTES) > self.budget.ceiling {
                let first = self
                    .segments
                    .iter()
                    .min_by_key(|(id, segment)| give_up_order(**id, segment.modified, &self.favourites));
                self.segments.remove(&first.map(|(id, _)| *id).unwrap());
            }
            self.append(entry, Tier::Hot, usage);
        }
        self.clock += 1;
        if self.change == Change::SmallerReservesWhenTooSmall && self.recompiles > 0 {
            self.budget.least_hot = CAP / 64;
        }
        self.reward(&reuses);
        self.maintain();
    }

    fn reward(&mut self, reuses: &[(u64, u64)]) {
        let stats = self.stats();
        let mut rewards = Rewards::new(&stats);
        for &(entry, previous_tick) in reuses {
            let Some(slot) = self.live(entry) else { continue };
            let judged_tick = if self.change == Change::NoAdmissionTest { u64::MAX } else { previous_tick };
            let usage =
                rewards.protect(&slot, judged_tick).filter(|_| self.change != Change::NoMainTier).unwrap_or(slot.usage);
            self.set_usage(entry, usage);
            if rewards.promote(&slot, previous_tick, || Some(PLAIN_BYTES.into())) {
                self.append(entry, Tier::Hot, usage);
            }
        }
    }

    fn maintain(&mut self) {
        for _ in 0..1000 {
            let mut stats = self.stats();
            if self.change == Change::NoDeadSpaceFirst {
                stats.segments.iter_mut().for_each(|segment| segment.dead_bytes = 0);
            }
            let Some(Job { segment, keep }) = next_job(&stats, 0) else {
                self.favourites =
                    if self.change == Change::NoFavouritesForPuts { Vec::new() } else { favourites(&stats) };
                return;
            };
            let others = stats.in_tier(segment.tier()).filter(|other| other.id != segment).map(SegmentStats::tick);
            let next_tick =
                others.min().filter(|_| self.change == Change::KeepFresherThanNextVictim).unwrap_or(u64::MAX);
            let is_kept = |(_, slot): &(u64, Slot)| keep.accepts(slot) || slot.usage.tick(self.clock) > next_tick;
            let kept: Vec<_> = self.members(segment).filter(is_kept).collect();
            self.segments.remove(&segment);
            kept.into_iter().for_each(|(entry, slot)| self.append(entry, cold_tier(&slot), slot.usage));
        }
        panic!("maintenance does not end");
    }
}

fn game(number: u64) -> Range<u64> {
    number * GAME..(number + 1) * GAME
}

fn by_zipf(random: &mut Rng, games: u64) -> u64 {
    let mut left = random.f64() * (1..=games).map(|rank| 1.0 / rank as f64).sum::<f64>();
    let is_it = |game: &u64| {
        left -= 1.0 / (game + 1) as f64;
        left <= 0.0
    };
    (0..games).find(is_it).unwrap_or(0)
}

type Workload = fn(&mut Replay, &mut Rng);

const WORKLOADS: [(&str, Workload); 7] = [
    // As the benchmark: favourites, and every fifth launch a game that is played once.
    ("Favourites", |replay, random| {
        for launch in 0..600 {
            replay.launch(game(if launch % 5 == 4 { 1000 + launch } else { by_zipf(random, 100) }), false);
        }
    }),
    // The same, and each launch saves a fifth of its entries anew.
    ("Rewrites", |replay, random| {
        for launch in 0..600 {
            replay.launch(game(if launch % 5 == 4 { 1000 + launch } else { by_zipf(random, 100) }), true);
        }
    }),
    // The same, but each new game is played a second time soon after.
    ("Newcomers", |replay, random| {
        for launch in 0..600 {
            let newcomer = 1000 + launch / 10 - launch % 10 / 9;
            replay.launch(game(if launch % 5 == 4 { newcomer } else { by_zipf(random, 100) }), false);
        }
    }),
    // Favourites, and now and then a game of five times the size that is played once.
    ("Bursts", |replay, random| {
        for launch in 0..600 {
            let large = game(1000 + launch).start..game(1005 + launch).start;
            replay.launch(if launch % 20 == 19 { large } else { game(by_zipf(random, 100)) }, false);
        }
    }),
    // A fifth more games than fit, in turn.
    ("Loop", |replay, random| {
        let games = FITS / GAME * 6 / 5 + random.u64(..4);
        (0..6 * games).for_each(|launch| replay.launch(game(launch % games), false));
    }),
    // A new driver every 40 days, after which all entries are new.
    ("Updates", |replay, random| {
        for launch in 0..900 {
            replay.date += DAY * 40 / 300;
            replay.launch(game(launch / 300 * 1000 + by_zipf(random, 80)), false);
        }
    }),
    // Each game is played for a while among some others, and then never again.
    ("Drift", |replay, random| {
        for launch in 0..600 {
            replay.date += DAY / 8;
            replay.launch(game(launch / 3 + random.u64(..20)), false);
        }
    }),
];

/// For each workload, over all seeds.
fn recompiles(change: Change) -> [u64; WORKLOADS.len()] {
    WORKLOADS.map(|(_, workload)| {
        let of_seed = |seed| {
            let mut replay = Replay::new(change);
            workload(&mut replay, &mut Rng::with_seed(seed));
            replay.recompiles
        };
        (1..=3).map(of_seed).sum()
    })
}

#[test]
fn each_rule_saves_a_twentieth_of_the_recompiles_and_none_that_was_left_out_does() {
    use Change::*;
    let policy = recompiles(None);
    println!("| Change | {} | Mean |\n| None | {policy:?} |", WORKLOADS.map(|(name, _)| name).join(" | "));
    let taken_out = [
        NoFavouritesForPuts,
        NoMainTier,
        NoGhosts,
        NoAdmissionTest,
        NoProbationShare,
        NoShrinkingHotTier,
        NoDeadSpaceFirst,
        NoLongUnusedFirst,
    ];
    let mut wrong = Vec::new();
    for change in taken_out.into_iter().chain([KeepFresherThanNextVictim, SmallerReservesWhenTooSmall]) {
        let changed = recompiles(change);
        let percents: Vec<_> =
            policy.iter().zip(changed).map(|(before, after)| (after as f64 / *before as f64 - 1.0) * 100.0).collect();
        let mean = percents.iter().sum::<f64>() / percents.len() as f64;
        let cells: Vec<_> = percents.iter().chain([&mean]).map(|percent| format!("{percent:+.0}%")).collect();
        println!("| {change:?} | {} |", cells.join(" | "));
        wrong.extend(if taken_out.contains(&change) { mean < 5.0 } else { mean < -5.0 }.then_some(change));
    }
    assert_eq!(wrong, []);
}
