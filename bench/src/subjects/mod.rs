//! The caches that are compared, behind one interface.

mod c_calls;
mod cache;
mod lmdb;
mod ours;

pub use c_calls::{GalliumOffsets, Libraries, build_shim, heap_bytes};
pub use cache::{Cache, Library, Opener};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
pub enum Subject {
    Rust,
    DiskCacheH,
    /// A deferring bucket, which is measured only for its puts
    Deferring,
    MesaFiles,
    MesaDatabase,
    MesaFoz,
    Lmdb,
}

impl Subject {
    pub fn name(self) -> &'static str {
        match self {
            Subject::Rust => "shadercache",
            Subject::DiskCacheH => "through disk_cache.h",
            Subject::Deferring => "deferring",
            Subject::MesaFiles => "Mesa files",
            Subject::MesaDatabase => "Mesa database",
            Subject::MesaFoz => "Mesa foz",
            Subject::Lmdb => "LMDB",
        }
    }

    pub fn is_ours(self) -> bool {
        matches!(self, Subject::Rust | Subject::DiskCacheH | Subject::Deferring)
    }

    pub fn is_mesa(self) -> bool {
        matches!(self, Subject::MesaFiles | Subject::MesaDatabase | Subject::MesaFoz)
    }

    pub fn has_cap(self) -> bool {
        !matches!(self, Subject::MesaFoz | Subject::Lmdb)
    }

    pub fn load(self, libraries: &Libraries) -> anyhow::Result<Box<dyn Library>> {
        Ok(match self {
            Subject::Rust | Subject::Deferring => Box::new(ours::Ours { defers: self == Subject::Deferring }),
            Subject::DiskCacheH => Box::new(c_calls::Calls::ours(&libraries.shim)?),
            Subject::MesaFiles => Box::new(c_calls::Calls::mesa(libraries, "MESA_DISK_CACHE_MULTI_FILE")?),
            Subject::MesaDatabase => Box::new(c_calls::Calls::mesa(libraries, "MESA_DISK_CACHE_DATABASE")?),
            Subject::MesaFoz => Box::new(c_calls::Calls::mesa(libraries, "MESA_DISK_CACHE_SINGLE_FILE")?),
            Subject::Lmdb => Box::new(lmdb::Lmdb),
        })
    }
}
