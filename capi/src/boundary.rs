//! What every call does with C's arguments.

use crate::result::*;
use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::{ptr, slice};

/// Runs the body of a call.
#[inline]
pub fn call(body: impl FnOnce() -> CallResult) -> shadercache_result {
    shadercache_runtime::contain(body).map_or(SHADERCACHE_ERROR_INTERNAL, Into::into)
}

/// Runs a body whose value is the call's one output. A null output is refused before anything is done.
#[inline]
pub fn answer<T>(output: Option<&mut MaybeUninit<T>>, body: impl FnOnce() -> CallResult<T>) -> shadercache_result {
    call(|| {
        need(output)?.write(body()?);
        Ok(())
    })
}

/// As [`answer`], where the output may be the very memory of an input. A reference would promise that it is not.
///
/// # Safety
/// `output` is null or valid for a write.
#[inline]
pub unsafe fn answer_in_place<T>(output: *mut T, body: impl FnOnce() -> CallResult<T>) -> shadercache_result {
    call(|| {
        let output = need(ptr::NonNull::new(output))?;
        // SAFETY: the caller's promise.
        body().map(|value| unsafe { output.write(value) })
    })
}

pub fn free<T>(object: T) {
    shadercache_runtime::contain(|| drop(object));
}

#[inline]
pub fn need<T>(pointer: Option<T>) -> CallResult<T> {
    pointer.ok_or(SHADERCACHE_ERROR_NULL)
}

/// # Safety
/// `first` is null, or the first of `count` items that last for `'a`.
#[inline]
pub unsafe fn items<'a, T>(first: *const T, count: usize) -> CallResult<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err(SHADERCACHE_ERROR_NULL),
        _ if count > isize::MAX as usize / size_of::<T>() => Err(SHADERCACHE_ERROR_INVALID),
        // SAFETY: the caller's promise, and the checks above.
        _ => Ok(unsafe { slice::from_raw_parts(first, count) }),
    }
}

/// # Safety
/// As for [`items`].
#[inline]
pub unsafe fn bytes<'a>(data: *const c_void, size: usize) -> CallResult<&'a [u8]> {
    // SAFETY: the caller's promise.
    unsafe { items(data.cast(), size) }
}

/// # Safety
/// `text` is null, or a terminated string that lasts for `'a`.
#[inline]
pub unsafe fn optional_string<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// A path or a word.
///
/// # Safety
/// As for [`optional_string`].
#[inline]
pub unsafe fn name<'a>(text: *const c_char) -> CallResult<&'a str> {
    // SAFETY: the caller's promise.
    need(unsafe { optional_string(text) })?.to_str().or(Err(SHADERCACHE_ERROR_INVALID))
}

/// A struct that later releases extend. All zeros is a valid value of it, and means the defaults.
pub trait Growing: Copy {
    /// Its size in the first release.
    const FIRST_SIZE: usize;
}

/// Reads a struct of an older or a newer header. What is missing is zero, and what is unknown must be.
///
/// # Safety
/// As for [`items`], with `size` bytes.
pub unsafe fn read_sized<T: Growing>(from: *const T, size: usize) -> CallResult<T> {
    if from.is_null() {
        return Err(SHADERCACHE_ERROR_NULL);
    }
    let known = size.min(size_of::<T>());
    // SAFETY: the caller's promise; and zeros are a valid `T`.
    unsafe {
        if size < T::FIRST_SIZE || bytes(from.byte_add(known).cast(), size - known)?.iter().any(|&byte| byte != 0) {
            return Err(SHADERCACHE_ERROR_INVALID);
        }
        let mut value = MaybeUninit::<T>::zeroed();
        ptr::copy_nonoverlapping(from.cast::<u8>(), value.as_mut_ptr().cast(), known);
        Ok(value.assume_init())
    }
}

/// Fills a struct of an older or a newer header. What this release does not know is zero.
///
/// # Safety
/// `to` is null, or valid for writes of `size` bytes.
pub unsafe fn write_sized<T: Growing>(value: T, to: *mut T, size: usize) -> CallResult {
    match size {
        _ if to.is_null() => return Err(SHADERCACHE_ERROR_NULL),
        _ if size < T::FIRST_SIZE => return Err(SHADERCACHE_ERROR_INVALID),
        _ => {}
    }
    // SAFETY: the caller's promise.
    unsafe {
        to.cast::<u8>().write_bytes(0, size);
        ptr::copy_nonoverlapping((&raw const value).cast::<u8>(), to.cast(), size.min(size_of::<T>()));
    }
    Ok(())
}

/// Refuses flags other than `known`.
pub fn check_flags(flags: u64, known: u64) -> CallResult {
    if flags & !known == 0 { Ok(()) } else { Err(SHADERCACHE_ERROR_INVALID) }
}
