//! POSIX. It avoids `std::fs`, whose `statx` some sandboxes forbid. What Linux can do better is in `flavour`.
#![allow(unsafe_code)]

#[cfg_attr(all(target_os = "linux", not(feature = "posix")), path = "linux.rs")]
#[cfg_attr(any(not(target_os = "linux"), feature = "posix"), path = "posix.rs")]
mod flavour;
mod trust;

pub(crate) use flavour::Map;
pub(super) use flavour::link;
pub(crate) use trust::why_unwritable;

use super::{Capacity, FIRST_LOCKED_BYTE, File, Lock, Open, Status, Vfs};
use crate::Off;
use crate::host::{self, ClosedInChild};
use fs2::FileExt;
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Resource, getrlimit};
use smallvec::SmallVec;
use std::ffi::{CStr, OsStr, OsString};
use std::io::{self, ErrorKind, IoSlice};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;

/// Not inherited, never a controlling terminal, and no wait if the name turns out to be a FIFO.
const ALWAYS: OFlags = OFlags::CLOEXEC.union(OFlags::NOCTTY).union(OFlags::NONBLOCK);

pub(crate) struct Native;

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

/// A new file in the folder of `name`, which goes when it is closed. It has that name for a moment at most.
pub(super) fn create_unnamed(name: &Path) -> io::Result<std::fs::File> {
    let briefly_named = || std::fs::File::create_new(name).and_then(|file| std::fs::remove_file(name).map(|()| file));
    flavour::never_named(&name.with_file_name("")).map_or_else(briefly_named, Ok)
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

impl Vfs for Native {
    fn open(&self, path: &Path, how: Open) -> io::Result<Box<dyn File>> {
        let flags = match how {
            Open::Foreign => OFlags::RDONLY,
            Open::Read => OFlags::RDONLY | OFlags::NOFOLLOW,
            Open::Write | Open::Create => OFlags::RDWR | OFlags::NOFOLLOW,
            Open::CreateNew => OFlags::RDWR | OFlags::CREATE | OFlags::EXCL,
        };
        let open = |more| fs::open(path, flags | more | ALWAYS, Mode::from_raw_mode(0o644));
        let fd = match open(flavour::OWNERS_FLAGS) {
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
        let (folder, mut listed) = (open_folder(folder)?, Vec::new());
        flavour::for_each_name(&folder, |name: &CStr| {
            if name == c"." || name == c".." {
                return Ok(());
            }
            match fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW) {
                Err(Errno::NOENT) => Ok(()),
                found => host::push(&mut listed, (OsStr::from_bytes(name.to_bytes()).to_owned(), status(found?))),
            }
        })?;
        Ok(listed)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        Ok(match fs::unlink(path) {
            // A folder gives the first on Linux, and the second by POSIX.
            Err(refusal @ (Errno::ISDIR | Errno::PERM)) => {
                fs::rmdir(path).map_err(|error| if error == Errno::NOTDIR { refusal } else { error })
            }
            removed => removed,
        }?)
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
}

fn read_error(error: Errno) -> io::Error {
    if flavour::DAMAGE.contains(&error) { io::Error::new(ErrorKind::InvalidData, error) } else { error.into() }
}

const EXCLUSIVE: i32 = libc::F_WRLCK as _;
const SHARED: i32 = libc::F_RDLCK as _;
const UNLOCKED: i32 = libc::F_UNLCK as _;

impl OpenFile {
    /// Gives the kind of lock that the call leaves in its description.
    fn lock_call(&self, command: i32, kind: i32, number: u32) -> io::Result<i32> {
        flavour::lock_byte(self.file.as_fd(), command, kind, FIRST_LOCKED_BYTE + u64::from(number))
    }

    fn set_lock(&self, kind: i32, number: u32) -> io::Result<bool> {
        is_locked(self.lock_call(flavour::SET_LOCK, kind, number).map(drop))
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
        flavour::read_ahead(&self.file, len);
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
                several => flavour::write_some(&self.file, several, offset),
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
        Ok(flavour::sync(&self.file)?)
    }

    fn status(&self) -> io::Result<Status> {
        Ok(status(fs::fstat(&self.file)?))
    }

    fn try_lock(&self, lock: Lock) -> io::Result<bool> {
        match lock {
            Lock::Exclusive(number) => self.set_lock(EXCLUSIVE, number),
            Lock::Shared(number) => self.set_lock(SHARED, number),
            Lock::Format1 => is_locked(FileExt::try_lock_exclusive(&self.file)),
        }
    }

    fn is_locked_by_another(&self, number: u32) -> io::Result<bool> {
        Ok(self.lock_call(flavour::GET_LOCK, EXCLUSIVE, number)? != UNLOCKED)
    }

    fn unlock(&self, number: u32) {
        let _ = self.set_lock(UNLOCKED, number);
    }

    fn map(&self, len: u64) -> Option<Map> {
        flavour::map(&self.file, len)
    }

    fn is_open_to_all(&self) -> io::Result<bool> {
        trust::is_open_to_all(self.file.as_fd())
    }
}
