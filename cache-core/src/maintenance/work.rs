//! A turn at maintenance, and what all its jobs need.

use super::lock::Turn;
use crate::disk::Disk;
use crate::disk::claim::Claim;
use crate::disk::folder::Folder;
use crate::disk::index::LONG_WAIT;
use crate::disk::inventory::Inventory;
use crate::disk::state::State;
use crate::errors::Failure;
use crate::format::slot::Slot;
use crate::host;
use crate::policy::Budget;
use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

/// A job reads one segment after another.
const MAX_OPEN_SEGMENTS: usize = 2;

/// How long a person or a bulk load waits for another's turn.
const PATIENCE: Duration = Duration::from_secs(10);

/// Who wants the work done.
#[derive(Clone, Copy)]
pub(crate) enum Urgency<'a> {
    /// Nobody is waiting. The work is left to whoever is at it, and ends when the function says so.
    Background(&'a dyn Fn() -> bool),
    /// A person or a bulk load is.
    Awaited,
}

impl Urgency<'_> {
    pub const IF_FREE: Urgency<'static> = Urgency::Background(&|| false);
}

pub(crate) struct Maintenance<'a> {
    pub disk: Disk,
    /// For a store that has none written down.
    default_cap: u64,
    urgency: Urgency<'a>,
    turn: Turn,
    pub evicted: Cell<u64>,
}

impl<'a> Maintenance<'a> {
    pub fn begin(folder: &Folder, default_cap: u64, urgency: Urgency<'a>) -> Result<Maintenance<'a>, Failure> {
        let patience = matches!(urgency, Urgency::Awaited).then_some(PATIENCE);
        // The room of what it deletes is wanted at once.
        let folder = &Arc::new(Folder::new(folder.vfs.clone(), &folder.top, false));
        let turn = Turn::take(folder, patience)?;
        Ok(Maintenance {
            disk: Disk::new(folder, MAX_OPEN_SEGMENTS),
            default_cap,
            urgency,
            turn,
            evicted: Cell::new(0),
        })
    }

    /// Fails if the work is to stop.
    pub fn checkpoint(&self) -> Result<(), Failure> {
        match self.urgency {
            Urgency::Background(should_stop) if should_stop() => Err(Failure::Busy),
            _ => self.turn.keep(),
        }
    }

    pub fn budget(&self, inventory: &Inventory) -> Budget {
        Budget::new(inventory.cap.unwrap_or(self.default_cap))
    }

    /// Brings the index down to one table. Returns whether it did anything to that end.
    pub fn drain_index(&self) -> Result<bool, Failure> {
        let (index, chain) = (&self.disk.index, self.disk.index.chains.current()?);
        if chain.table_count() < 2 {
            return Ok(false);
        }
        match index.drain(&|| self.checkpoint()) {
            // The older tables may hold as much again as the last.
            Err(Failure::ShardFull) => {
                index.resize(chain.next_shards().max(chain.total_shards() * 5 / 4)).map(|()| true)
            }
            drained => drained,
        }
    }

    /// Clears ghosts, and slots that are damaged. Returns whether it found any.
    pub fn sweep(&self, is_ghost: impl Fn(&Slot) -> bool) -> Result<bool, Failure> {
        let (evictions, any) =
            self.disk.index.sweep(None, LONG_WAIT, &mut |slot| self.checkpoint().map(|()| is_ghost(slot)))?;
        State::add_evictions(&self.disk.folder, evictions);
        Ok(any)
    }

    /// The slots that point into a segment, in the order of their records: what an application put
    /// together stays together. Since the segment is claimed, no other will.
    pub fn slots_in(&self, claim: &Claim) -> Result<Vec<Slot>, Failure> {
        let mut slots = Vec::new();
        self.disk
            .index
            .for_each(|slot| if slot.place.segment == claim.id { Ok(host::push(&mut slots, slot)?) } else { Ok(()) })?;
        slots.sort_unstable_by_key(|slot| slot.place);
        Ok(slots)
    }

    /// Deletes a segment whose wanted entries have been moved. Returns the bytes that readers still hold.
    pub fn delete(&self, claim: Claim) -> Result<u64, Failure> {
        // Else a power cut could bring back the slots that pointed here.
        self.disk.index.chains.sync()?;
        self.checkpoint()?;
        self.disk.segments.release_all();
        let held = if claim.is_being_read() { claim.len } else { 0 };
        claim.delete(&self.disk.folder)?;
        Ok(held)
    }
}
