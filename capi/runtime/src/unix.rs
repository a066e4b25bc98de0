//! What a C program expects of a library on Linux, macOS and Android.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::mem::transmute;
use std::os::unix::ffi::OsStrExt;

/// A path, or a list of them, as C passes it.
pub fn path_from_c(text: &CStr) -> Cow<'_, OsStr> {
    OsStr::from_bytes(text.to_bytes()).into()
}

/// Frees memory whose size is not known.
///
/// # Safety
/// It is null, or came from Rust's `System` allocator as bytes.
pub unsafe fn free(memory: *mut c_void) {
    // SAFETY: that allocator is `malloc`.
    unsafe { libc::free(memory) }
}

/// Whether the environment is that of a less privileged user.
pub fn is_set_id() -> bool {
    // SAFETY: the calls take no pointer.
    unsafe {
        #[cfg(target_os = "linux")]
        return libc::getauxval(libc::AT_SECURE) != 0;
        #[cfg(not(target_os = "linux"))]
        return (libc::getuid(), libc::getgid()) != (libc::geteuid(), libc::getegid());
    }
}

/// Whether a Mesa in this process caches through the backend. The caller may be the hook, or a static copy of
/// the library, so the question goes to the copy that Mesa loaded.
pub(crate) fn is_mesa_backend_in_use() -> bool {
    // SAFETY: the names are strings, RTLD_NOLOAD runs no code, and the function has the header's signature.
    unsafe {
        let library = libc::dlopen(c"libshadercache.so.1".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let mut in_use = false;
        if !library.is_null() {
            let found = libc::dlsym(library, c"shadercache_mesa_is_in_use".as_ptr());
            in_use = transmute::<*mut c_void, Option<extern "C" fn() -> bool>>(found).is_some_and(|ask| ask());
            libc::dlclose(library);
        }
        // A search in vain leaves a message, which the host would take for its own.
        libc::dlerror();
        in_use
    }
}

/// While this lives, `pthread_cancel` does not end the thread: it would unwind through Rust, which aborts.
pub(crate) struct DeferCancellation(c_int);

#[cfg(not(target_os = "android"))]
unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, before: *mut c_int) -> c_int;
}

/// Android has no cancellation.
#[cfg(target_os = "android")]
unsafe fn pthread_setcancelstate(_: c_int, _: *mut c_int) {}

impl DeferCancellation {
    #[inline]
    pub fn new() -> Self {
        const PTHREAD_CANCEL_DISABLE: c_int = if cfg!(target_vendor = "apple") { 0 } else { 1 };
        let mut before = 0;
        // SAFETY: `before` is valid for writes.
        unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut before) };
        Self(before)
    }
}

impl Drop for DeferCancellation {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: as above. It is no cancellation point, so a pending request waits for the host's next.
        unsafe { pthread_setcancelstate(self.0, &mut 0) };
    }
}
