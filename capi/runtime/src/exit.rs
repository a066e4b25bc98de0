//! Few hosts close their cache, so the stores still open are finished when the process exits.
#![allow(unsafe_code)]

use shadercache_core::Store;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::SeqCst};

/// Whoever takes a pointer out of its slot owns it. There is no lock for a fork to leave held.
static OPEN: [AtomicPtr<Store>; 256] = [const { AtomicPtr::new(ptr::null_mut()) }; 256];
static REGISTERED: AtomicBool = AtomicBool::new(false);

/// While this lives, exiting or unloading the library writes a store's deferred puts, records its
/// use and counts, and stops its thread.
pub struct FinishAtExit(Option<(&'static AtomicPtr<Store>, usize)>);

impl FinishAtExit {
    /// Watches `store`, unless 256 are watched already.
    pub fn new(store: &Store) -> Self {
        if !REGISTERED.swap(true, SeqCst) {
            // SAFETY: the C library runs the handler before it unloads this code.
            unsafe { libc::atexit(finish_all) };
        }
        let clone = Box::into_raw(Box::new(store.clone()));
        let slot = OPEN.iter().find(|slot| slot.compare_exchange(ptr::null_mut(), clone, SeqCst, SeqCst).is_ok());
        if slot.is_none() {
            // SAFETY: the box was made above, and no slot has it.
            drop(unsafe { Box::from_raw(clone) });
        }
        Self(slot.map(|slot| (slot, clone.expose_provenance())))
    }
}

impl Drop for FinishAtExit {
    fn drop(&mut self) {
        let Some((slot, address)) = self.0 else { return };
        let own = ptr::with_exposed_provenance_mut(address);
        if slot.compare_exchange(own, ptr::null_mut(), SeqCst, SeqCst).is_ok() {
            // SAFETY: it is the box from `new`, and has just been taken out of its slot.
            drop(unsafe { Box::from_raw(own) });
        }
    }
}

extern "C" fn finish_all() {
    static FINISHED: [AtomicPtr<Store>; OPEN.len()] = [const { AtomicPtr::new(ptr::null_mut()) }; OPEN.len()];
    // A signal handler has called `exit` in the middle of a call, which may hold the store's locks.
    if crate::panics::is_inside() {
        return;
    }
    for (slot, finished) in OPEN.iter().zip(&FINISHED) {
        let Some(store) = NonNull::new(slot.swap(ptr::null_mut(), SeqCst)) else { continue };
        // It is never freed, or its address could come back as another handle's. Leak checkers find it here.
        finished.store(store.as_ptr(), SeqCst);
        // SAFETY: the slot held a live box, which nobody else can now reach.
        crate::contain(|| unsafe { store.as_ref() }.finish());
    }
}
