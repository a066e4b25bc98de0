//! Living inside somebody else's process: forks, privileges and the clock.
#![allow(unsafe_code)]

use once_cell::race::OnceBox;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize, Ordering::SeqCst};

/// How many forks lie between this process and the one that loaded the library.
static FORKS: AtomicUsize = AtomicUsize::new(0);
static WATCHING_FORKS: AtomicBool = AtomicBool::new(false);

/// A slot holds the complement of a descriptor, so that the table starts as zeros and needs no loading.
const FREE: i32 = 0;
/// Descriptors that are used for locking: as a rule two or three for each handle.
static LOCKS: [AtomicI32; 1024] = [const { AtomicI32::new(FREE) }; 1024];

extern "C" fn in_new_child() {
    FORKS.fetch_add(1, SeqCst);
    for slot in &LOCKS {
        let fd = slot.swap(FREE, SeqCst);
        if fd != FREE {
            // SAFETY: its owner lives in a `PerProcess`, so the child will never use or close it.
            unsafe { libc::close(!fd) };
        }
    }
}

/// While this lives, a forked child closes its copy of a descriptor. The copy would otherwise
/// keep a lock alive after the parent had died holding it.
pub(crate) struct ClosedInChild(Option<&'static AtomicI32>);

impl ClosedInChild {
    pub fn register(fd: BorrowedFd<'_>) -> ClosedInChild {
        let claim = |slot: &&AtomicI32| slot.compare_exchange(FREE, !fd.as_raw_fd(), SeqCst, SeqCst).is_ok();
        ClosedInChild(LOCKS.iter().find(claim))
    }
}

impl Drop for ClosedInChild {
    fn drop(&mut self) {
        if let Some(slot) = self.0 {
            slot.store(FREE, SeqCst);
        }
    }
}

/// A value that a forked child makes anew. The parent's may have been in mid-change, under a
/// mutex that nobody in the child will release, so the child neither uses nor drops it.
pub(crate) struct PerProcess<T> {
    forks: usize,
    /// `None` only while it is being dropped.
    value: Option<T>,
    descendant: OnceBox<PerProcess<T>>,
}

impl<T> PerProcess<T> {
    pub fn new(value: T) -> Self {
        if !WATCHING_FORKS.swap(true, SeqCst) {
            // SAFETY: the handler is async-signal-safe, and the C library forgets it on dlclose.
            unsafe { libc::pthread_atfork(None, None, Some(in_new_child)) };
        }
        PerProcess { forks: FORKS.load(SeqCst), value: Some(value), descendant: OnceBox::new() }
    }

    /// This process's own value, from `fresh` if it has none yet.
    #[inline]
    pub fn get(&self, fresh: impl FnOnce() -> T) -> &T {
        match &self.value {
            Some(value) if self.forks == FORKS.load(SeqCst) => value,
            _ => match self.descendant.get() {
                Some(descendant) => descendant.get(fresh),
                None => self.descendant.get_or_init(|| Box::new(Self::new(fresh()))).own(),
            },
        }
    }

    fn own(&self) -> &T {
        self.value.as_ref().expect("only drop takes the value")
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if self.forks != FORKS.load(SeqCst) {
            std::mem::forget(self.value.take());
        }
    }
}

/// Whether this process runs with privileges that its user does not have.
pub(crate) fn is_set_id() -> bool {
    // SAFETY: these calls take no pointer and cannot fail.
    super::flavour::was_started_set_id() || unsafe { libc::getuid() != libc::geteuid() }
}

/// Nanoseconds since some time in the past. Unlike an `Instant`, they fit an atomic.
#[inline]
pub(crate) fn nanos() -> u64 {
    // SAFETY: zeros are a valid time, and the call writes only there. rustix would ask the kernel
    // where the vDSO is, which the C library already knows.
    let now = unsafe {
        let mut now: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now);
        now
    };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}
