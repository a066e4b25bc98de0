//! Linux. It avoids `std::fs`, whose `statx` some sandboxes forbid.
#![allow(unsafe_code)]

use super::{Capacity, File, Lock, Map, Open, Status, Vfs, trust};
use crate::Off;
use crate::host::{self, ClosedInChild};
use fs2::FileExt;
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, RawDir};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Resource, getrlimit};
use smallvec::SmallVec;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;
use std::time::{SystemTime, UNIX_EPOCH};

/// Not inherited, never a controlling terminal, and no wait if the name turns out to be a FIFO.
const ALWAYS: OFlags = OFlags::CLOEXEC.union(OFlags::NOCTTY).union(OFlags::NONBLOCK);
/// Locks cover bytes from here on, far past the end of any file.
const FIRST_LOCKED_BYTE: i64 = 1 << 48;

pub(crate) struct Linux;

struct OpenFile {
    // Declared first, so that it is forgotten before the descriptor's number can be reused.
    _closed_in_child: Option<ClosedInChild>,
    file: std::fs::File,
    /// `RLIMIT_FSIZE`, as of the first write. A write past it would kill the host with `SIGXFSZ`.
    size_limit: OnceLock<u64>,
}

pub(crate) fn adopt_file(file: std::fs::File) -> Box<dyn File> {
    Box::new(OpenFile { _closed_in_child: None, file, size_limit: OnceLock::new() })
}

fn open_folder(folder: &Path) -> io::Result<OwnedFd> {
    Ok(fs::open(folder, OFlags::DIRECTORY | ALWAYS, Mode::empty())?)
}

#[allow(clippy::unnecessary_cast, reason = "the types differ between processors")]
fn status(status: fs::Stat) -> Status {
    Status {
        len: status.st_size as u64,
        disk_bytes: status.st_blocks as u64 * 512,
        identity: status.st_ino as u64,
        modified: (status.st_mtime as u64).saturating_mul(1_000_000_000).saturating_add(status.st_mtime_nsec as u64),
        is_linked: status.st_nlink > 0,
        is_file: FileType::from_raw_mode(status.st_mode).is_file(),
    }
}

impl Vfs for Linux {
    fn open(&self, path: &Path, how: Open) -> io::Result<Box<dyn File>> {
        let flags = match how {
            Open::Foreign => OFlags::RDONLY,
            Open::Read => OFlags::RDONLY | OFlags::NOFOLLOW,
            Open::Write | Open::Create => OFlags::RDWR | OFlags::NOFOLLOW,
            Open::CreateNew => OFlags::RDWR | OFlags::CREATE | OFlags::EXCL,
        };
        let open = |more| fs::open(path, flags | more | ALWAYS, Mode::from_raw_mode(0o644));
        // Without access times a small read is a fifth quicker. Only a file's owner may ask for that.
        let fd = match open(OFlags::NOATIME) {
            Err(Errno::PERM) => open(OFlags::empty()),
            // Asking to create locks the folder, even when the file is there.
            Err(Errno::NOENT) if how == Open::Create => open(OFlags::CREATE),
            // A link is none of the store's files.
            Err(Errno::LOOP) if how != Open::Foreign => Err(Errno::NOENT),
            opened => opened,
        }?;
        let may_be_locked = !matches!(how, Open::Read | Open::Foreign);
        let _closed_in_child = may_be_locked.then(|| ClosedInChild::register(fd.as_fd()));
        Ok(Box::new(OpenFile { _closed_in_child, file: fd.into(), size_limit: OnceLock::new() }))
    }

    fn status(&self, path: &Path) -> io::Result<Status> {
        Ok(status(fs::lstat(path)?))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Status)>> {
        let (folder, mut buffer, mut listed) = (open_folder(folder)?, [MaybeUninit::uninit(); 2048], Vec::new());
        let mut entries = RawDir::new(&folder, &mut buffer);
        while let Some(entry) = entries.next().transpose()? {
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            if name != "." && name != ".." {
                match fs::statat(&folder, entry.file_name(), AtFlags::SYMLINK_NOFOLLOW) {
                    Err(Errno::NOENT) => {}
                    found => host::push(&mut listed, (name.to_owned(), status(found?)))?,
                }
            }
        }
        Ok(listed)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        Ok(fs::unlink(path).or_else(|error| if error == Errno::ISDIR { fs::rmdir(path) } else { Err(error) })?)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        Ok(fs::rename(from, to)?)
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        match fs::fsync(open_folder(folder)?) {
            // Some file systems have no such call.
            Err(Errno::INVAL) => Ok(()),
            synced => Ok(synced?),
        }
    }

    fn make_folder(&self, folder: &Path) -> io::Result<()> {
        let make = || fs::mkdir(folder, Mode::RWXU).or_else(|error| (error == Errno::EXIST).then_some(()).ok_or(error));
        match (make(), folder.parent()) {
            (Err(Errno::NOENT), Some(parent)) => self.make_folder(parent).and_then(|()| Ok(make()?)),
            (made, _) => Ok(made?),
        }
    }

    fn check_folder(&self, folder: &Path, may_be_link: bool) -> Result<bool, Off> {
        trust::check_folder(folder, may_be_link)
    }

    fn capacity(&self, folder: &Path) -> Option<Capacity> {
        let system = fs2::statvfs(folder).ok().filter(|system| system.total_space() > 0)?;
        Some(Capacity {
            total: system.total_space(),
            free: system.available_space(),
            block: system.allocation_granularity(),
        })
    }

    fn date(&self) -> u32 {
        SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs().try_into().unwrap_or(u32::MAX))
    }
}

fn read_error(error: Errno) -> io::Error {
    // The last two are what file systems with checksums give.
    if matches!(error, Errno::IO | Errno::BADMSG | Errno::UCLEAN) {
        io::Error::new(ErrorKind::InvalidData, error)
    } else {
        error.into()
    }
}

impl OpenFile {
    /// Gives the kind of lock that the call leaves in its description.
    fn lock_call(&self, command: i32, kind: i32, number: u32) -> io::Result<i32> {
        // SAFETY: zeros are a valid description of a lock, which is all that the call reads and writes.
        let (result, kind) = unsafe {
            let mut lock = libc::flock64 {
                l_type: kind as _,
                l_start: FIRST_LOCKED_BYTE + i64::from(number),
                l_len: 1,
                ..std::mem::zeroed()
            };
            #[cfg(target_pointer_width = "64")]
            let call = libc::SYS_fcntl;
            #[cfg(target_pointer_width = "32")]
            let call = libc::SYS_fcntl64;
            (libc::syscall(call, self.file.as_raw_fd(), command, &raw mut lock), lock.l_type)
        };
        if result == 0 { Ok(kind.into()) } else { Err(io::Error::last_os_error()) }
    }

    fn set_lock(&self, kind: i32, number: u32) -> io::Result<bool> {
        is_locked(self.lock_call(libc::F_OFD_SETLK, kind, number).map(drop))
    }
}

fn is_locked(result: io::Result<()>) -> io::Result<bool> {
    match result {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES | libc::EINTR)) => Ok(false),
        locked => locked.map(|()| true),
    }
}

impl File for OpenFile {
    #[inline]
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut len = 0;
        while len < buffer.len() {
            match rustix::io::pread(&self.file, &mut buffer[len..], offset + len as u64) {
                Ok(0) => break,
                Ok(read) => len += read,
                Err(Errno::INTR) => {}
                Err(error) => return Err(read_error(error)),
            }
        }
        Ok(len)
    }

    fn read_vec(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = host::with_capacity(len)?;
        while bytes.len() < len {
            let at = offset + bytes.len() as u64;
            match rustix::io::pread(&self.file, rustix::buffer::spare_capacity(&mut bytes), at) {
                Ok(0) => break,
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(read_error(error)),
            }
        }
        bytes.truncate(len);
        Ok(bytes)
    }

    fn read_ahead(&self, len: u64) {
        // The kernel takes no more at a time than the device reads ahead, which may be as little as this.
        const STEP: u64 = 128 << 10;
        for offset in (0..len).step_by(STEP as usize) {
            let _ = fs::fadvise(&self.file, offset, std::num::NonZero::new(STEP), fs::Advice::WillNeed);
        }
    }

    fn write(&self, mut offset: u64, parts: &[&[u8]]) -> io::Result<()> {
        let end = offset + parts.iter().map(|part| part.len() as u64).sum::<u64>();
        if end > *self.size_limit.get_or_init(|| getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX)) {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let mut slices: SmallVec<[_; 4]> = parts.iter().map(|part| IoSlice::new(part)).collect();
        let mut rest = &mut slices[..];
        while offset < end {
            let written = retry_on_intr(|| match &*rest {
                [only] => rustix::io::pwrite(&self.file, only, offset),
                several => rustix::io::pwritev(&self.file, several, offset),
            })?;
            if written == 0 {
                return Err(ErrorKind::WriteZero.into());
            }
            IoSlice::advance_slices(&mut rest, written);
            offset += written as u64;
        }
        Ok(())
    }

    fn shorten(&self, len: u64) -> io::Result<()> {
        Ok(fs::ftruncate(&self.file, len)?)
    }

    fn sync(&self) -> io::Result<()> {
        Ok(fs::fdatasync(&self.file)?)
    }

    fn status(&self) -> io::Result<Status> {
        Ok(status(fs::fstat(&self.file)?))
    }

    fn try_lock(&self, lock: Lock) -> io::Result<bool> {
        match lock {
            Lock::Exclusive(number) => self.set_lock(libc::F_WRLCK, number),
            Lock::Shared(number) => self.set_lock(libc::F_RDLCK, number),
            Lock::Format1 => is_locked(FileExt::try_lock_exclusive(&self.file)),
        }
    }

    fn is_locked_by_another(&self, number: u32) -> io::Result<bool> {
        Ok(self.lock_call(libc::F_OFD_GETLK, libc::F_WRLCK, number)? != libc::F_UNLCK)
    }

    fn unlock(&self, number: u32) {
        let _ = self.set_lock(libc::F_UNLCK, number);
    }

    fn map(&self, len: u64) -> Option<Map> {
        trust::is_local(self.file.as_fd()).then(|| Map::new(&self.file, len))?
    }

    fn is_open_to_all(&self) -> io::Result<bool> {
        trust::is_open_to_all(self.file.as_fd())
    }
}
