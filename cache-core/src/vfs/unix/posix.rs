//! macOS and Android, with the calls of POSIX.1-2024. That has the locks which belong to an open file and not to a
//! process; macOS has had them since 10.13.

#[path = "../no_map.rs"]
mod no_map;

#[cfg(not(target_os = "android"))]
pub(super) use libc::{F_OFD_GETLK as GET_LOCK, F_OFD_SETLK as SET_LOCK};
pub(crate) use no_map::Map;

use rustix::fs::{self, Dir, OFlags, StatFs};
use rustix::io::{Errno, pwrite};
use std::ffi::CStr;
use std::fs::File;
use std::io::{self, IoSlice};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::path::Path;

pub(super) const OWNERS_FLAGS: OFlags = OFlags::empty();
pub(super) const DAMAGE: [Errno; 2] = [Errno::IO, Errno::BADMSG];
// The `libc` crate lacks these for some of Android's processors.
#[cfg(target_os = "android")]
pub(super) const GET_LOCK: i32 = 36;
#[cfg(target_os = "android")]
pub(super) const SET_LOCK: i32 = 37;

/// There is no telling, so a folder that reads as open to all is not trusted.
pub(super) fn may_make_up_modes(_: StatFs) -> bool {
    false
}

pub(super) fn map(_: &File, _: u64) -> Option<Map> {
    None
}

pub(super) fn for_each_name(folder: &OwnedFd, mut visit: impl FnMut(&CStr) -> io::Result<()>) -> io::Result<()> {
    Dir::read_from(folder)?.try_for_each(|entry| visit(entry?.file_name()))
}

pub(super) fn lock_byte(file: BorrowedFd<'_>, command: i32, kind: i32, offset: u64) -> io::Result<i32> {
    // The plain one is too narrow on a 32-bit Android.
    #[cfg(not(target_os = "android"))]
    use libc::flock;
    #[cfg(target_os = "android")]
    use libc::flock64 as flock;
    // SAFETY: zeros are a valid description of a lock, which is all that the call reads and writes.
    let (result, kind) = unsafe {
        let mut lock = flock { l_type: kind as _, l_start: offset as _, l_len: 1, ..std::mem::zeroed() };
        (libc::fcntl(file.as_raw_fd(), command, &raw mut lock), lock.l_type)
    };
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(kind.into()) }
}

pub(super) fn read_ahead(_: &File, _: u64) {}

/// Writes the first part that is not empty.
pub(super) fn write_some(file: &File, parts: &[IoSlice<'_>], offset: u64) -> Result<usize, Errno> {
    parts.iter().find(|part| !part.is_empty()).map_or(Ok(0), |part| pwrite(file, part, offset))
}

/// On macOS a plain sync leaves the data in the drive's cache. Not every file system there has the full one.
#[cfg(target_vendor = "apple")]
pub(super) fn sync(file: &File) -> Result<(), Errno> {
    match fs::fcntl_fullfsync(file) {
        Err(Errno::NOTSUP | Errno::NOTTY | Errno::INVAL) => fs::fsync(file),
        synced => synced,
    }
}

#[cfg(not(target_vendor = "apple"))]
pub(super) use fs::fdatasync as sync;

pub(super) fn never_named(_: &Path) -> Option<File> {
    None
}

pub(crate) fn link(_: &File, _: &Path) -> bool {
    false
}
