//! All that the store asks of a file system. A port implements [`Vfs`] and [`File`].

#[cfg(any(windows, test))]
mod adapter;
#[cfg(test)]
pub(crate) mod simulated;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
mod unnamed;

pub(crate) use system::{Map, Native, adopt_file, why_unwritable};
pub(crate) use unnamed::write_whole;

use crate::Off;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

/// Locks cover bytes from here on, far past the end of any file.
const FIRST_LOCKED_BYTE: u64 = 1 << 48;
/// How the name of a [leftover](is_leftover) begins.
const LEFTOVER: &str = ".shadercache-removed-";

/// How to open a file. Only `Foreign` follows a link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Open {
    Read,
    Write,
    /// To write, creating it if need be.
    Create,
    /// To write, if the name is free.
    CreateNew,
    /// To read a file that the user named.
    Foreign,
}

#[derive(Clone, Copy)]
pub(crate) struct Status {
    pub len: u64,
    /// As `du` counts.
    pub disk_bytes: u64,
    /// No two open files have the same. Zero if it is not known, as on Windows from [`Vfs::status`].
    pub identity: u64,
    /// Nanoseconds since 1970.
    pub modified: u64,
    /// False once an open file has been deleted.
    pub is_linked: bool,
    pub is_file: bool,
}

/// The size of a file system, how much of it is free, and the unit in which files take room.
pub(crate) struct Capacity {
    pub total: u64,
    pub free: u64,
    pub block: u64,
}

/// A lock on an open file. It keeps out other opens of the file, in any process, but not other users
/// of the same one. It covers no byte that is read or written, since some systems enforce locks.
#[derive(Clone, Copy)]
pub(crate) enum Lock {
    Exclusive(u32),
    Shared(u32),
    /// The whole file, as format 1 locks it, until the file is closed.
    Format1,
}

/// A file that another program holds, and will not share, gives [`io::ErrorKind::ResourceBusy`].
pub(crate) trait Vfs: Send + Sync {
    fn open(&self, path: &Path, how: Open) -> io::Result<Box<dyn File>>;
    fn status(&self, path: &Path) -> io::Result<Status>;
    #[cfg(any(windows, test))]
    fn identity(&self, path: &Path) -> io::Result<u64> {
        self.status(path).map(|status| status.identity)
    }
    /// What a folder holds. Links are not followed.
    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Status)>>;
    /// Removes a file or an empty folder.
    fn remove(&self, path: &Path) -> io::Result<()>;
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Makes the names in a folder last through a power cut.
    fn sync_folder(&self, folder: &Path) -> io::Result<()>;
    /// Makes a folder and its missing parents, for this user alone.
    fn make_folder(&self, folder: &Path) -> io::Result<()>;
    /// Whether a folder exists. It is an error if this user must not keep entries there.
    fn check_folder(&self, folder: &Path, may_be_link: bool) -> Result<bool, Off>;
    /// `None` if the system will not say.
    fn capacity(&self, folder: &Path) -> Option<Capacity>;
    /// Seconds since 1970, which may be wrong.
    fn date(&self) -> u32 {
        SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs().try_into().unwrap_or(u32::MAX))
    }
}

/// A block that the device cannot read gives [`io::ErrorKind::InvalidData`].
pub(crate) trait File: Send + Sync {
    /// Fills `buffer`, or less of it if the file ends first.
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;
    /// The same, into new memory.
    fn read_vec(&self, offset: u64, len: usize) -> io::Result<Vec<u8>>;
    /// Says that the first `len` bytes will be read soon.
    fn read_ahead(&self, _len: u64) {}
    /// Writes `parts`, one after the other.
    fn write(&self, offset: u64, parts: &[&[u8]]) -> io::Result<()>;
    /// Some systems refuse this while the file is mapped.
    fn shorten(&self, len: u64) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
    fn status(&self) -> io::Result<Status>;
    /// As [`File::status`], and on Windows much quicker. But a file that the store itself has removed may seem linked.
    fn glance(&self) -> io::Result<Status> {
        self.status()
    }
    /// For a file that has been removed: makes sure that it is no [leftover](is_leftover) of any size.
    /// Those who still have it open may then find it gone.
    fn give_back_room(&self) -> io::Result<()> {
        Ok(())
    }
    /// Never waits for a lock's holder.
    fn try_lock(&self, lock: Lock) -> io::Result<bool>;
    /// On Windows it may say so wrongly: while another asks the same, or this open has the lock itself.
    fn is_locked_by_another(&self, number: u32) -> io::Result<bool>;
    fn unlock(&self, number: u32);
    /// `None` where a map would not be safe, or the system refuses.
    fn map(&self, len: u64) -> Option<Map>;
    /// Whether every user can change it.
    fn is_open_to_all(&self) -> io::Result<bool>;
}

/// Whether a name is that of a file which has been removed, but is still open or mapped. On Windows such a
/// file may stay in its folder.
pub(crate) fn is_leftover(name: &str) -> bool {
    name.starts_with(LEFTOVER)
}

/// Turns "no such file" into `None`.
pub(crate) fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
