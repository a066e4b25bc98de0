//! The segment to which a handle appends.

use super::room::{Patience, Room};
use crate::disk::Disk;
use crate::disk::claim::Claim;
use crate::errors::Failure;
use crate::format::slot::{Place, Tier};
use crate::host;
use crate::policy::Budget;

const RECORDS_PER_CHUNK: u64 = 96;
/// In nanoseconds. What is put so soon after the segment has been deleted goes with it.
const CHECK_INTERVAL: u64 = 1_000_000;

#[derive(Default)]
pub(super) struct Tail {
    claim: Option<Claim>,
    next_check: u64,
    /// A new chain of tables may mean that the whole store was deleted.
    chains_at_check: u64,
    /// What this handle has put. The more that is, the more it reserves at a time.
    written: u64,
    records: u64,
}

/// Records that have been written, and have no slots yet.
pub(super) struct Appended {
    pub place: Place,
    /// What is longer than a segment gets one of its own.
    large: Option<Claim>,
}

impl Tail {
    /// Lets others append to the segment, or move it.
    pub fn release(&mut self) {
        self.claim = None;
    }

    /// Whether appending `len` bytes takes one write and nothing else.
    pub fn has_room(&self, len: u64) -> bool {
        self.claim.as_ref().is_some_and(|claim| claim.end_after(len) <= claim.len)
    }

    /// Writes `parts`, which hold so many records.
    pub fn append(
        &mut self,
        disk: &Disk,
        room: &mut Room,
        (parts, records): (&[&[u8]], u64),
        patience: Patience,
    ) -> Result<Appended, Failure> {
        let (len, mut large) = (parts.iter().map(|part| part.len() as u64).sum(), None);
        let budget = room.budget(disk)?;
        let claim = if len > budget.segment {
            self.release();
            room.reserve(disk, len, patience)?;
            large.insert(Claim::create(&disk.folder, Tier::Large)?)
        } else {
            self.with_room(disk, room, &budget, len, patience)?
        };
        let place = claim.append(parts).inspect_err(|_| self.claim = None)?;
        (self.written, self.records) = (self.written + len, self.records + records);
        Ok(Appended { place, large })
    }

    fn with_room(
        &mut self,
        disk: &Disk,
        room: &mut Room,
        budget: &Budget,
        len: u64,
        patience: Patience,
    ) -> Result<&mut Claim, Failure> {
        self.claim.take_if(|claim| claim.end_after(len) > budget.segment);
        if !self.has_room(len) {
            // A host that ends without closing leaves its zeros behind, so it gets no more than it has put.
            // And a small write costs more in a large piece of the page cache.
            let ahead = self.written.min(self.written / self.records.max(1) * RECORDS_PER_CHUNK);
            let chunk = ahead.checked_ilog2().map_or(1, |bits| 1 << bits).min(budget.chunk);
            if self.claim.is_none() && self.written > 0 {
                room.forget();
            }
            room.reserve(disk, len + chunk, patience)?;
            let longest = budget.segment - len.next_multiple_of(8).min(budget.segment);
            let claim = match &mut self.claim {
                Some(claim) => claim,
                none => none.insert(room.inventory.claim_tail(&disk.folder, Tier::Hot, longest)?),
            };
            claim.write_birth(disk.folder.vfs.date())?;
            let end = claim.end_after(len);
            // The record itself is no reason to write zeros first.
            let padded = claim.pad(end - end % chunk, end.next_multiple_of(chunk).min(budget.segment).max(end));
            padded.inspect_err(|_| self.claim = None)?;
        }
        self.claim.as_mut().ok_or(Failure::Busy)
    }

    /// False if the segment has been purged, or deleted by an outsider. It is then let go of.
    pub fn keeps(&mut self, disk: &Disk, appended: Appended) -> bool {
        if let Some(large) = appended.large {
            return large.is_in_place(&disk.folder);
        }
        let (now, chains) = (host::nanos(), disk.index.chains.count());
        if now >= self.next_check || chains != self.chains_at_check {
            (self.next_check, self.chains_at_check) = (now + CHECK_INTERVAL, chains);
            self.claim.take_if(|claim| !claim.is_in_place(&disk.folder));
        }
        self.claim.is_some()
    }
}
