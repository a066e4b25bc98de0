//! What writers share besides the index. All of it but the counters can be worked out again.

use super::{Budget, SegmentId, Tier};
use crate::format::slot::Usage;
use crate::format::{frame, words, words_to_bytes};
use crate::size::check_cap;
use crate::{Counters, os};

const WORDS: usize = 22;
/// Both copies lie within one sector.
pub(super) const FILE_BYTES: usize = 2 * (frame::OVERHEAD + 8 * WORDS);
/// No honest count comes near this, and sums of a few cannot overflow.
const MAX_COUNT: u64 = 1 << 60;
/// An evicted entry that is wanted again within a week of its last use shows a cap too small.
const RETURN_WINDOW_MILLIS: u64 = 7 * 24 * 3_600_000;
/// So many of those are more than bad luck.
const RETURNS_WHEN_TOO_SMALL: u64 = 10;

/// Declares each plain field once, in the order of the file, with the most that it can hold.
macro_rules! ledger {
    ($($(#[$doc:meta])* $name:ident <= $max:expr,)*) => {
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub(crate) struct Ledger {
            $($(#[$doc])* pub $name: u64,)*
            /// The segments being appended to, for the hot, probation and main tiers.
            pub tails: [Option<SegmentId>; 3],
            pub counters: Counters,
        }

        impl Ledger {
            fn from_words(mut words: impl Iterator<Item = u64>) -> Option<Ledger> {
                Some(Ledger {
                    $($name: words.next()?.min($max),)*
                    tails: [Tier::Hot, Tier::Probation, Tier::Main].map(|tier| tail(words.next()?, tier)),
                    counters: Counters::from_words(words),
                })
            }

            fn words(&self) -> impl Iterator<Item = u64> {
                let tails = self.tails.map(|tail| tail.map_or(0, |id| id.0.into()));
                [$(self.$name),*].into_iter().chain(tails).chain(self.counters.words())
            }
        }
    };
}

ledger! {
    cap <= MAX_COUNT,
    next_sequence <= MAX_COUNT,
    /// Where the hot tail's records end. Zeros follow.
    hot_end <= MAX_COUNT,
    /// Disk use, as far as the cap goes.
    used_bytes <= MAX_COUNT,
    /// The hot segments' part of that.
    hot_bytes <= MAX_COUNT,
    /// The latest time given to a batch of uses. It never runs backwards.
    clock <= Usage::MAX_STAMP,
    /// Changes whenever the file of labels does.
    labels_version <= u64::MAX,
    /// The length of that file when unused labels were last dropped.
    tidy_labels_bytes <= MAX_COUNT,
    /// How many recently used entries have had to be put again after eviction.
    returns <= MAX_COUNT,
    /// When the last of those was.
    last_return <= Usage::MAX_STAMP,
}

fn tail(word: u64, tier: Tier) -> Option<SegmentId> {
    Some(SegmentId(word as u32)).filter(|id| id.0 != 0 && id.tier() == tier)
}

fn is_recent(time: u64, now: u64) -> bool {
    now.saturating_sub(time) < RETURN_WINDOW_MILLIS
}

impl Ledger {
    /// `unique` keeps a store that is made again in the same place from repeating the segment
    /// numbers and label versions that a running process may remember.
    pub fn new(cap: u64, unique: u64) -> Ledger {
        Ledger { cap, next_sequence: 1 + (unique >> 35), labels_version: unique, ..Ledger::default() }
    }

    pub fn parse(file: &[u8]) -> Option<Ledger> {
        Ledger::from_words(words(frame::intact(file).next()?)).filter(|ledger| check_cap(ledger.cap).is_ok())
    }

    pub fn to_file(&self) -> Vec<u8> {
        let body = words_to_bytes(self.words());
        debug_assert_eq!(body.len(), 8 * WORDS);
        frame::twice(&body)
    }

    pub fn budget(&self) -> Budget {
        Budget { cap: self.cap, is_too_small: self.is_too_small(self.clock) }
    }

    /// Counts evicted entries that have been put again, given when each was last used.
    pub fn count_returns(&mut self, last_uses: impl Iterator<Item = u64>) {
        let now = self.now();
        for last_use in last_uses {
            self.counters.evicted_misses = self.counters.evicted_misses.saturating_add(1);
            if is_recent(last_use, now) {
                let earlier = if is_recent(self.last_return, now) { self.returns } else { 0 };
                (self.returns, self.last_return) = (earlier + 1, now);
            }
        }
    }

    /// Whether entries that are in use have lately had to be compiled again.
    pub fn is_too_small(&self, now: u64) -> bool {
        self.returns >= RETURNS_WHEN_TOO_SMALL && is_recent(self.last_return, now)
    }

    pub fn hot_share(&self) -> u64 {
        self.budget().hot_share(self.used_bytes.saturating_sub(self.hot_bytes))
    }

    /// Whether there is something to compress or to evict.
    pub fn is_pressed(&self) -> bool {
        self.hot_bytes > self.hot_share() || self.used_bytes > self.budget().high_water()
    }

    pub fn has_room(&self, bytes: u64) -> bool {
        self.used_bytes + bytes <= self.budget().put_ceiling()
    }

    pub fn tail(&self, tier: Tier) -> Option<SegmentId> {
        *self.tails.get(tier as usize)?
    }

    /// The time of day, unless that has been set back.
    pub fn now(&self) -> u64 {
        os::now_millis().clamp(self.clock, Usage::MAX_STAMP)
    }

    /// A time later than any given out before.
    pub fn tick(&mut self) -> u64 {
        self.clock = self.now().max(self.clock + 1).min(Usage::MAX_STAMP);
        self.clock
    }
}
