//! Who is writing to a table. A handle that is the only one needs no lock to add a key.
//!
//! Such a *lone* writer takes the first empty slot of the key's home bucket, and checks once a [`LEASE`]
//! that it is still alone. Whoever joins it waits out that lease, and from then on leaves the first empty slot
//! of each bucket alone, since the lone writer may have been stopped just before filling it.

use super::table::LEASE;
use crate::vfs::{File, Lock};
use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// Shared by every handle that has lately written to the table.
const WRITING: u32 = u32::MAX - 2;
const LONE: u32 = u32::MAX - 3;

/// One handle's part. It writes on one thread at a time.
#[derive(Default)]
pub(super) struct Writers {
    has_joined: AtomicBool,
    is_beside_lone: AtomicBool,
    is_lone: AtomicBool,
    known_until: AtomicU64,
}

impl Writers {
    /// Comes before any write.
    #[inline]
    pub fn join(&self, file: &dyn File) -> io::Result<()> {
        if !self.has_joined.load(Relaxed) {
            let has_joined = file.try_lock(Lock::Shared(WRITING))?;
            self.is_beside_lone.store(file.is_locked_by_another(LONE)?, Relaxed);
            if self.is_beside_lone() {
                std::thread::sleep(Duration::from_nanos(LEASE));
            }
            self.has_joined.store(has_joined, Relaxed);
        }
        Ok(())
    }

    pub fn is_beside_lone(&self) -> bool {
        self.is_beside_lone.load(Relaxed)
    }

    /// Until when nobody else writes, if this handle has joined and is alone.
    #[inline]
    pub fn alone_until(&self, file: &dyn File, now: u64) -> io::Result<Option<u64>> {
        if now >= self.known_until.load(Relaxed) && self.has_joined.load(Relaxed) {
            let is_alone = || file.is_locked_by_another(WRITING).map(|is_locked| !is_locked);
            // The lock comes before the last look, so that whoever joins sees it or is seen.
            if !self.is_lone.load(Relaxed) && is_alone()? {
                self.is_lone.store(file.try_lock(Lock::Exclusive(LONE))?, Relaxed);
            }
            if self.is_lone.load(Relaxed) && !is_alone()? {
                release(&self.is_lone, file, LONE);
            }
            self.known_until.store(now + LEASE, Relaxed);
        }
        Ok(self.is_lone.load(Relaxed).then(|| self.known_until.load(Relaxed)))
    }

    /// Lets another be alone. No write of this handle may be under way.
    pub fn leave(&self, file: &dyn File) {
        release(&self.is_lone, file, LONE);
        release(&self.has_joined, file, WRITING);
    }
}

fn release(is_held: &AtomicBool, file: &dyn File, lock: u32) {
    if is_held.swap(false, Relaxed) {
        file.unlock(lock);
    }
}
