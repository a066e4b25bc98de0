//! Threads and privileges without Linux's calls. POSIX has no names or priorities for ordinary threads, but macOS has.
#![allow(unsafe_code)]

use std::ffi::CStr;

pub(super) fn name_thread(_name: &CStr) {
    // SAFETY: the name ends in a zero.
    #[cfg(target_vendor = "apple")]
    unsafe {
        libc::pthread_setname_np(_name.as_ptr())
    };
}

/// The background class also puts the thread's reads and writes last.
pub(crate) fn become_idle() {
    // SAFETY: it takes no pointer. A refusal leaves the priority as it was.
    #[cfg(target_vendor = "apple")]
    unsafe {
        libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_BACKGROUND, 0)
    };
}

pub(super) fn was_started_set_id() -> bool {
    // SAFETY: these calls take no pointer and cannot fail.
    unsafe { libc::getgid() != libc::getegid() }
}
