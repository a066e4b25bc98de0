//! Being a guest in somebody else's process: its forks, threads, locks and memory.

mod alarm;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

pub(crate) use alarm::Alarm;
pub(crate) use system::*;

use std::ffi::c_void;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError};
use std::time::{Duration, Instant};

/// The identity of the loaded library or executable that contains `address`, for use in keys.
///
/// It is a hash of the build id that the linker gave it (ELF's note, Mach-O's UUID, or PE's CodeView record) or,
/// where there is none, of the contents. File times play no part, because Nix and Flatpak flatten them.
/// `None` if no loaded object contains `address`.
pub fn code_identity(address: *const c_void) -> Option<[u8; 32]> {
    system::identity_of_module(address)
}

// Poison is ignored: what these locks guard is checked again whenever it is used, and a panic
// on one of the host's threads must not spread to the others.

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    give_up_if_orphaned(|| mutex.try_lock());
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn read<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    give_up_if_orphaned(|| lock.try_read());
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn write<T>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    give_up_if_orphaned(|| lock.try_write());
    lock.write().unwrap_or_else(PoisonError::into_inner)
}

/// A thread that was killed by the process's exit never releases its locks. The call that wants one is
/// abandoned, as the rest of that thread's was.
#[inline]
fn give_up_if_orphaned<T>(attempt: impl FnOnce() -> Result<T, TryLockError<T>>) {
    if is_last_thread() && matches!(attempt(), Err(TryLockError::WouldBlock)) {
        std::panic::resume_unwind(Box::new("a lock's holder has been killed"));
    }
}

/// Repeats `attempt` until it succeeds, or `patience` has run out. File locks have no timeout.
pub(crate) fn poll<E>(patience: Duration, mut attempt: impl FnMut() -> Result<bool, E>) -> Result<bool, E> {
    const LEAST_PAUSE: Duration = Duration::from_micros(20);
    let mut first_failure = None;
    while !attempt()? {
        let waited = first_failure.get_or_insert_with(Instant::now).elapsed();
        if waited >= patience {
            return Ok(false);
        }
        std::thread::sleep((waited / 16).max(LEAST_PAUSE));
    }
    Ok(true)
}

// Whatever grows with a value or with the store is allocated through these, so that a lack of
// memory is an error and not the end of the host.

pub(crate) fn with_capacity<T>(capacity: usize) -> io::Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity)?;
    Ok(items)
}

pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> io::Result<()> {
    items.try_reserve(1)?;
    items.push(item);
    Ok(())
}

pub(crate) fn concat(parts: &[&[u8]]) -> io::Result<Vec<u8>> {
    let mut bytes = with_capacity(parts.iter().map(|part| part.len()).sum())?;
    parts.iter().for_each(|part| bytes.extend_from_slice(part));
    Ok(bytes)
}

/// `Arc::try_new` is not stable, so room of the same size is asked for first.
pub(crate) fn shared<T>(value: T) -> io::Result<Arc<T>> {
    drop(std::hint::black_box(with_capacity::<([usize; 2], T)>(1)?));
    Ok(Arc::new(value))
}

/// Fails unless there is room for the names and lists that come next, which cannot fail gently.
pub(crate) fn check_memory() -> io::Result<()> {
    with_capacity::<u8>(16 << 10).map(|room| drop(std::hint::black_box(room)))
}
