//! The cap, the clock, the counters, and what maintenance advises puts to keep.

use super::folder::{CAP, FAVOURITES, Folder, STATE};
use crate::format::slot::{SegmentId, Usage};
use crate::format::{frame, split_words, words, words_to_bytes};
use crate::size::check_cap;
use crate::vfs::{Lock, Open};
use crate::{Counters, host};
use std::io;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// An evicted entry that is wanted again within a week of its last use shows a cap too small.
pub(crate) const RETURN_WINDOW_SECONDS: u32 = 7 * 24 * 3600;
/// So many of those are more than bad luck.
const RETURNS_WHEN_TOO_SMALL: u64 = 10;
/// No honest number comes near this, and sums of a few cannot overflow.
const MAX_NUMBER: u64 = 1 << 60;

/// Declares each field once, in the order of the file.
macro_rules! state {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What handles tell each other. Losing it loses no entry.
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub(crate) struct State {
            $($(#[$doc])* pub $name: u64,)*
            pub counters: Counters,
        }

        impl State {
            fn from_words(mut words: impl Iterator<Item = u64>) -> State {
                State { $($name: words.next().unwrap_or(0).min(MAX_NUMBER),)* counters: Counters::from_words(words) }
            }

            fn words(&self) -> impl Iterator<Item = u64> {
                [$(self.$name),*].into_iter().chain(self.counters.words())
            }
        }
    };
}

state! {
    /// Counts puts and batches of uses. Unlike the date, it is never wrong.
    clock,
    /// How many recently used entries have had to be put again after eviction.
    returns,
    /// The date of the last of those.
    last_return,
    /// The length of the files of labels and shares when what is unused was last dropped.
    tidy_bytes,
    /// How many stores of format 1 have been taken in.
    migrations,
}

impl State {
    fn parse(file: &[u8]) -> State {
        let state = State::from_words(words(frame::intact(file).next().unwrap_or_default()));
        State { clock: state.clock.max(Usage::FIRST_TICK), ..state }
    }

    pub fn read(folder: &Folder) -> io::Result<State> {
        Ok(State::parse(&folder.read(&folder.path(STATE))?))
    }

    /// Changes the state under its lock, which also guards the labels and the log. A holder that has
    /// been stopped is not waited for: a race can lose only counts, names and records of use.
    pub fn update<T>(folder: &Folder, change: impl FnOnce(&mut State) -> io::Result<T>) -> io::Result<T> {
        const PATIENCE: Duration = Duration::from_millis(2);
        let file = folder.open(STATE, Open::Create)?;
        let patience = if folder.is_state_stuck.load(Relaxed) { Duration::ZERO } else { PATIENCE };
        folder.is_state_stuck.store(!host::poll(patience, || file.try_lock(Lock::Exclusive(0)))?, Relaxed);
        let before = State::parse(&file.read_vec(0, 512).unwrap_or_default());
        let mut state = before.clone();
        let result = change(&mut state)?;
        if state != before {
            file.write(0, &[&frame::twice(&words_to_bytes(state.words()))])?;
        }
        Ok(result)
    }

    /// For ghosts that have been cleared. A count is not worth a failure.
    pub fn add_evictions(folder: &Folder, count: u64) {
        if count > 0 {
            let _ = State::update(folder, |state| {
                state.counters.evictions = state.counters.evictions.saturating_add(count);
                Ok(())
            });
        }
    }

    fn has_recent_returns(&self, today: u32) -> bool {
        self.last_return.abs_diff(today.into()) < RETURN_WINDOW_SECONDS.into()
    }

    pub fn add_returns(&mut self, count: u64, today: u32) {
        if count > 0 {
            self.returns = count + if self.has_recent_returns(today) { self.returns } else { 0 };
            self.last_return = today.into();
        }
    }

    /// Whether entries that are in use have lately had to be compiled again.
    pub fn is_too_small(&self, today: u32) -> bool {
        self.returns >= RETURNS_WHEN_TOO_SMALL && self.has_recent_returns(today)
    }
}

/// From this format's file `cap`, or format 1's `limit`.
pub(super) fn read_cap(folder: &Folder, path: &Path) -> io::Result<Option<u64>> {
    Ok(frame::intact(&folder.read(path)?).find_map(split_words).and_then(|([cap], _)| check_cap(cap).ok()))
}

/// The cap has a file of its own, which is not rewritten with the counters, so a power cut spares it.
pub(crate) fn write_cap(folder: &Folder, cap: u64) -> io::Result<()> {
    folder.open(CAP, Open::Create)?.write(0, &[&frame::twice(&cap.to_le_bytes())])?;
    State::update(folder, |state| {
        state.returns = 0;
        Ok(())
    })
}

pub(crate) fn read_favourites(folder: &Folder) -> io::Result<Vec<SegmentId>> {
    Ok(words(frame::intact(&folder.read(&folder.path(FAVOURITES))?).next().unwrap_or_default())
        .map(SegmentId)
        .collect())
}

pub(crate) fn write_favourites(folder: &Folder, segments: &[SegmentId]) -> io::Result<()> {
    if read_favourites(folder)? == segments {
        return Ok(());
    }
    let frame = frame::once(&words_to_bytes(segments.iter().map(|segment| segment.0)));
    folder.open(FAVOURITES, Open::Create)?.write(0, &[&frame])
}
