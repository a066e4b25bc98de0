//! Every call into the operating system. A port replaces this folder.

mod file;
mod folder;
#[cfg(test)]
pub(crate) mod journal;
mod loaded;
mod map;
mod process;

pub(crate) use file::{File, Lock, LockFile};
pub(crate) use folder::{Folder, Listed};
pub use loaded::code_identity;
pub(crate) use map::Map;
pub(crate) use process::{PerProcess, Thread, coarse_millis, is_set_id};

use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError};
use std::time::{SystemTime, UNIX_EPOCH};

/// Milliseconds since 1970.
pub(crate) fn now_millis() -> u64 {
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    let millis = now.map_or(0, |since| since.as_millis() as u64);
    #[cfg(test)]
    let millis = millis + journal::CLOCK_AHEAD.get();
    millis
}

// Poison is ignored: what these locks guard is checked again whenever it is used, and a panic
// on one of the host's threads must not spread to the others.

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn try_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

pub(crate) fn read<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn write<T>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    lock.write().unwrap_or_else(PoisonError::into_inner)
}

/// Turns "no such file" into `None`.
pub(crate) fn if_found<T>(result: std::io::Result<T>) -> std::io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
