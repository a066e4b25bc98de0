//! The backend of Mesa's own disk cache.

use crate::boundary::*;
use crate::bytes::hand_over;
use crate::result::*;
use shadercache_runtime::{MesaBackend, MesaKey};
use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;

/// One `disk_cache` of a Mesa driver. Its calls take Mesa's own keys, of which they read the first 20 bytes.
pub struct shadercache_mesa(MesaBackend);

/// # Safety
/// `key` is null, or has 20 bytes that last for the call.
unsafe fn entry(cache: Option<&shadercache_mesa>, key: *const u8) -> CallResult<(&MesaBackend, &MesaKey)> {
    // SAFETY: the caller's promise.
    Ok((&need(cache)?.0, need(unsafe { key.cast::<MesaKey>().as_ref() })?))
}

/// Opens the store that Mesa's variables, or ours, describe. The names are those given to disk_cache_create.
/// `default_max_size` is optional, and is Mesa's build option of that meaning.
///
/// SHADERCACHE_OFF: the store is disabled or cannot be used, and Mesa should use a backend of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_mesa_open(
    gpu_name: *const c_char,
    driver_id: *const c_char,
    default_max_size: *const c_char,
    cache: Option<&mut MaybeUninit<Box<shadercache_mesa>>>,
) -> shadercache_result {
    answer(cache, || {
        // SAFETY: by contract.
        let texts = [gpu_name, driver_id, default_max_size].map(|text| unsafe { optional_string(text) });
        let [gpu_name, driver_id, cap] = texts.map(|text| text.map(CStr::to_string_lossy));
        let backend = MesaBackend::open(&need(gpu_name)?, &need(driver_id)?, cap.as_deref());
        Ok(Box::new(shadercache_mesa(backend.ok_or(SHADERCACHE_OFF)?)))
    })
}

/// Writes queued values and frees the handle. A handle left open is finished in the same way by exit().
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_mesa_close(cache: Option<Box<shadercache_mesa>>) {
    free(cache);
}

/// Queues a copy of the value, which this handle then hits at once. If the queue is full, it writes the value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_mesa_put(
    cache: Option<&shadercache_mesa>,
    key: *const u8,
    data: *const c_void,
    size: usize,
) -> shadercache_result {
    call(|| {
        // SAFETY: by contract.
        let ((backend, key), value) = unsafe { (entry(cache, key)?, bytes(data, size)?) };
        Ok(backend.put(key, value)?)
    })
}

/// Copies a value into memory from malloc, which the caller frees. Any other result is the reason for a miss.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_mesa_get(
    cache: Option<&shadercache_mesa>,
    key: *const u8,
    data: Option<&mut MaybeUninit<*mut c_void>>,
    size: Option<&mut MaybeUninit<usize>>,
) -> shadercache_result {
    answer(data, || {
        // SAFETY: by contract.
        let ((backend, key), size) = (unsafe { entry(cache, key) }?, need(size)?);
        hand_over(backend.get(key)?, size)
    })
}

/// Removes a value, or gives SHADERCACHE_ABSENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_mesa_remove(
    cache: Option<&shadercache_mesa>,
    key: *const u8,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| unsafe { entry(cache, key) }.and_then(|(backend, key)| present(backend.remove(key)?)))
}

/// Remembers a key alone, for disk_cache_put_key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_mesa_mark(cache: Option<&shadercache_mesa>, key: *const u8) -> shadercache_result {
    // SAFETY: by contract.
    call(|| unsafe { entry(cache, key) }.map(|(backend, key)| backend.mark(key)))
}

/// SHADERCACHE_OK if the key is marked, else SHADERCACHE_ABSENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_mesa_find_mark(
    cache: Option<&shadercache_mesa>,
    key: *const u8,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| unsafe { entry(cache, key) }.and_then(|(backend, key)| present(backend.is_marked(key))))
}

/// Writes queued values, and waits for nothing else.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_mesa_flush(cache: Option<&shadercache_mesa>) -> shadercache_result {
    call(|| need(cache).map(|cache| cache.0.flush()))
}

/// Whether any handle is open. A driver that has one needs no EGL callbacks, and is slower with them.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_mesa_is_in_use() -> bool {
    MesaBackend::is_any_open()
}
