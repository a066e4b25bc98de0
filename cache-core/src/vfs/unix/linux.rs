//! What Linux offers beyond POSIX.

#[path = "map.rs"]
mod map;

pub(crate) use map::Map;
pub(super) use rustix::fs::fdatasync as sync;
pub(super) use rustix::io::pwritev as write_some;

use rustix::fs::{self, AtFlags, CWD, Mode, OFlags, RawDir, StatFs};
use rustix::io::Errno;
use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::path::Path;

/// Without access times a small read is a fifth quicker. Only a file's owner may ask for that.
pub(super) const OWNERS_FLAGS: OFlags = OFlags::NOATIME;
/// The last two are what file systems with checksums give.
pub(super) const DAMAGE: [Errno; 3] = [Errno::IO, Errno::BADMSG, Errno::UCLEAN];
pub(super) const GET_LOCK: i32 = libc::F_OFD_GETLK;
pub(super) const SET_LOCK: i32 = libc::F_OFD_SETLK;

/// `statfs` types with a server, which may be on this machine: SMB, CIFS, SMB2, FUSE, 9P and VirtualBox.
/// What they say of modes may be real or made up.
const SERVED: [u32; 6] = [0x517b, 0xff53_4d42, 0xfe53_4d42, 0x6573_5546, 0x0102_1997, 0x786f_4256];
/// NFS, Ceph, AFS, kAFS, Coda, Lustre and GPFS.
const NETWORK: [u32; 7] = [0x6969, 0x00c3_6400, 0x5346_414f, 0x6b41_4653, 0x7375_7245, 0x0bd0_0bd0, 0x4750_4653];
/// FAT, exFAT and the two NTFS drivers.
const WINDOWS: [u32; 4] = [0x4d44, 0x2011_bab0, 0x5346_544e, 0x7366_746e];

pub(super) fn may_make_up_modes(system: StatFs) -> bool {
    SERVED.iter().chain(&WINDOWS).any(|kind| *kind == system.f_type as u32)
}

/// Only a local file: elsewhere a map faults when the server changes the file or goes away.
pub(super) fn map(file: &File, len: u64) -> Option<Map> {
    let kind = fs::fstatfs(file).ok()?.f_type as u32;
    (!SERVED.contains(&kind) && !NETWORK.contains(&kind)).then(|| Map::new(file, len))?
}

pub(super) fn for_each_name(folder: &OwnedFd, mut visit: impl FnMut(&CStr) -> io::Result<()>) -> io::Result<()> {
    let mut buffer = [MaybeUninit::uninit(); 1024];
    let mut entries = RawDir::new(folder, &mut buffer);
    while let Some(entry) = entries.next().transpose()? {
        visit(entry.file_name())?;
    }
    Ok(())
}

pub(super) fn lock_byte(file: BorrowedFd<'_>, command: i32, kind: i32, offset: u64) -> io::Result<i32> {
    // SAFETY: zeros are a valid description of a lock, which is all that the call reads and writes.
    let (result, kind) = unsafe {
        let mut lock = libc::flock64 { l_type: kind as _, l_start: offset as _, l_len: 1, ..std::mem::zeroed() };
        #[cfg(target_pointer_width = "64")]
        let call = libc::SYS_fcntl;
        #[cfg(target_pointer_width = "32")]
        let call = libc::SYS_fcntl64;
        (libc::syscall(call, file.as_raw_fd(), command, &raw mut lock), lock.l_type)
    };
    if result == 0 { Ok(kind.into()) } else { Err(io::Error::last_os_error()) }
}

pub(super) fn read_ahead(file: &File, len: u64) {
    // The kernel takes no more at a time than the device reads ahead, which may be as little as this.
    const STEP: u64 = 128 << 10;
    for offset in (0..len).step_by(STEP as usize) {
        let _ = fs::fadvise(file, offset, std::num::NonZero::new(STEP), fs::Advice::WillNeed);
    }
}

pub(super) fn never_named(folder: &Path) -> Option<File> {
    fs::open(folder, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, Mode::from(0o666)).ok().map(File::from)
}

/// Gives a name to a file that has never had one, if that can be done.
pub(crate) fn link(file: &File, name: &Path) -> bool {
    fs::linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, name, AtFlags::SYMLINK_FOLLOW).is_ok()
}
