//! Killing, stopping and locking, on Unix.
#![allow(unsafe_code)]

use std::fs::Metadata;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::time::Duration;

pub(crate) fn room_taken(file: &Metadata) -> u64 {
    file.blocks() * 512
}

/// Takes every lock that the store could take on a file, unless one is held.
pub fn try_lock_all(file: impl AsFd) -> bool {
    // SAFETY: zeros stand for the whole file, and the call only reads the description.
    unsafe {
        let lock = libc::flock { l_type: libc::F_WRLCK as _, ..std::mem::zeroed() };
        libc::fcntl(file.as_fd().as_raw_fd(), libc::F_OFD_SETLK, &lock) == 0
    }
}

/// Ends this process with no cleaning up.
pub fn kill_self() {
    // SAFETY: it takes no pointer.
    unsafe { libc::raise(libc::SIGKILL) };
}

/// Whether [`kill_self`] or [`Child::kill`] ended it.
pub fn was_killed(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGKILL)
}

/// Has this process fail if it lives any longer.
pub fn die_after(lifetime: Duration) {
    // SAFETY: it takes no pointer.
    unsafe { libc::alarm(lifetime.as_secs() as u32) };
}

/// Stops a child wherever it is, or lets it go on.
pub fn set_stopped(child: &Child, is_stopped: bool) {
    // SAFETY: it takes no pointer, and the process is our child.
    unsafe { libc::kill(child.id() as i32, if is_stopped { libc::SIGSTOP } else { libc::SIGCONT }) };
}

/// How often this thread has slept or blocked.
#[cfg(target_os = "linux")]
pub fn sleeps() -> libc::c_long {
    // SAFETY: `usage` is plain data, and valid for writes.
    unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        usage.ru_nvcsw
    }
}
