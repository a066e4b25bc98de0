//! The ways in which a call can come to nothing.

use crate::SizeError;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

/// Why a lookup gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Miss {
    /// The key was never stored, or has been evicted or removed.
    #[error("absent")]
    Absent,
    /// The entry fails its checks. The next put replaces it.
    #[error("damaged")]
    Damaged,
    /// The entry was intact, but the driver refused it.
    #[error("rejected by the driver")]
    Rejected,
    /// The cache is off ([`Store::off`](crate::Store::off) says why), or cannot be read just now.
    #[error("cache off")]
    Off,
}

/// Why a change was not made. The caller can carry on, and the key no longer has its earlier value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Dropped {
    /// The cache is off.
    #[error("the cache is off")]
    Off,
    /// The queue of deferred puts is full, or other handles are writing to all the room that there is.
    #[error("the store is busy")]
    Busy,
    /// The entry is past a limit, or would take over three quarters of the cap.
    #[error("the entry is too large for this store")]
    TooLarge,
    /// The disk is full, or down to the free space that the store leaves alone.
    #[error("the disk is nearly full")]
    DiskFull,
    /// The system refused.
    #[error("{0}")]
    Io(ErrorKind),
}

/// Why a store caches nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Off {
    /// By the named variable, or by an option.
    #[error("it is disabled by {0}")]
    Disabled(crate::Origin),
    /// The environment of such a process belongs to a less privileged user.
    #[error("set-user-ID and set-group-ID processes do not cache")]
    SetId,
    /// There is no folder to default to.
    #[error("there is no home folder; set SHADERCACHE_DIR")]
    NoHome,
    /// `SHADERCACHE_MAX_SIZE` is not a usable cap.
    #[error("SHADERCACHE_MAX_SIZE: {0}")]
    BadCap(SizeError),
    /// Entries are code that a driver will run.
    #[error("another user can write to {0:?}, so its contents are not trusted")]
    Untrusted(PathBuf),
    /// This process is root's, and the store would be made inside that folder.
    #[error("{0:?} belongs to another user, who could not use what root made there")]
    AnotherUsers(PathBuf),
    /// The folder cannot be opened or made.
    #[error("{0:?} cannot be used: {1}")]
    Unusable(PathBuf, ErrorKind),
}

/// Why one of the operator's calls failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The cache is off.
    #[error("the cache is off: {0}")]
    Off(#[from] Off),
    /// Another process is at a long job in the store.
    #[error("another process keeps the store busy")]
    Busy,
    /// The size cannot be a cap.
    #[error(transparent)]
    Size(#[from] SizeError),
    /// The file is something else, or both copies of its header are damaged.
    #[error("not a shadercache pack, or its header is damaged")]
    NotAPack,
    /// The pack has a format that this release does not know.
    #[error("the pack has format {0}, which needs a newer shadercache")]
    NewerPack(u64),
    /// The system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// What stops a change, before it is told to a caller as [`Dropped`] or [`Error`].
#[derive(Debug)]
pub(crate) enum Failure {
    Off(Off),
    Busy,
    /// The index must grow first.
    ShardFull,
    /// A bulk load has found no room for so many bytes.
    NeedsRoom(u64),
    TooLarge,
    Io(io::Error),
}

impl<E: Into<io::Error>> From<E> for Failure {
    fn from(error: E) -> Failure {
        Failure::Io(error.into())
    }
}

impl Failure {
    pub fn is_disk_full(&self) -> bool {
        matches!(self, Failure::Io(error) if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded))
    }

    /// Another program, such as a virus scanner, has a file and will not share it.
    pub fn is_file_held(&self) -> bool {
        matches!(self, Failure::Io(error) if error.kind() == ErrorKind::ResourceBusy)
    }

    pub fn dropped(&self) -> Dropped {
        match self {
            _ if self.is_disk_full() => Dropped::DiskFull,
            Failure::Off(Off::Unusable(_, kind)) => Failure::from(*kind).dropped(),
            Failure::Off(_) => Dropped::Off,
            Failure::Busy | Failure::ShardFull | Failure::NeedsRoom(_) => Dropped::Busy,
            Failure::TooLarge => Dropped::TooLarge,
            _ if self.is_file_held() => Dropped::Busy,
            Failure::Io(error) => Dropped::Io(error.kind()),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        match failure {
            Failure::Off(off) => Error::Off(off),
            Failure::Io(error) => Error::Io(error),
            Failure::TooLarge => Error::Io(io::Error::other(Dropped::TooLarge)),
            Failure::Busy | Failure::ShardFull | Failure::NeedsRoom(_) => Error::Busy,
        }
    }
}
