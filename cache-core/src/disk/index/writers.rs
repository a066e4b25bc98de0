//! Who is writing to a table. A handle *joins* the writers before its first write, and leaves within a second.
//!
//! While there are none, a reader may use a copy of the table. While there is one, that *lone* writer needs no lock
//! to add a key. Each checks once a [`LEASE`] that it is still so, and whoever joins waits out that lease.

use crate::host;
use crate::vfs::{File, Lock};
use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// How long what a handle has learnt of the index stays good, in nanoseconds.
pub(crate) const LEASE: u64 = 1_000_000;
/// The first bucket's spare bytes.
const STAMP_OFFSET: u64 = 253;

const COPYING: u32 = u32::MAX;
const WRITING: u32 = u32::MAX - 1;
const LONE: u32 = u32::MAX - 2;

/// Counts joins, so that a reader can tell if a writer has come and gone. Zero is none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Stamp([u8; 3]);

impl Stamp {
    pub fn read(file: &dyn File) -> io::Result<Stamp> {
        let mut stamp = Stamp::default();
        file.read(STAMP_OFFSET, &mut stamp.0).map(|_| stamp)
    }

    /// It starts anywhere, so that a table which has been cut does not repeat itself.
    fn next(self) -> Stamp {
        let [low, middle, high] = self.0;
        let last =
            if self == Stamp::default() { host::nanos() as u32 } else { u32::from_le_bytes([low, middle, high, 0]) };
        let [low, middle, high, _] = (last % 0xff_ffff + 1).to_le_bytes();
        Stamp([low, middle, high])
    }
}

/// The stamp for a copy that is taken next, if one may be. It holds while `file` is open.
pub(super) fn begin_copying(file: &dyn File) -> io::Result<Option<Stamp>> {
    let (is_locked, stamp) = (file.try_lock(Lock::Shared(COPYING))?, Stamp::read(file)?);
    Ok((is_locked && stamp != Stamp::default() && !file.is_locked_by_another(WRITING)?).then_some(stamp))
}

/// One handle's part. It writes on one thread at a time.
#[derive(Default)]
pub(super) struct Writers {
    has_joined: AtomicBool,
    /// A lone writer takes a bucket's first empty slot, and may have been stopped just before filling it.
    is_beside_lone: AtomicBool,
    is_lone: AtomicBool,
    known_until: AtomicU64,
}

impl Writers {
    /// Comes before any write.
    #[inline]
    pub fn join(&self, file: &dyn File) -> io::Result<()> {
        if !self.has_joined.load(Relaxed) {
            // If somebody is in the way, each write does all this again.
            let has_joined = file.try_lock(Lock::Shared(WRITING)).unwrap_or(false);
            file.write(STAMP_OFFSET, &[&Stamp::read(file)?.next().0])?;
            self.is_beside_lone.store(file.is_locked_by_another(LONE)?, Relaxed);
            if self.is_beside_lone() || file.is_locked_by_another(COPYING)? {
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
