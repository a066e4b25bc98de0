//! The callbacks get no pointer of ours, so each driver has its own pair of functions.
#![allow(unsafe_code)]

use crate::{BlobCache, contain};
use std::ffi::c_void;
use std::slice;
use std::sync::OnceLock;

/// `EGLSetBlobFuncANDROID`.
pub type Set = unsafe extern "C" fn(*const c_void, isize, *const c_void, isize);
/// `EGLGetBlobFuncANDROID`.
pub type Get = unsafe extern "C" fn(*const c_void, isize, *mut c_void, isize) -> isize;

/// A pair of callbacks, which stays valid for the life of the process.
#[derive(Clone, Copy)]
pub struct Callbacks {
    /// Stores a value.
    pub set: Set,
    /// Looks one up.
    pub get: Get,
}

macro_rules! pairs {
    ($($slot:literal)*) => { [$(Callbacks { set: set::<$slot>, get: get::<$slot> }),*] };
}

const PAIRS: [Callbacks; 8] = pairs!(0 1 2 3 4 5 6 7);
static CACHES: [OnceLock<BlobCache>; PAIRS.len()] = [const { OnceLock::new() }; PAIRS.len()];

impl Callbacks {
    /// The pair that serves `cache`, unless eight other drivers or stores have taken them all.
    pub fn serving(cache: BlobCache) -> Option<Self> {
        let mut unplaced = Some(cache);
        let slot = CACHES.iter().position(|slot| {
            let tenant = slot.get_or_init(|| unplaced.take().expect("the search ends when it is placed"));
            unplaced.as_ref().is_none_or(|cache| cache.is_like(tenant))
        })?;
        Some(PAIRS[slot])
    }
}

/// # Safety
/// `data` is null or has `size` bytes, which last for `'a`.
unsafe fn bytes<'a>(data: *const c_void, size: isize) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (size > 0 && !data.is_null()).then(|| unsafe { slice::from_raw_parts(data.cast(), size as usize) })
}

unsafe extern "C" fn set<const SLOT: usize>(key: *const c_void, key_size: isize, value: *const c_void, size: isize) {
    // SAFETY: the extension has the driver pass buffers of these sizes.
    let (key, value) = unsafe { (bytes(key, key_size), bytes(value, size)) };
    if let (Some(cache), Some(key), Some(value)) = (CACHES[SLOT].get(), key, value) {
        contain(|| cache.set(key, value));
    }
}

unsafe extern "C" fn get<const SLOT: usize>(
    key: *const c_void,
    key_size: isize,
    to: *mut c_void,
    size: isize,
) -> isize {
    // SAFETY: as in `set`.
    let (key, buffer) = unsafe {
        let has_buffer = size > 0 && !to.is_null();
        (bytes(key, key_size), if has_buffer { slice::from_raw_parts_mut(to.cast(), size as usize) } else { &mut [] })
    };
    let found = CACHES[SLOT].get().zip(key).and_then(|(cache, key)| contain(|| cache.get(key, buffer)));
    found.unwrap_or(0) as isize
}
