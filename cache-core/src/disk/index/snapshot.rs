//! What a reader remembers of a table that nobody is writing to, so that a lookup needs no read of the index: for
//! hits, a copy; for misses, an outline of each shard in which it has missed.

use super::copy::{MAX_COPIED_SHARDS, MAX_LABELS, TableCopy};
use super::outline::Outlines;
use super::table::Table;
use super::writers::{self, LEASE, Stamp};
use crate::disk::lasting::Lasting;
use crate::format::slot::Label;
use crate::format::tag::Tag;
use crate::host;
use smallvec::SmallVec;
use std::io;
use std::sync::{Arc, Mutex};

/// Searching a larger table takes longer than the reads that a launch would be spared.
const MAX_SEARCHED_SHARDS: u32 = 4096;
/// The next search takes twice as many.
const HITS_FOR_SEARCH: u32 = 16;
/// Most misses are followed by a put, which a lease would hold up.
const MISSES_FOR_LEASE: u32 = 64;

type Labels = SmallVec<[Label; MAX_LABELS]>;

#[derive(Default)]
pub(super) struct Snapshot(Mutex<State>);

#[derive(Default)]
struct State {
    /// Those that the file has served since a lease was last tried for them.
    hits: u32,
    misses: u32,
    /// Those of the hits in a large table, and how often it has been searched for them.
    labels: Labels,
    searches: u32,
    is_in_use: bool,
    leased: Option<Leased>,
}

/// What is remembered of a tag.
pub(crate) enum Recalled {
    Absent,
    /// If this copy leads to no hit, the files must be asked.
    Copy(Arc<TableCopy>),
}

struct Leased {
    copy: Option<Arc<TableCopy>>,
    /// What the copy has, if it is of a large table.
    labels: Labels,
    outlines: Outlines,
    /// An open of its own, so that this handle's writer sees its lock too.
    file: Lasting,
    stamp: Stamp,
    valid_until: u64,
}

type Reopen<'a> = &'a dyn Fn() -> io::Result<Lasting>;

impl Snapshot {
    #[inline]
    pub fn recall(&self, table: &Table, tag: Tag, now: u64) -> Option<Recalled> {
        let mut state = self.0.try_lock().ok()?;
        state.is_in_use = true;
        state.leased.take_if(|leased| now >= leased.valid_until && !leased.renew(now));
        let leased = state.leased.as_mut()?;
        if leased.outlines.get(table.home(tag).0).is_some_and(|outline| outline.rules_out(tag)) {
            return Some(Recalled::Absent);
        }
        leased.copy.clone().map(Recalled::Copy)
    }

    /// Copies a small table once the file has served so many hits that they cost about as much. Of a large one,
    /// it returns whether the handle's thread should [copy a part](Snapshot::copy_part).
    #[inline]
    pub fn note_hit(&self, table: &Table, label: Label, now: u64, reopen: Reopen<'_>) -> bool {
        let Some(Ok(mut state)) = (table.name.shards <= MAX_SEARCHED_SHARDS).then(|| self.0.try_lock()) else {
            return false;
        };
        if table.name.shards > MAX_COPIED_SHARDS {
            return state.note_label(label);
        }
        state.hits += u32::from(state.leased.as_ref().is_none_or(|leased| leased.copy.is_none()));
        if state.hits > table.name.shards / 2 {
            state.hits = 0;
            if let Some(leased) = state.lease(table, now, reopen) {
                leased.copy = TableCopy::whole(&*leased.file, table.name).map(Arc::new);
            }
        }
        false
    }

    /// Copies the slots of the applications whose entries have been hit, if that is due.
    pub fn copy_part(&self, table: &Table, reopen: Reopen<'_>, must_stop: &dyn Fn() -> bool) -> Option<()> {
        let labels = {
            let mut state = host::lock(&self.0);
            state.is_search_due().then_some(())?;
            (state.hits, state.searches) = (0, state.searches + 1);
            state.labels.clone()
        };
        let leased = Leased::begin(table, host::nanos(), reopen)?;
        let (stamp, leased) = (leased.stamp, Leased { labels: labels.clone(), ..leased });
        let _replaced = host::lock(&self.0).leased.replace(leased);
        TableCopy::search(&*table.file, table.name, &labels, must_stop, |copy| {
            let mut state = host::lock(&self.0);
            state.leased.as_mut().filter(|leased| leased.stamp == stamp)?.copy = Some(Arc::new(copy));
            Some(())
        })
    }

    #[inline]
    pub fn note_miss(&self, table: &Table, tag: Tag, now: u64, reopen: Reopen<'_>) {
        let Ok(mut state) = self.0.try_lock() else { return };
        state.misses = (state.misses + 1) % MISSES_FOR_LEASE;
        if state.leased.is_some() || state.misses == 0 {
            let leased = state.lease(table, now, reopen).filter(|leased| !leased.outlines.is_full());
            leased.and_then(|leased| leased.outlines.get_or_read(&*leased.file, table.home(tag).0));
        }
    }

    /// Forgets all, or only if it has not been used since the last such call.
    pub fn release(&self, if_unused: bool) {
        let mut state = host::lock(&self.0);
        if !(std::mem::take(&mut state.is_in_use) && if_unused) {
            *state = State::default();
        }
    }
}

impl State {
    #[cold]
    fn lease(&mut self, table: &Table, now: u64, reopen: Reopen<'_>) -> Option<&mut Leased> {
        self.leased = self.leased.take().or_else(|| Leased::begin(table, now, reopen));
        self.leased.as_mut()
    }

    #[inline]
    fn note_label(&mut self, label: Label) -> bool {
        if self.labels.len() < MAX_LABELS && !self.labels.contains(&label) {
            self.labels.push(label);
        }
        let is_copied = self.leased.as_ref().is_some_and(|leased| leased.labels.contains(&label));
        self.hits = self.hits.saturating_add((self.labels.contains(&label) && !is_copied).into());
        self.is_search_due()
    }

    fn is_search_due(&self) -> bool {
        !self.labels.is_empty() && self.hits >= HITS_FOR_SEARCH << self.searches.min(8)
    }
}

impl Leased {
    fn begin(table: &Table, now: u64, reopen: Reopen<'_>) -> Option<Leased> {
        let file = reopen().ok().filter(|file| file.glance().is_ok_and(|file| file.identity == table.identity))?;
        let (stamp, (labels, outlines)) = (writers::begin_copying(&*file).ok()??, Default::default());
        Some(Leased { copy: None, labels, outlines, file, stamp, valid_until: now + LEASE })
    }

    fn renew(&mut self, now: u64) -> bool {
        self.valid_until = now + LEASE;
        writers::read_stamp(&*self.file).is_ok_and(|stamp| stamp == self.stamp)
    }
}
