//! `EGL_ANDROID_blob_cache`.

use crate::boundary::*;
use crate::result::*;
use crate::store::shadercache_store;
use shadercache_runtime::{BlobCache, Callbacks, NotInstalled, install};
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

/// Any function.
pub type shadercache_function = Option<unsafe extern "C" fn()>;
/// The type of eglGetProcAddress.
pub type shadercache_egl_loader = Option<unsafe extern "C" fn(name: *const c_char) -> shadercache_function>;
/// EGLSetBlobFuncANDROID.
pub type shadercache_egl_set =
    unsafe extern "C" fn(key: *const c_void, key_size: isize, value: *const c_void, value_size: isize);
/// EGLGetBlobFuncANDROID.
pub type shadercache_egl_get =
    unsafe extern "C" fn(key: *const c_void, key_size: isize, value: *mut c_void, value_size: isize) -> isize;

/// Has an EGL driver cache in the store, which then stays open until the process exits. Call it after the
/// first eglMakeCurrent on the display, and again if the display is terminated and initialized.
///
/// SHADERCACHE_ABSENT: the display lacks EGL_ANDROID_blob_cache. SHADERCACHE_REJECTED: it has callbacks
/// already. SHADERCACHE_ERROR_INVALID: none of the display's contexts is current.
///
/// SHADERCACHE_OFF: the driver is left with its own cache, because the store is off or the callbacks would be
/// slower. They would if an earlier launch of this application had a value over Mesa's limit of 64 KiB, or needed
/// most of the store's cap; if the store cannot be written; if Steam has precompiled shaders for it; or if Mesa
/// has the shadercache backend.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_egl_install(
    store: Option<&shadercache_store>,
    display: *mut c_void,
    get_proc_address: shadercache_egl_loader,
) -> shadercache_result {
    call(|| {
        let (store, load) = (&need(store)?.store, need(get_proc_address.filter(|_| !display.is_null()))?);
        if store.off().is_some() {
            return Err(SHADERCACHE_OFF);
        }
        // SAFETY: by contract.
        unsafe { install(display, load, store) }.map_err(|why| match why {
            NotInstalled::NoContext => SHADERCACHE_ERROR_INVALID,
            NotInstalled::NoExtension => SHADERCACHE_ABSENT,
            NotInstalled::Refused => SHADERCACHE_REJECTED,
            NotInstalled::StoodAside(_) => SHADERCACHE_OFF,
        })
    })
}

/// The callbacks alone, for a host that calls eglSetBlobCacheFuncsANDROID itself. `identity` stands for the
/// driver's build, and is a part of every key. They stay valid, and the store open, until the process
/// exits. SHADERCACHE_BUSY if eight other drivers or stores have callbacks in this process.
///
/// `get` answers 0 if a value does not fit a buffer of exactly 64 KiB: that is Mesa, which would take the
/// real size for success.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_egl_callbacks(
    store: Option<&shadercache_store>,
    identity: *const c_void,
    identity_size: usize,
    set: Option<&mut MaybeUninit<shadercache_egl_set>>,
    get: Option<&mut MaybeUninit<shadercache_egl_get>>,
) -> shadercache_result {
    answer(set, || {
        // SAFETY: by contract.
        let (store, identity, get) = (need(store)?, unsafe { bytes(identity, identity_size) }?, need(get)?);
        let cache = BlobCache::new(&store.store, &store.driver, identity);
        let callbacks = Callbacks::serving(cache).ok_or(SHADERCACHE_BUSY)?;
        get.write(callbacks.get);
        Ok(callbacks.set)
    })
}
