//! A copy of a small index, for a host that asks for one entry after another.
//!
//! A hit in the copy needs no system call. The copy is good for one [`LEASE`], and whoever is about to
//! replace or remove an entry first lets every such copy run out. New entries need no such care, since
//! a miss always asks the file.

use super::table::{LEASE, Table};
use crate::format::slot::Slot;
use crate::format::tag::Tag;
use crate::host;
use crate::vfs::{File, Lock};
use std::io;
use std::sync::Mutex;
use std::time::Duration;

/// Shared by those who may have a copy.
const COPYING: u32 = u32::MAX;
/// Shared by those who are replacing or removing an entry.
const CHANGING: u32 = u32::MAX - 1;
/// Copying a larger table would cost more than it saves.
const MAX_SHARDS: u32 = 128;
/// A copy pays after so many hits in a row, each within so many nanoseconds of the last.
const RUN: u32 = 24;
const GAP: u64 = LEASE / 8;

#[derive(Default)]
pub(super) struct Snapshot(Mutex<State>);

#[derive(Default)]
struct State {
    run: u32,
    last_hit: u64,
    /// An open of its own, so that this handle's writers see its lock too.
    file: Option<Box<dyn File>>,
    bytes: Vec<u8>,
    valid_until: u64,
}

impl Snapshot {
    /// The slot that carries `tag`, if a valid copy has it.
    #[inline]
    pub fn find(&self, table: &Table, tag: Tag, now: u64) -> Option<Slot> {
        let state = (table.name.shards <= MAX_SHARDS).then(|| self.0.try_lock().ok())??;
        (now < state.valid_until).then(|| table.find_in(&state.bytes, tag))?
    }

    /// Takes a copy once hits come quickly enough, and lets go when they no longer do.
    #[inline]
    pub fn note_hit(&self, table: &Table, now: u64, open: impl FnOnce() -> io::Result<Box<dyn File>>) {
        let Some(Ok(mut state)) = (table.name.shards <= MAX_SHARDS).then(|| self.0.try_lock()) else { return };
        let gap = now.saturating_sub(std::mem::replace(&mut state.last_hit, now));
        if gap > 8 * LEASE {
            *state = State { last_hit: now, ..State::default() };
        }
        state.run = if gap < GAP || state.file.is_some() && gap < LEASE { state.run.saturating_add(1) } else { 0 };
        if state.run >= RUN && now >= state.valid_until {
            let _ = state.renew(table, now, open);
            state.run = if now < state.valid_until { RUN } else { 0 };
        }
    }

    pub fn release(&self) {
        *host::lock(&self.0) = State::default();
    }
}

impl State {
    #[cold]
    fn renew(&mut self, table: &Table, now: u64, open: impl FnOnce() -> io::Result<Box<dyn File>>) -> io::Result<()> {
        if self.file.is_none() {
            self.bytes = host::with_capacity(table.name.bytes() as usize)?;
            self.bytes.resize(table.name.bytes() as usize, 0);
            let file = open()?;
            let is_usable = file.glance()?.identity == table.identity && file.try_lock(Lock::Shared(COPYING))?;
            self.file = is_usable.then_some(file);
        }
        let Some(file) = &self.file else { return Ok(()) };
        if !file.is_locked_by_another(CHANGING)? && file.read(0, &mut self.bytes)? == self.bytes.len() {
            self.valid_until = now + LEASE;
        }
        Ok(())
    }
}

/// While this lives, no copy of a table is in use.
pub(super) struct NoCopies<'a>(Option<&'a Table>);

impl NoCopies<'_> {
    /// It waits before the change and not after, so that being killed leaves no stale copy behind.
    pub fn of(table: &Table) -> io::Result<NoCopies<'_>> {
        if table.name.shards > MAX_SHARDS {
            return Ok(NoCopies(None));
        }
        let guard = NoCopies(Some(table));
        table.file.try_lock(Lock::Shared(CHANGING))?;
        if table.file.is_locked_by_another(COPYING)? {
            std::thread::sleep(Duration::from_nanos(LEASE));
        }
        Ok(guard)
    }
}

impl Drop for NoCopies<'_> {
    fn drop(&mut self) {
        self.0.inspect(|table| table.file.unlock(CHANGING));
    }
}
