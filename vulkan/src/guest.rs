//! Sparing the host.

use ash::prelude::VkResult;
use ash::vk;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Poison is ignored: a panic on one of the host's threads must not spread to the others.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Zeros for a driver to fill. A lack of memory is an error, and not the end of the host.
pub fn buffer(size: usize) -> VkResult<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).or(Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY))?;
    bytes.resize(size, 0);
    Ok(bytes)
}
