//! Giving a display the callbacks.
#![allow(unsafe_code)]

use crate::{Aside, BlobCache, Callbacks, Get, Set, mesa_queue};
use shadercache_core::Store;
use std::ffi::{CStr, c_char, c_void};
use std::mem;

/// `eglGetProcAddress`.
pub type GetProcAddress = unsafe extern "C" fn(*const c_char) -> Option<unsafe extern "C" fn()>;

const EGL_SUCCESS: i32 = 0x3000;
const EGL_EXTENSIONS: i32 = 0x3055;
const GL_RENDERER: u32 = 0x1F01;
const GL_VERSION: u32 = 0x1F02;

/// Why a display did not get the callbacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotInstalled {
    /// No GL context of the display is current on this thread.
    NoContext,
    /// The display lacks `EGL_ANDROID_blob_cache`.
    NoExtension,
    /// The display has callbacks already, or this process has no pair left.
    Refused,
    /// The program is better off with the driver's own cache.
    StoodAside(Aside),
}

/// Has the driver of `display` cache in the store, and leaves EGL's error as a successful call does.
///
/// A context must be current. Before its first context, llvmpipe accepts the callbacks,
/// ignores them, and takes no others.
///
/// # Safety
/// `load` is the `eglGetProcAddress` of the library that `display` came from.
pub unsafe fn install(display: *mut c_void, load: GetProcAddress, store: &Store) -> Result<(), NotInstalled> {
    use NotInstalled::*;
    macro_rules! function {
        ($name:literal, $($signature:tt)*) => {
            load($name.as_ptr()).map(|found| mem::transmute::<unsafe extern "C" fn(), unsafe extern "C" $($signature)*>(found))
        };
    }
    // SAFETY: each function has the signature that EGL or GL gives it, and returns null or a static string.
    unsafe {
        let text = |text: *const c_char| (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy());
        let current_display = function!(c"eglGetCurrentDisplay", fn() -> *mut c_void).ok_or(NoExtension)?;
        let query = function!(c"eglQueryString", fn(*mut c_void, i32) -> *const c_char).ok_or(NoExtension)?;
        if current_display() != display {
            return Err(NoContext);
        }
        // A driver without the extension may still have the function, and crash in it.
        let extensions = text(query(display, EGL_EXTENSIONS)).unwrap_or_default();
        if !extensions.split(' ').any(|name| name == "EGL_ANDROID_blob_cache") {
            return Err(NoExtension);
        }
        let set_callbacks = function!(c"eglSetBlobCacheFuncsANDROID", fn(*mut c_void, Set, Get)).ok_or(NoExtension)?;
        let take_error = function!(c"eglGetError", fn() -> i32).ok_or(NoExtension)?;
        let gl_string = function!(c"glGetString", fn(u32) -> *const c_char).ok_or(NoContext)?;
        let (renderer, version) = text(gl_string(GL_RENDERER)).zip(text(gl_string(GL_VERSION))).ok_or(NoContext)?;

        let cache = BlobCache::of_driver(store, &renderer, &version).map_err(StoodAside)?;
        if version.contains("Mesa") {
            mesa_queue::drain_at_exit();
        }
        let Callbacks { set, get } = Callbacks::serving(cache).ok_or(Refused)?;
        set_callbacks(display, set, get);
        if take_error() == EGL_SUCCESS { Ok(()) } else { Err(Refused) }
    }
}
