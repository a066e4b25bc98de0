//! What writers share besides the index. All of it but the counters can be worked out again.

use super::{Budget, SegmentId, Tier};
use crate::format::slot::Usage;
use crate::format::{frame, split_words, words, words_to_bytes};
use crate::size::check_cap;
use crate::{Counters, os};

/// Thirteen fields and nine counters, twice: within one sector.
pub(super) const FILE_BYTES: usize = 2 * (frame::OVERHEAD + 8 * (13 + 9));
/// No honest count of bytes comes near this, and sums of a few cannot overflow.
const MAX_BYTES: u64 = 1 << 60;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Ledger {
    pub cap: u64,
    pub next_sequence: u64,
    /// The segments being appended to, for the hot, probation and main tiers.
    pub tails: [Option<SegmentId>; 3],
    /// Where the hot tail's records end. Zeros follow.
    pub hot_end: u64,
    /// Disk use, as far as the cap goes.
    pub used_bytes: u64,
    /// The hot segments' part of that.
    pub hot_bytes: u64,
    /// The latest time given to a batch of uses. It never runs backwards.
    pub clock: u64,
    /// Changes whenever the file of labels does.
    pub labels_version: u64,
    /// The length of that file when unused labels were last dropped.
    pub tidy_labels_bytes: u64,
    /// How many recently used entries have had to be put again after eviction, and when last.
    pub returns: u64,
    pub last_return: u64,
    pub counters: Counters,
}

impl Ledger {
    /// `unique` keeps a store that is made again in the same place from repeating the segment
    /// numbers and label versions that a running process may remember.
    pub fn new(cap: u64, unique: u64) -> Ledger {
        Ledger {
            cap,
            next_sequence: 1 + (unique >> 35),
            tails: [None; 3],
            hot_end: 0,
            used_bytes: 0,
            hot_bytes: 0,
            clock: 0,
            labels_version: unique,
            tidy_labels_bytes: 0,
            returns: 0,
            last_return: 0,
            counters: Counters::default(),
        }
    }

    pub fn parse(file: &[u8]) -> Option<Ledger> {
        let (fields, counters) = split_words(frame::intact(file).next()?)?;
        let [
            cap,
            next_sequence,
            hot,
            probation,
            main,
            hot_end,
            used_bytes,
            hot_bytes,
            clock,
            labels_version,
            tidy_labels_bytes,
            returns,
            last_return,
        ] = fields;
        let tail = |id: u64, tier| Some(SegmentId(id as u32)).filter(|id| id.0 != 0 && id.tier() == tier);
        Some(Ledger {
            cap: check_cap(cap).ok()?,
            next_sequence,
            tails: [tail(hot, Tier::Hot), tail(probation, Tier::Probation), tail(main, Tier::Main)],
            hot_end: hot_end.min(MAX_BYTES),
            used_bytes: used_bytes.min(MAX_BYTES),
            hot_bytes: hot_bytes.min(MAX_BYTES),
            clock: clock.min(Usage::MAX_STAMP),
            labels_version,
            tidy_labels_bytes: tidy_labels_bytes.min(MAX_BYTES),
            returns: returns.min(MAX_BYTES),
            last_return,
            counters: Counters::from_words(words(counters)),
        })
    }

    pub fn to_file(&self) -> Vec<u8> {
        let Ledger {
            cap,
            next_sequence,
            tails,
            hot_end,
            used_bytes,
            hot_bytes,
            clock,
            labels_version,
            tidy_labels_bytes,
            returns,
            last_return,
            counters,
        } = *self;
        let [hot, probation, main] = tails.map(|tail| tail.map_or(0, |id| id.0.into()));
        let fields = [
            cap,
            next_sequence,
            hot,
            probation,
            main,
            hot_end,
            used_bytes,
            hot_bytes,
            clock,
            labels_version,
            tidy_labels_bytes,
            returns,
            last_return,
        ];
        frame::twice(&words_to_bytes(fields.into_iter().chain(counters.words())))
    }

    pub fn budget(&self) -> Budget {
        Budget { cap: self.cap }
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
