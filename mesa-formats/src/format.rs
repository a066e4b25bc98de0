//! Mesa's layouts.

use std::fmt;

/// One of Mesa's three layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    /// A file for each entry, in `mesa_shader_cache`.
    MultiFile,
    /// Pairs of `mesa_cache.db` and `mesa_cache.idx`, in `mesa_shader_cache_db`.
    Database,
    /// Pairs of `.foz` files, in `mesa_shader_cache_sf`.
    SingleFile,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::MultiFile => "multi-file",
            Self::Database => "database",
            Self::SingleFile => "single-file",
        })
    }
}
