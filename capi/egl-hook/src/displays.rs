//! Which displays have been offered the callbacks, and what came of it.

use shadercache_core::{Options, Store};
use shadercache_runtime::{Event, GetProcAddress, NotInstalled, RunCounts, contain, install};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

static OFFERED: [AtomicPtr<c_void>; 32] = [const { AtomicPtr::new(null_mut()) }; 32];
static STORE: LazyLock<Store> = LazyLock::new(|| Store::open(&Options::default()));

pub fn count(event: Event) {
    contain(|| RunCounts::count_in_run(event));
}

/// # Safety
/// `load` is the `eglGetProcAddress` of the library that `display` came from.
pub unsafe fn has_current_context(display: *mut c_void, load: GetProcAddress) {
    let claim = |slot: &AtomicPtr<c_void>| slot.compare_exchange(null_mut(), display, SeqCst, SeqCst);
    if OFFERED.iter().any(|slot| slot.load(SeqCst) == display)
        || OFFERED.iter().map(claim).find(|claimed| claimed.is_ok() || *claimed == Err(display)) != Some(Ok(null_mut()))
    {
        return;
    }
    contain(|| {
        // With the store off, the callbacks would only take the driver's own cache away.
        if STORE.off().is_some() {
            return;
        }
        // SAFETY: the caller's promise.
        match unsafe { install(display, load, &STORE) } {
            Ok(()) => count(Event::Installed),
            Err(NotInstalled::NoExtension) => count(Event::NoExtension),
            Err(NotInstalled::Refused) => count(Event::Refused),
            Err(NotInstalled::StoodAside(why)) => count(why.into()),
            Err(NotInstalled::NoContext) => forget(display),
        }
    });
}

/// A display that is initialized again has lost its callbacks.
pub fn forget(display: *mut c_void) {
    for slot in &OFFERED {
        let _ = slot.compare_exchange(display, null_mut(), SeqCst, SeqCst);
    }
}
