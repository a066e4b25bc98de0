//! Who is writing to a table. A handle *joins* the writers before its first write, and leaves within a second.
//!
//! While there are none, a reader may use a copy of the table. While there is one, that *lone* writer needs no lock
//! and no read to add a key. Each checks once a [`LEASE`] that nobody has joined, and whoever does waits out that lease.

use super::outline::Outlines;
use crate::host;
use crate::vfs::{File, Lock};
use std::io;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

/// How long what a handle has learnt of the index stays good, in nanoseconds.
pub(crate) const LEASE: u64 = 250_000;
/// How often a writer that is not alone looks whether it has become so. Some systems are slow to say.
const LOOK_INTERVAL: u64 = 4_000_000;
/// The first bucket's spare bytes.
const STAMP_OFFSET: u64 = 253;

const COPYING: u32 = u32::MAX;
const WRITING: u32 = u32::MAX - 1;
const LONE: u32 = u32::MAX - 2;

/// Counts joins in three bytes, so that a reader can tell if a writer has come and gone. Zero is none.
pub(super) type Stamp = u32;

pub(super) fn read_stamp(file: &dyn File) -> io::Result<Stamp> {
    let mut bytes = [0; 4];
    file.read(STAMP_OFFSET, &mut bytes[..3]).map(|_| Stamp::from_le_bytes(bytes))
}

/// It starts anywhere, so that a table which has been cut does not repeat itself.
fn advance_stamp(file: &dyn File) -> io::Result<()> {
    let last = Some(read_stamp(file)?).filter(|stamp| *stamp != 0).unwrap_or_else(|| host::nanos() as Stamp);
    file.write(STAMP_OFFSET, &[&(last % 0xff_ffff + 1).to_le_bytes()[..3]])
}

/// The stamp, if no other handle is writing. The caller has taken a lock, so whoever joins sees that or is seen.
fn quiet_stamp(file: &dyn File) -> io::Result<Option<Stamp>> {
    let stamp = read_stamp(file)?;
    Ok((stamp != 0 && !file.is_locked_by_another(WRITING)?).then_some(stamp))
}

/// The stamp for a copy that is taken next, if one may be. It holds while `file` is open.
pub(super) fn begin_copying(file: &dyn File) -> io::Result<Option<Stamp>> {
    if file.try_lock(Lock::Shared(COPYING))? { quiet_stamp(file) } else { Ok(None) }
}

/// One handle's part. It writes on one thread at a time.
#[derive(Default)]
pub(super) struct Writers {
    has_joined: AtomicBool,
    /// A lone writer takes a bucket's first empty slot, and may have been stopped just before filling it.
    is_beside_lone: AtomicBool,
    /// The stamp since which this handle has been alone, or zero.
    lone_since: AtomicU32,
    known_until: AtomicU64,
    /// Kept only while it is alone.
    outlines: Mutex<Outlines>,
}

impl Writers {
    /// Comes before any write.
    #[inline]
    pub fn join(&self, file: &dyn File) -> io::Result<()> {
        if !self.has_joined.load(Relaxed) {
            // If somebody is in the way, each write does all this again.
            let has_joined = file.try_lock(Lock::Shared(WRITING)).unwrap_or(false);
            advance_stamp(file)?;
            self.is_beside_lone.store(file.is_locked_by_another(LONE)?, Relaxed);
            if self.is_beside_lone() || file.is_locked_by_another(COPYING)? {
                std::thread::sleep(Duration::from_nanos(LEASE));
            }
            self.has_joined.store(has_joined, Relaxed);
        }
        Ok(())
    }

    pub fn has_joined(&self) -> bool {
        self.has_joined.load(Relaxed)
    }

    pub fn is_beside_lone(&self) -> bool {
        self.is_beside_lone.load(Relaxed)
    }

    pub fn outlines(&self) -> MutexGuard<'_, Outlines> {
        host::lock(&self.outlines)
    }

    /// For a handle that has joined: until when nobody else writes, if it is alone.
    #[inline]
    pub fn alone_until(&self, file: &dyn File, now: u64) -> io::Result<Option<u64>> {
        if now >= self.known_until.load(Relaxed) {
            self.look_for_others(file).inspect_err(|_| self.stop_being_lone(file))?;
            let is_lone = self.lone_since.load(Relaxed) != 0;
            self.known_until.store(now + if is_lone { LEASE } else { LOOK_INTERVAL }, Relaxed);
        }
        Ok((self.lone_since.load(Relaxed) != 0).then(|| self.known_until.load(Relaxed)))
    }

    fn look_for_others(&self, file: &dyn File) -> io::Result<()> {
        let since = self.lone_since.load(Relaxed);
        if since != 0 && read_stamp(file)? == since {
            return Ok(());
        }
        self.stop_being_lone(file);
        if self.is_beside_lone() {
            self.is_beside_lone.store(file.is_locked_by_another(LONE)?, Relaxed);
        }
        if !file.is_locked_by_another(WRITING)? && file.try_lock(Lock::Exclusive(LONE))? {
            match quiet_stamp(file) {
                Ok(Some(stamp)) => self.lone_since.store(stamp, Relaxed),
                _ => file.unlock(LONE),
            }
        }
        Ok(())
    }

    fn stop_being_lone(&self, file: &dyn File) {
        if self.lone_since.swap(0, Relaxed) != 0 {
            *self.outlines() = Outlines::default();
            file.unlock(LONE);
        }
    }

    /// Lets another be alone. No write of this handle may be under way.
    pub fn leave(&self, file: &dyn File) {
        self.stop_being_lone(file);
        if self.has_joined.swap(false, Relaxed) {
            file.unlock(WRITING);
        }
    }
}
