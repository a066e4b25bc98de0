//! What writers share besides the index. All of it but the counters can be worked out again.

use super::{Budget, SegmentId, Tier};
use crate::format::slot::Usage;
use crate::format::{frame, split_words, words, words_to_bytes};
use crate::size::check_cap;
use crate::{Counters, os};

/// Generous: both frames come to under 400 bytes.
pub(super) const MAX_FILE_BYTES: usize = 1024;
/// No honest count of bytes comes near this, and sums of a few cannot overflow.
const MAX_BYTES: u64 = 1 << 60;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Ledger {
    pub cap: u64,
    pub next_sequence: u64,
    /// The segments being appended to, for the hot, probation and main tiers.
    pub tails: [Option<SegmentId>; 3],
    /// Disk use without the hot tail, so that a plain put need not write the ledger.
    pub settled_bytes: u64,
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
            settled_bytes: 0,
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
            settled_bytes,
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
            settled_bytes: settled_bytes.min(MAX_BYTES),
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
            settled_bytes,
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
            settled_bytes,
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

    /// Whether there is something to compress or to evict.
    pub fn is_pressed(&self, hot_tail_len: u64) -> bool {
        self.hot_bytes + hot_tail_len > self.budget().hot_share()
            || self.settled_bytes + hot_tail_len > self.budget().high_water()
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
