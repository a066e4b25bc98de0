//! What one thread sleeps on, and another rings.

use super::lock;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

#[derive(Default)]
pub(crate) struct Alarm {
    has_rung: Mutex<bool>,
    signal: Condvar,
}

impl Alarm {
    pub(super) fn ring(&self) {
        *lock(&self.has_rung) = true;
        self.signal.notify_one();
    }

    /// Returns whether it has rung since the last sleep.
    pub fn sleep(&self, timeout: Duration) -> bool {
        let waited = self.signal.wait_timeout_while(lock(&self.has_rung), timeout, |has_rung| !*has_rung);
        std::mem::take(&mut *waited.unwrap_or_else(PoisonError::into_inner).0)
    }
}
