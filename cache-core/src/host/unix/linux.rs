//! What Linux's kernel offers a guest beyond POSIX, on Android too.
#![allow(unsafe_code)]

use std::ffi::CStr;

pub(super) fn name_thread(name: &CStr) {
    // SAFETY: the name ends in a zero.
    unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
}

/// Lets the calling thread run only when a processor has nothing else to do. Linux gives such a
/// thread's reads and writes the idle class too.
pub(crate) fn become_idle() {
    // SAFETY: zeros are valid parameters. A refusal leaves the priority as it was.
    unsafe { libc::pthread_setschedparam(libc::pthread_self(), libc::SCHED_IDLE, &std::mem::zeroed()) };
}

pub(super) fn was_started_set_id() -> bool {
    const AT_SECURE: libc::c_ulong = 23;
    unsafe extern "C" {
        safe fn getauxval(kind: libc::c_ulong) -> libc::c_ulong;
    }
    getauxval(AT_SECURE) != 0
}
