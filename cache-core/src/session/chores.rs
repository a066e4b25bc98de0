//! Work that no caller waits for: reporting use and counts, and upkeep.

use super::{Patience, Session};
use crate::disk::uses::Batch;
use crate::disk::{Disk, Writer};
use crate::format::labels::shortened;
use crate::format::slot::Tag;
use crate::outcome::Trouble;
use crate::upkeep::{Promotion, Upkeep};
use crate::{Counters, os};
use rustc_hash::FxHashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A megabyte of tags. Past it, a host that never lets upkeep run loses some record of use.
const MAX_UNREPORTED: usize = 1 << 17;
/// On closing, upkeep stops copying after this, which leaves time to sync within 250 ms.
const CLOSING_TIME: Duration = Duration::from_millis(170);

#[derive(Default)]
pub(super) struct Unreported {
    hits: Vec<Tag>,
    arrivals: Vec<Tag>,
    /// Some hit was on a compressed entry, which may deserve promotion.
    any_compressed: bool,
}

#[derive(Default)]
pub(super) struct Chores {
    wanted: AtomicBool,
    /// Locked for the length of a step.
    pub promotions: Mutex<Vec<Promotion>>,
    /// The counts that the ledger already has.
    reported: Mutex<Counters>,
    /// When this session first wrote, on the store's clock.
    run_start: AtomicU64,
    /// Set while the handle is closing.
    deadline: Mutex<Option<Instant>>,
}

impl Chores {
    pub fn want(&self) {
        self.wanted.store(true, Relaxed);
    }

    pub fn is_wanted(&self) -> bool {
        self.wanted.load(Relaxed)
    }

    fn is_out_of_time(&self) -> bool {
        os::lock(&self.deadline).is_some_and(|deadline| Instant::now() > deadline)
    }
}

fn push_bounded(tags: &mut Vec<Tag>, tag: Tag) {
    if tags.len() < MAX_UNREPORTED {
        tags.push(tag);
    }
}

fn once_each(mut tags: Vec<Tag>) -> Vec<Tag> {
    let mut seen = FxHashSet::with_capacity_and_hasher(tags.len(), Default::default());
    tags.retain(|tag| seen.insert(*tag));
    tags
}

impl Session {
    /// Returns how many hits are unreported.
    #[inline]
    pub(super) fn note_hit(&self, tag: Tag, compressed: bool) -> usize {
        let mut unreported = os::lock(&self.unreported);
        push_bounded(&mut unreported.hits, tag);
        unreported.any_compressed |= compressed;
        unreported.hits.len()
    }

    pub(super) fn note_arrival(&self, tag: Tag) {
        push_bounded(&mut os::lock(&self.unreported).arrivals, tag);
    }

    pub(super) fn has_unreported(&self) -> bool {
        let has_uses = {
            let unreported = os::lock(&self.unreported);
            !unreported.hits.is_empty() || !unreported.arrivals.is_empty()
        };
        has_uses || *os::lock(&self.chores.reported) != self.tally.snapshot()
    }

    pub(super) fn start_run(&self, writer: &mut Writer<'_>) -> Result<(), Trouble> {
        if self.chores.run_start.load(Relaxed) == 0 {
            self.chores.run_start.store(writer.ledger.tick(), Relaxed);
            writer.save()?;
        }
        Ok(())
    }

    /// Adds this session's counts to the ledger, and takes its uses as a batch.
    fn take_batch(&self, writer: &mut Writer<'_>) -> Result<Batch, Trouble> {
        self.start_run(writer)?;
        let (mut reported, counts) = (os::lock(&self.chores.reported), self.tally.snapshot());
        writer.ledger.counters = writer.ledger.counters.plus_change(&reported, &counts);
        let stamp = writer.ledger.tick();
        writer.save()?;
        *reported = counts;
        let Unreported { hits, arrivals, any_compressed } = std::mem::take(&mut *os::lock(&self.unreported));
        if any_compressed {
            self.chores.want();
        }
        let (run_start, app) = (self.chores.run_start.load(Relaxed), shortened(&self.settings.app.value).to_owned());
        Ok(Batch { stamp, run_start, app, hits: once_each(hits), arrivals })
    }

    /// Tells the store what has been used and counted. It never creates the folder.
    pub(super) fn report(&self) {
        let Ok(Some(disk)) = self.disk() else { return };
        if self.has_unreported() && self.report_to(&disk).is_err_and(|trouble| !matches!(trouble, Trouble::Busy)) {
            // The store cannot be written, so there is nobody to tell.
            *os::lock(&self.unreported) = Unreported::default();
            *os::lock(&self.chores.reported) = self.tally.snapshot();
        }
    }

    fn report_to(&self, disk: &Disk) -> Result<(), Trouble> {
        let mut writer = disk.lock(self.wait_limit(Patience::Host))?;
        let batch = self.take_batch(&mut writer)?;
        if batch.is_empty() {
            return Ok(());
        }
        match writer.log_uses(&batch) {
            Ok(false) => {}
            Ok(true) => self.chores.want(),
            // The next step takes them straight from memory.
            Err(Trouble::NeedsRoom(_)) => {
                let mut unreported = os::lock(&self.unreported);
                batch.hits.into_iter().for_each(|tag| push_bounded(&mut unreported.hits, tag));
                batch.arrivals.into_iter().for_each(|tag| push_bounded(&mut unreported.arrivals, tag));
                self.chores.want();
            }
            Err(trouble) => return Err(trouble),
        }
        Ok(())
    }

    /// One step of upkeep, unless another process is at it. Returns whether it found work.
    pub(super) fn step(
        &self,
        disk: &Disk,
        needed: u64,
        promotions: &mut Vec<Promotion>,
        patience: Duration,
    ) -> Result<bool, Trouble> {
        let mut upkeep = Upkeep::new(disk, disk.try_lock_upkeep()?.ok_or(Trouble::Busy)?, patience, &self.tally);
        let hurry = || self.chores.is_out_of_time();
        upkeep.hurry = &hurry;
        let own_uses = self.take_batch(&mut disk.lock(patience)?)?;
        upkeep.step(needed, own_uses, promotions)
    }

    /// Takes the upkeep lock for the operator, with all use so far folded into the index.
    pub fn settled<'a>(&'a self, disk: &'a Disk, patience: Duration) -> Result<Upkeep<'a>, Trouble> {
        self.drain_queue();
        let upkeep = Upkeep::new(disk, disk.lock_upkeep(patience)?, patience, &self.tally);
        let own_uses = self.take_batch(&mut disk.lock(patience)?)?;
        upkeep.fold(own_uses, &mut Vec::new())?;
        Ok(upkeep)
    }

    /// One step, if any is wanted. Returns whether more is pending.
    pub(super) fn do_chore(&self) -> bool {
        if self.chores.is_out_of_time() || !self.chores.is_wanted() {
            return false;
        }
        let mut promotions = os::lock(&self.chores.promotions);
        self.chores.wanted.store(false, Relaxed);
        let Ok(Some(disk)) = self.disk() else { return false };
        // Giving up in mid-step would waste the copies made, so this waits longer than a put.
        let patience = self.wait_limit(Patience::Host) * 3;
        let more = self.step(&disk, 0, &mut promotions, patience).unwrap_or_else(|trouble| {
            if !matches!(trouble, Trouble::Busy) {
                self.log(format_args!("upkeep stopped: {}", crate::Error::from(trouble)));
            }
            false
        });
        if more {
            self.chores.want();
        }
        more
    }

    /// What the thread would do, for a host that calls it itself.
    pub fn upkeep(&self) -> bool {
        self.drain_queue();
        self.report();
        if let Ok(Some(disk)) = self.disk() {
            disk.release_deleted();
            // Another process may have left work behind.
            if disk.peek_ledger().is_ok_and(|ledger| ledger.is_some_and(|ledger| ledger.is_pressed())) {
                self.chores.want();
            }
        }
        self.do_chore()
    }

    pub fn wait_for_idle(&self) {
        loop {
            while self.upkeep() {}
            // The thread may be in mid-step, with more to come.
            drop(os::lock(&self.chores.promotions));
            if !self.do_chore() {
                return;
            }
        }
    }

    pub fn close(&self) {
        *os::lock(&self.chores.deadline) = Some(Instant::now() + CLOSING_TIME);
        self.stop_worker();
        self.drain_queue();
        self.report();
        while self.do_chore() {}
        // A last step may have evicted entries.
        self.report();
        *os::lock(&self.chores.deadline) = None;
    }
}
