//! Plain values by key.

use crate::boundary::*;
use crate::result::*;
use crate::store::shadercache_store;
use crate::value::shadercache_value;
use shadercache_core::Bucket;
use shadercache_core::programs::Poll;
use shadercache_runtime::WithReserve;
use std::ffi::c_void;
use std::mem::MaybeUninit;

/// # Safety
/// As for [`bytes`].
#[inline]
unsafe fn entry(store: Option<&shadercache_store>, key: *const c_void, size: usize) -> CallResult<(&Bucket, &[u8])> {
    // SAFETY: the caller's promise.
    Ok((need(store)?.bytes.bucket(), unsafe { bytes(key, size) }?))
}

/// Stores a value in place of any other. Once this returns SHADERCACHE_OK, every process sees it and it
/// outlives this one, unless the store was opened with SHADERCACHE_OPEN_DEFERRING. It waits at most 3 ms
/// for another process, and never for upkeep.
///
/// The key must cover all that the value depends on, the driver's build included: see shadercache_keyer_new.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_put(
    store: Option<&shadercache_store>,
    key: *const c_void,
    key_size: usize,
    data: *const c_void,
    size: usize,
) -> shadercache_result {
    call(|| {
        // SAFETY: by contract.
        let ((bucket, key), value) = unsafe { (entry(store, key, key_size)?, bytes(data, size)?) };
        Ok(bucket.put(key, value)?)
    })
}

/// A put for a render thread: it copies the value to a queue of 8 MiB, and waits for no lock, disk or
/// upkeep. This handle hits at once. A crash before the queue is written loses the value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_try_put(
    store: Option<&shadercache_store>,
    key: *const c_void,
    key_size: usize,
    data: *const c_void,
    size: usize,
) -> shadercache_result {
    call(|| {
        // SAFETY: by contract.
        let ((bucket, key), value) = unsafe { (entry(store, key, key_size)?, bytes(data, size)?) };
        Ok(bucket.try_put(key, value)?)
    })
}

/// Copies a value into memory from malloc, which the caller frees. Any other result is the reason for a miss.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_get(
    store: Option<&shadercache_store>,
    key: *const c_void,
    key_size: usize,
    data: Option<&mut MaybeUninit<*mut c_void>>,
    size: Option<&mut MaybeUninit<usize>>,
) -> shadercache_result {
    answer(data, || {
        // SAFETY: by contract.
        let ((bucket, key), size) = (unsafe { entry(store, key, key_size) }?, need(size)?);
        hand_over(bucket.get_vec(key)?, size)
    })
}

/// Gives C a value to free, which is never null. No memory for that is a miss.
pub fn hand_over(mut value: Vec<u8>, size: &mut MaybeUninit<usize>) -> CallResult<*mut c_void> {
    if value.capacity() == 0 {
        value.try_reserve_exact(1).or(Err(SHADERCACHE_OFF))?;
    }
    if WithReserve::has_lent(value.as_ptr()) {
        return Err(SHADERCACHE_OFF);
    }
    size.write(value.len());
    Ok(value.leak().as_mut_ptr().cast())
}

/// For bindings that call the library's shadercache_get directly: frees what that gave. C and C++ use free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_free(data: *mut c_void) {
    // SAFETY: by contract, it is null or from `hand_over`.
    unsafe { shadercache_runtime::free(data) }
}

/// As shadercache_get, but with no copy where the value lies uncompressed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_borrow(
    store: Option<&shadercache_store>,
    key: *const c_void,
    key_size: usize,
    value: Option<&mut MaybeUninit<shadercache_value>>,
) -> shadercache_result {
    answer(value, || {
        // SAFETY: by contract.
        let (bucket, key) = unsafe { entry(store, key, key_size) }?;
        Ok(bucket.get(key)?.into())
    })
}

/// A copy of a value, for a render thread. It gives SHADERCACHE_COMPILING while another thread's
/// shadercache_get_or_compile is at this key, and waits for no compile, writer or upkeep.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_poll(
    store: Option<&shadercache_store>,
    key: *const c_void,
    key_size: usize,
    value: Option<&mut MaybeUninit<shadercache_value>>,
) -> shadercache_result {
    // SAFETY: by contract.
    answer(value, || polled(need(store)?.bytes.poll(unsafe { bytes(key, key_size) }?)).map(Into::into))
}

pub fn polled<T>(poll: Poll<T>) -> CallResult<T> {
    match poll {
        Poll::Hit(value) => Ok(value),
        Poll::Compiling => Err(SHADERCACHE_COMPILING),
        Poll::Miss(why) => Err(why.into()),
    }
}

/// Removes a value, or gives SHADERCACHE_ABSENT. Packs are read-only, and keep theirs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_remove(
    store: Option<&shadercache_store>,
    key: *const c_void,
    key_size: usize,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| unsafe { entry(store, key, key_size) }.and_then(|(bucket, key)| present(bucket.remove(key)?)))
}

/// Says that the driver refused the last hit on this key: it is removed, and counted as a miss.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_reject(
    store: Option<&shadercache_store>,
    key: *const c_void,
    key_size: usize,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| unsafe { entry(store, key, key_size) }.map(|(bucket, key)| bucket.reject(key)))
}

/// Remembers a key alone, apart from any value under it: that a shader compiles, say. Like a value, a
/// mark may be dropped or evicted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_mark(
    store: Option<&shadercache_store>,
    key: *const c_void,
    key_size: usize,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| unsafe { entry(store, key, key_size) }.map(|(bucket, key)| bucket.mark(key)))
}

/// SHADERCACHE_OK if the key is marked, else SHADERCACHE_ABSENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_find_mark(
    store: Option<&shadercache_store>,
    key: *const c_void,
    key_size: usize,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| unsafe { entry(store, key, key_size) }.and_then(|(bucket, key)| present(bucket.is_marked(key))))
}
