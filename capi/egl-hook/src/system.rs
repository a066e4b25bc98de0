//! Asking the dynamic linker.

use std::ffi::{CStr, c_char, c_void};
use std::mem::{MaybeUninit, transmute};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

pub type Pointer = *mut c_void;
pub type Dlsym = unsafe extern "C" fn(Pointer, *const c_char) -> Pointer;

/// Sanitizers and allocators call `dlsym` before anything is set up, so this neither locks nor allocates.
pub fn real_dlsym() -> Dlsym {
    static REAL: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    /// The first version of glibc on this machine's architecture.
    const VERSION: &CStr = if cfg!(target_arch = "x86_64") { c"GLIBC_2.2.5" } else { c"GLIBC_2.17" };
    if cfg!(not(any(target_arch = "x86_64", target_arch = "aarch64"))) {
        return libc::dlsym;
    }
    // SAFETY: the names are strings, and every glibc for these two architectures has that symbol.
    unsafe {
        if REAL.load(Relaxed).is_null() {
            REAL.store(libc::dlvsym(libc::RTLD_NEXT, c"dlsym".as_ptr(), VERSION.as_ptr()), Relaxed);
        }
        transmute::<Pointer, Dlsym>(REAL.load(Relaxed))
    }
}

pub fn library_of(address: Pointer) -> Option<libc::Dl_info> {
    let mut library = MaybeUninit::uninit();
    // SAFETY: dladdr takes any address, and fills `library` if it succeeds.
    unsafe { (libc::dladdr(address, library.as_mut_ptr()) != 0).then(|| library.assume_init()) }
}

/// Whether `address` is in this library.
pub fn is_own(address: Pointer) -> bool {
    let base = |address| library_of(address).map(|library| library.dli_fbase);
    base(address) == base(is_own as Pointer)
}
