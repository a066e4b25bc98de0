//! Why a cache, or one entry of it, cannot be read.

use std::io;
use std::path::{Path, PathBuf};

/// Why a path cannot be read as a Mesa cache at all.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The path is missing or unreadable.
    #[error("cannot read {path}")]
    Io {
        /// The path that was given.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// None of Mesa's files are there.
    #[error("{0} holds no Mesa cache")]
    NotACache(PathBuf),
}

/// What is wrong with an entry, or with the file that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// A record, or a length in it, runs past the end.
    #[error("cut off")]
    CutOff,
    /// A magic number, version or type is not one that Mesa writes.
    #[error("bad header")]
    Header,
    /// The index and the data file contradict each other.
    #[error("the index disagrees with the data")]
    Index,
    /// The bytes do not match their CRC.
    #[error("bad checksum")]
    Checksum,
    /// The payload does not decompress to the size that the entry states.
    #[error("the payload does not decompress to its stated size")]
    Payload,
    /// The entry is larger than [`MAX_ENTRY_BYTES`](crate::MAX_ENTRY_BYTES).
    #[error("larger than 256 MiB")]
    TooLarge,
    /// The file cannot be read.
    #[error("cannot be read: {0}")]
    Unreadable(io::ErrorKind),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::CutOff,
            kind => Self::Unreadable(kind),
        }
    }
}

/// Mesa's fields have fixed widths, so running out of bytes is all that can go wrong.
impl From<shadercache_blob::Error> for Fault {
    fn from(_: shadercache_blob::Error) -> Self {
        Self::CutOff
    }
}

/// A fault and its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    /// The entry's file, or the data file of its database part or archive.
    pub path: PathBuf,
    /// The entry's position in that file's index, from 0. `None` means the whole file.
    pub record: Option<u64>,
    /// What is wrong.
    pub fault: Fault,
}

impl std::fmt::Display for Damage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(record) = self.record {
            write!(f, ", entry {record}")?;
        }
        write!(f, ": {}", self.fault)
    }
}

/// Where a reader is, for whoever finds a fault there.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub path: &'a Path,
    pub record: Option<u64>,
}

impl<'a> Place<'a> {
    pub fn file(path: &'a Path) -> Self {
        Self { path, record: None }
    }

    pub fn damage(self, fault: Fault) -> Damage {
        Damage { path: self.path.into(), record: self.record, fault }
    }
}
