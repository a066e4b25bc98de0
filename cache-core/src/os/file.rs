//! An open file, read and written by position.

use super::process::ClosedInChild;
use rustix::fs::{self, AtFlags, FlockOperation, Mode, OFlags, SeekFrom, StatxFlags};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Resource, getrlimit};
use std::io::{self, ErrorKind, IoSlice};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// Not inherited, never a controlling terminal, and no wait if the name turns out to be a FIFO.
pub(super) const ALWAYS: OFlags = OFlags::CLOEXEC.union(OFlags::NOCTTY).union(OFlags::NONBLOCK);

pub(crate) struct File {
    pub(super) fd: OwnedFd,
    /// `RLIMIT_FSIZE`, as of the first write. A write past it would kill the host with `SIGXFSZ`.
    size_limit: OnceLock<u64>,
}

pub(crate) struct Status {
    pub len: u64,
    /// False once the file has been deleted or renamed over.
    pub linked: bool,
}

impl File {
    pub fn new(fd: impl Into<OwnedFd>) -> File {
        File { fd: fd.into(), size_limit: OnceLock::new() }
    }

    /// Opens a file that the user named, for reading.
    pub fn open(path: &Path) -> io::Result<File> {
        Ok(File::new(fs::open(path, OFlags::RDONLY | ALWAYS, Mode::empty())?))
    }

    /// The cheapest way to learn the length.
    pub fn len(&self) -> io::Result<u64> {
        Ok(fs::seek(&self.fd, SeekFrom::End(0))?)
    }

    pub fn status(&self) -> io::Result<Status> {
        // Asking for the times as well would make the next write update them, which is slow.
        let wanted = StatxFlags::SIZE | StatxFlags::NLINK;
        let status = fs::statx(&self.fd, c"", AtFlags::EMPTY_PATH, wanted)?;
        Ok(Status { len: status.stx_size, linked: status.stx_nlink > 0 })
    }

    pub fn is_linked(&self) -> bool {
        self.status().is_ok_and(|status| status.linked)
    }

    pub fn is_world_writable(&self) -> io::Result<bool> {
        Ok(Mode::from_raw_mode(fs::fstat(&self.fd)?.st_mode).contains(Mode::WOTH))
    }

    /// Reads `len` bytes, or fewer if the file ends first.
    pub fn read_at(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len)?;
        while bytes.len() < len {
            let at = offset + bytes.len() as u64;
            match rustix::io::pread(&self.fd, rustix::buffer::spare_capacity(&mut bytes), at) {
                Ok(0) => break,
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        bytes.truncate(len);
        Ok(bytes)
    }

    /// Writes `parts`, one after the other, with one system call as a rule.
    pub fn write_at<const N: usize>(&self, mut offset: u64, parts: [&[u8]; N]) -> io::Result<()> {
        let end = offset + parts.iter().map(|part| part.len() as u64).sum::<u64>();
        self.check_size(end)?;
        #[cfg(test)]
        super::journal::write(self, offset, &parts);
        let mut slices = parts.map(IoSlice::new);
        let mut rest = &mut slices[..];
        while offset < end {
            let written = retry_on_intr(|| rustix::io::pwritev(&self.fd, rest, offset))?;
            if written == 0 {
                return Err(ErrorKind::WriteZero.into());
            }
            IoSlice::advance_slices(&mut rest, written);
            offset += written as u64;
        }
        Ok(())
    }

    /// Lengthens the file without taking disk space.
    pub fn grow_to(&self, len: u64) -> io::Result<()> {
        self.check_size(len)?;
        #[cfg(test)]
        super::journal::write(self, len - 1, &[&[0]]);
        Ok(fs::ftruncate(&self.fd, len)?)
    }

    fn check_size(&self, len: u64) -> io::Result<()> {
        let limit = self.size_limit.get_or_init(|| getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX));
        if len > *limit { Err(ErrorKind::FileTooLarge.into()) } else { Ok(()) }
    }

    pub fn sync(&self) -> io::Result<()> {
        #[cfg(test)]
        super::journal::sync(self);
        Ok(fs::fdatasync(&self.fd)?)
    }

    /// Lets [`File::is_held`] see that this file is open or mapped. Never waits.
    pub fn announce(&self) {
        let _ = fs::flock(&self.fd, FlockOperation::NonBlockingLockShared);
    }

    /// Whether some reader has announced itself. Ask only of a file that is to be deleted.
    pub fn is_held(&self) -> bool {
        fs::flock(&self.fd, FlockOperation::NonBlockingLockExclusive) == Err(Errno::WOULDBLOCK)
    }
}

impl AsFd for File {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}

/// A file that is locked with `flock`, through a descriptor that no child or other handle shares.
pub(crate) struct LockFile {
    // Declared first, so that it is forgotten before the descriptor's number can be reused.
    _closed_in_child: ClosedInChild,
    pub file: File,
}

impl LockFile {
    pub fn new(file: File) -> Arc<LockFile> {
        Arc::new(LockFile { _closed_in_child: ClosedInChild::register(file.fd.as_fd()), file })
    }

    /// Takes the lock if it is free. It does not keep out another holder of this `LockFile`.
    pub fn try_lock(self: &Arc<Self>) -> io::Result<Option<Lock>> {
        match fs::flock(&self.file, FlockOperation::NonBlockingLockExclusive) {
            Ok(()) => Ok(Some(Lock(self.clone()))),
            Err(Errno::WOULDBLOCK) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

pub(crate) struct Lock(Arc<LockFile>);

impl Lock {
    pub fn file(&self) -> &File {
        &self.0.file
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::flock(self.file(), FlockOperation::Unlock);
    }
}
