//! Whose turn it is to do maintenance.
//!
//! Two at once would be safe, and only waste work. So the lock can be taken from a holder who has
//! stopped, by deleting its file. That holder finds out at its next checkpoint.

use crate::disk::folder::{Folder, MAINTENANCE_LOCK};
use crate::errors::Failure;
use crate::host;
use crate::vfs::{File, Lock, Open};
use std::cell::Cell;
use std::time::{Duration, Instant};

const TURN: u32 = 0;
/// Held as well by those for whom somebody is waiting.
const URGENT: u32 = 1;
/// A holder shows this often that it is alive, by writing to the file.
const HEARTBEAT: Duration = Duration::from_millis(500);
const SILENCE_SECONDS: u64 = 4;
/// A thread at idle priority may get no time at all, and is waited for only so long.
const COURTESY: Duration = Duration::from_millis(300);

pub(super) struct Turn {
    file: Box<dyn File>,
    last_beat: Cell<Instant>,
}

impl Turn {
    /// Without `patience`, it is for background work, which gives way.
    pub fn take(folder: &Folder, patience: Option<Duration>) -> Result<Turn, Failure> {
        let (start, mut taken) = (Instant::now(), None);
        let mut attempt = || -> Result<bool, Failure> {
            let file = folder.open(MAINTENANCE_LOCK, Open::Create)?;
            if file.try_lock(Lock::Exclusive(TURN))? {
                patience.map(|_| file.try_lock(Lock::Exclusive(URGENT))).transpose()?;
                // This fails on a full disk, where a purge must still work.
                let _ = file.write(0, &[&[0]]);
                taken = Some(file);
                return Ok(true);
            }
            let status = file.status()?;
            let is_silent = (status.modified / 1_000_000_000).abs_diff(folder.vfs.date().into()) > SILENCE_SECONDS;
            // A new holder has not written yet.
            let is_stopped = is_silent && start.elapsed() > Duration::from_millis(2);
            if status.is_linked && (is_stopped || start.elapsed() > COURTESY && !file.is_locked_by_another(URGENT)?) {
                folder.remove(&folder.path(MAINTENANCE_LOCK))?;
            }
            Ok(false)
        };
        if !host::poll(patience.unwrap_or(Duration::from_millis(5)), &mut attempt)? {
            attempt()?;
        }
        let turn = |file| Turn { file, last_beat: Cell::new(Instant::now()) };
        taken.map(turn).ok_or(Failure::Busy)
    }

    pub fn keep(&self) -> Result<(), Failure> {
        if self.last_beat.get().elapsed() > HEARTBEAT {
            self.last_beat.set(Instant::now());
            if !self.file.status()?.is_linked {
                return Err(Failure::Busy);
            }
            let _ = self.file.write(0, &[&[0]]);
        }
        Ok(())
    }
}
