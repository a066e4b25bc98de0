//! What a handle, or a whole store, has seen.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Declares each counter once. The order is stored, so new ones go at the end.
macro_rules! counters {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Counts of what happened.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Counters {
            $($(#[$doc])* pub $name: u64,)*
        }

        /// [`Counters`] that threads share.
        #[derive(Default)]
        pub(crate) struct SharedCounters {
            $(pub $name: AtomicU64,)*
        }

        impl Counters {
            pub(crate) fn words(&self) -> impl Iterator<Item = u64> + use<> {
                [$(self.$name),*].into_iter()
            }

            pub(crate) fn from_words(mut words: impl Iterator<Item = u64>) -> Counters {
                Counters { $($name: words.next().unwrap_or(0),)* }
            }
        }

        impl SharedCounters {
            pub fn snapshot(&self) -> Counters {
                Counters { $($name: self.$name.load(Relaxed),)* }
            }
        }
    };
}

counters! {
    /// Lookups that gave a value which the driver did not reject.
    hits,
    /// Misses because the key was not there.
    absent,
    /// Misses because the entry was damaged.
    damaged,
    /// Misses because the driver refused the entry.
    rejected,
    /// Puts that took effect.
    puts,
    /// Puts that were given up.
    dropped,
    /// Entries evicted to stay under the cap.
    evictions,
    /// Entries that were put again after being evicted.
    evicted_misses,
    /// The compile time of all hits, where it is known.
    saved_micros,
}

impl Counters {
    /// Misses for any reason.
    pub fn misses(&self) -> u64 {
        self.absent.saturating_add(self.damaged).saturating_add(self.rejected)
    }

    /// Adds what has happened between `before` and `after`. A count can fall: a hit may turn
    /// out to be a rejection after it has been reported.
    pub(crate) fn plus_change(&self, before: &Counters, after: &Counters) -> Counters {
        let changes = before.words().zip(after.words()).map(|(before, after)| after.wrapping_sub(before) as i64);
        Counters::from_words(self.words().zip(changes).map(|(count, change)| count.saturating_add_signed(change)))
    }
}

pub(crate) fn add(counter: &AtomicU64, amount: u64) {
    counter.fetch_add(amount, Relaxed);
}

#[allow(deprecated, reason = "Rust 1.85 lacks the new name")]
pub(crate) fn take_back(counter: &AtomicU64, amount: u64) {
    let _ = counter.fetch_update(Relaxed, Relaxed, |count| Some(count.saturating_sub(amount)));
}
