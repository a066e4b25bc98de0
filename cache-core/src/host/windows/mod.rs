//! Windows, which has no fork and no set-id programs, but has the loader lock.

mod pe;
mod thread;

pub(crate) use pe::identity_of_module;
pub(crate) use thread::{Thread, become_idle, is_last_thread, is_unloading};

use std::sync::LazyLock;
use std::time::Instant;

pub(crate) struct PerProcess<T>(T);

impl<T> PerProcess<T> {
    pub fn new(value: T) -> Self {
        PerProcess(value)
    }

    #[inline]
    pub fn get(&self, _fresh: impl FnOnce() -> T) -> &T {
        &self.0
    }
}

pub(crate) fn is_set_id() -> bool {
    false
}

/// Nanoseconds since some time in the past. Unlike an `Instant`, they fit an atomic.
#[inline]
pub(crate) fn nanos() -> u64 {
    /// The first reading, with the date as its value, so that processes do not all count from the same number.
    static START: LazyLock<(Instant, u64)> = LazyLock::new(|| {
        (Instant::now(), std::time::UNIX_EPOCH.elapsed().map_or(1 << 40, |since| since.as_nanos() as u64 >> 1))
    });
    START.1 + START.0.elapsed().as_nanos() as u64
}
