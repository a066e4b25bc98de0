//! Uses and counts that the store has not been told of yet.

use super::room::Room;
use super::writer::Put;
use crate::Counters;
use crate::disk::Disk;
use crate::disk::folder::LOG;
use crate::disk::state::{RETURN_WINDOW_SECONDS, State};
use crate::disk::uses::Batch;
use crate::errors::Failure;
use crate::format::tag::Tag;
use crate::host;
use rustc_hash::{FxHashMap, FxHashSet};

/// A megabyte of tags. Past it, a host that never lets upkeep run loses some record of use.
const MAX_TAGS: usize = 1 << 17;

#[derive(Default)]
pub(super) struct Unreported {
    hits: Vec<Tag>,
    /// Entries that were put again after being evicted, and how many of them had been used lately.
    returns: Vec<Tag>,
    recent_returns: u64,
    /// Entries that another application had put, or that an import says it uses.
    by_others: FxHashMap<String, Vec<Tag>>,
    /// Some hit was on a compressed entry, which may deserve promotion.
    any_compressed: bool,
}

fn note(tags: &mut Vec<Tag>, tag: Tag) {
    if tags.len() < MAX_TAGS {
        let _ = host::push(tags, tag);
    }
}

impl Unreported {
    #[inline]
    pub fn note_hit(&mut self, tag: Tag, was_compressed: bool) {
        note(&mut self.hits, tag);
        self.any_compressed |= was_compressed;
    }

    pub fn note_use_by(&mut self, app: &str, tag: Tag) {
        note(self.by_others.entry(app.to_owned()).or_default(), tag);
    }

    pub fn note_put(&mut self, tag: Tag, put: &Put, today: u32) {
        match put {
            Put::New | Put::Replaced(None) => {}
            Put::Replaced(Some(owner)) => self.note_use_by(owner, tag),
            Put::Unchanged => self.note_hit(tag, false),
            Put::Returned(last_use) => {
                note(&mut self.returns, tag);
                self.recent_returns +=
                    u64::from(tag.is_counted() && today - last_use.min(&today) < RETURN_WINDOW_SECONDS);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.hits.is_empty() && self.returns.is_empty() && self.by_others.is_empty()
    }

    /// Appends the uses to the log, and adds the change from `before` to `after` to the store's counters.
    pub fn report(mut self, disk: &Disk, room: &mut Room, app: &str, counts: [&Counters; 2]) -> Result<(), Failure> {
        room.forget();
        let (budget, folder, date) = (room.budget(disk)?, &disk.folder, disk.folder.vfs.date());
        room.wants_maintenance |= self.any_compressed;
        let (inventory, mut seen) = (&room.inventory, FxHashSet::default());
        if inventory.log_bytes > budget.longest_log() || inventory.spare < budget.log {
            (self.hits, self.returns) = Default::default();
        }
        seen.try_reserve(self.hits.len())?;
        self.hits.retain(|tag| seen.insert(*tag));
        Ok(State::update(folder, |state| {
            room.synchronize(state);
            let (tick, run_start) = (room.tick(), room.run_start);
            // A return is a reuse even within one run. Being named by an import never is.
            let own = [(self.hits, run_start), (self.returns, tick)]
                .map(|(tags, run_start)| (app.to_owned(), tags, run_start));
            let batches = self.by_others.into_iter().map(|(app, tags)| (app, tags, 0)).chain(own);
            let frames = batches
                .filter(|(_, tags, _)| !tags.is_empty())
                .map(|(app, tags, run_start)| Batch { app, tick, run_start, date, tags }.to_frame());
            let frames = frames.collect::<Vec<_>>().concat();
            if !frames.is_empty() {
                folder.append(LOG, &frames)?;
                room.wants_maintenance |= room.inventory.log_bytes + frames.len() as u64 > budget.log;
            }
            state.clock = tick;
            state.add_returns(self.recent_returns, date);
            state.counters = state.counters.plus_change(counts[0], counts[1]);
            Ok(())
        })?)
    }
}
