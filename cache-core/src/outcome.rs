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

/// Why a change was not made. The store is as it was, and the caller can carry on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Dropped {
    /// The cache is off.
    #[error("the cache is off")]
    Off,
    /// Another process kept the store locked, or the queue of deferred puts is full.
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
    /// Another process has kept the store locked, perhaps because it is stopped.
    #[error("another process keeps the store locked")]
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

/// What stops a writer, before it is told to a caller as [`Dropped`] or [`Error`].
#[derive(Debug)]
pub(crate) enum Trouble {
    Off(Off),
    Busy,
    /// The folder has been deleted.
    Gone,
    /// This many more bytes would pass the cap.
    NeedsRoom(u64),
    TooLarge,
    Io(io::Error),
}

impl<E: Into<io::Error>> From<E> for Trouble {
    fn from(error: E) -> Trouble {
        Trouble::Io(error.into())
    }
}

impl Trouble {
    pub fn is_disk_full(&self) -> bool {
        matches!(self, Trouble::Io(error) if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded))
    }
}

impl From<Trouble> for Dropped {
    fn from(trouble: Trouble) -> Dropped {
        Dropped::from(&trouble)
    }
}

impl From<&Trouble> for Dropped {
    fn from(trouble: &Trouble) -> Dropped {
        match trouble {
            _ if trouble.is_disk_full() => Dropped::DiskFull,
            Trouble::Off(Off::Unusable(_, kind)) => Trouble::from(*kind).into(),
            Trouble::Off(_) => Dropped::Off,
            Trouble::Busy => Dropped::Busy,
            Trouble::Gone => Dropped::Io(ErrorKind::NotFound),
            Trouble::NeedsRoom(_) | Trouble::TooLarge => Dropped::TooLarge,
            Trouble::Io(error) => Dropped::Io(error.kind()),
        }
    }
}

impl From<Trouble> for Error {
    fn from(trouble: Trouble) -> Error {
        match trouble {
            Trouble::Off(off) => Error::Off(off),
            Trouble::Busy => Error::Busy,
            Trouble::Io(error) => Error::Io(error),
            other => Error::Io(io::Error::other(Dropped::from(other))),
        }
    }
}
