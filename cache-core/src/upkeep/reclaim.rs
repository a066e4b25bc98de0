//! Giving space back now, for the operator.

use super::Upkeep;
use crate::admin::Progress;
use crate::disk::SegmentId;
use crate::format::record::{self, Record};
use crate::format::slot::Slot;
use crate::outcome::Trouble;

impl Upkeep<'_> {
    /// Deletes empty segments, rewrites the `wanted` ones that have dead space, and shrinks what
    /// else has grown. Returns the bytes that other processes still hold open.
    pub fn reclaim(&self, wanted: impl Fn(SegmentId) -> bool, progress: Progress<'_>) -> Result<u64, Trouble> {
        let survey = self.survey()?;
        let mut wasteful: Vec<_> = survey
            .segments
            .iter()
            .filter(|segment| segment.live_bytes == 0 || wanted(segment.id) && segment.dead_bytes() > 0)
            .collect();
        self.disk.lock(self.patience)?.seal(|tail| wasteful.iter().any(|segment| segment.id == tail))?;
        // On a full disk, each segment that goes makes room to rewrite the next.
        wasteful.sort_by_key(|segment| segment.live_bytes);
        let is_sealed_and_empty =
            |segment: &&&super::survey::SegmentUse| segment.live_bytes == 0 && !survey.is_tail(segment);
        let empty: Vec<_> = wasteful.iter().filter(is_sealed_and_empty).map(|segment| segment.id).collect();
        let mut held = self.delete(&empty)?;
        wasteful.retain(|segment| segment.live_bytes > 0 || survey.is_tail(segment));
        for (done, segment) in wasteful.iter().enumerate() {
            held += self.rewrite_segment(segment.id)?;
            progress(done as u64 + 1, wasteful.len() as u64);
        }

        let survey = self.survey()?;
        self.disk.delete_dictionaries(&survey.files, |driver| survey.has_driver(driver))?;
        if survey.entries == 0 {
            self.disk.delete_ghosts()?;
        }
        let shrunk = self.refit_index().and_then(|()| self.disk.lock(self.patience)?.drop_unused_labels());
        match shrunk {
            Err(trouble) if !trouble.is_disk_full() => Err(trouble),
            _ => Ok(held),
        }
    }

    fn rewrite_segment(&self, segment: SegmentId) -> Result<u64, Trouble> {
        let read = |slot: &Slot| (*slot, self.disk.record(slot).map(Record::into_bytes));
        match self.rewrite(self.sealed_slots(segment)?.iter().map(read)) {
            Ok(()) => self.delete(&[segment]),
            Err(trouble) if trouble.is_disk_full() && !self.disk.is_held(segment)? => {
                // No room for a copy: what is left waits in memory while the original goes.
                let mut records = Vec::new();
                for slot in self.sealed_slots(segment)? {
                    records.push((slot, record::if_intact(read(&slot).1)?.ok_or(record::Fault::Damaged)));
                }
                self.delete(&[segment])?;
                self.rewrite(records.into_iter()).map(|()| 0)
            }
            Err(trouble) => Err(trouble),
        }
    }
}
