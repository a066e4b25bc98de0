//! Killing, stopping and locking, on Windows.
#![allow(unsafe_code)]

use std::fs::{File, Metadata};
use std::os::windows::io::{AsRawHandle, RawHandle};
use std::process::{Child, ExitStatus};
use std::time::Duration;
use windows_sys::Win32::Storage::FileSystem::LockFile;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

/// What [`Child::kill`] makes the exit code.
const KILLED: u32 = 1;

pub(crate) fn room_taken(file: &Metadata) -> u64 {
    file.len().next_multiple_of(4096)
}

/// Takes the first byte of every lock that the store could take on a file, unless one is held.
pub fn try_lock_all(file: &File) -> bool {
    const QUARTER: u32 = 1 << 30;
    // SAFETY: it takes no pointer.
    [0, 3 * QUARTER].iter().all(|start| unsafe { LockFile(file.as_raw_handle(), *start, 1 << 16, QUARTER, 0) } != 0)
}

fn terminate(code: u32) {
    // SAFETY: it takes no pointer.
    unsafe { TerminateProcess(GetCurrentProcess(), code) };
}

/// Ends this process with no cleaning up.
pub fn kill_self() {
    terminate(KILLED);
}

/// Whether [`kill_self`] or [`Child::kill`] ended it.
pub fn was_killed(status: ExitStatus) -> bool {
    status.code() == Some(KILLED as i32)
}

/// Has this process fail if it lives any longer.
pub fn die_after(lifetime: Duration) {
    std::thread::spawn(move || {
        std::thread::sleep(lifetime);
        terminate(KILLED + 1);
    });
}

/// Stops a child wherever it is, or lets it go on.
pub fn set_stopped(child: &Child, is_stopped: bool) {
    #[link(name = "ntdll", kind = "raw-dylib")]
    unsafe extern "system" {
        fn NtSuspendProcess(process: RawHandle) -> i32;
        fn NtResumeProcess(process: RawHandle) -> i32;
    }
    let change = if is_stopped { NtSuspendProcess } else { NtResumeProcess };
    // SAFETY: the handle is that of our child.
    assert_eq!(unsafe { change(child.as_raw_handle()) }, 0);
}
