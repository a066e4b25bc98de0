//! The caches that are compared, behind one interface.

mod c_calls;
mod lmdb;
mod ours;

pub use c_calls::{GalliumOffsets, build_shim, heap_bytes};

use crate::workload::Key;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
pub enum Subject {
    Rust,
    DiskCacheH,
    MesaFiles,
    MesaDatabase,
    MesaFoz,
    Lmdb,
}

/// Where the C libraries are.
#[derive(Clone, Serialize, Deserialize)]
pub struct Libraries {
    pub gallium: PathBuf,
    pub offsets: GalliumOffsets,
    pub shim: PathBuf,
}

/// A loaded library, which has opened nothing yet.
pub trait Library {
    /// Sets what a user would have set before the program started.
    fn configure(&self, folder: &Path, app: &str, cap_mib: u64) -> Opener<'_>;
}

pub type Opener<'a> = Box<dyn FnOnce() -> anyhow::Result<Box<dyn Cache + 'a>> + 'a>;

/// Dropping it closes it.
pub trait Cache: Sync {
    /// A copy of the value, which is the caller's to free.
    fn get(&self, key: &Key) -> Option<Vec<u8>>;
    fn put(&self, key: &Key, value: &[u8]);
    /// The get that a render thread would use.
    fn get_without_waiting(&self, key: &Key) -> Option<Vec<u8>> {
        self.get(key)
    }
    /// The put that a render thread would use.
    fn put_without_waiting(&self, key: &Key, value: &[u8]) {
        self.put(key, value);
    }
    /// Waits until the puts are stored.
    fn wait_for_puts(&self);
    /// Gives upkeep the time that it has while a game is being played.
    fn wait_for_upkeep(&self) {
        self.wait_for_puts();
    }
}

impl Subject {
    pub fn name(self) -> &'static str {
        match self {
            Subject::Rust => "shadercache",
            Subject::DiskCacheH => "through disk_cache.h",
            Subject::MesaFiles => "Mesa files",
            Subject::MesaDatabase => "Mesa database",
            Subject::MesaFoz => "Mesa foz",
            Subject::Lmdb => "LMDB",
        }
    }

    pub fn is_ours(self) -> bool {
        matches!(self, Subject::Rust | Subject::DiskCacheH)
    }

    pub fn is_mesa(self) -> bool {
        matches!(self, Subject::MesaFiles | Subject::MesaDatabase | Subject::MesaFoz)
    }

    pub fn has_cap(self) -> bool {
        !matches!(self, Subject::MesaFoz | Subject::Lmdb)
    }

    pub fn load(self, libraries: &Libraries) -> anyhow::Result<Box<dyn Library>> {
        Ok(match self {
            Subject::Rust => Box::new(ours::Ours),
            Subject::DiskCacheH => Box::new(c_calls::Calls::ours(&libraries.shim)?),
            Subject::MesaFiles => Box::new(c_calls::Calls::mesa(libraries, "MESA_DISK_CACHE_MULTI_FILE")?),
            Subject::MesaDatabase => Box::new(c_calls::Calls::mesa(libraries, "MESA_DISK_CACHE_DATABASE")?),
            Subject::MesaFoz => Box::new(c_calls::Calls::mesa(libraries, "MESA_DISK_CACHE_SINGLE_FILE")?),
            Subject::Lmdb => Box::new(lmdb::Lmdb),
        })
    }
}
