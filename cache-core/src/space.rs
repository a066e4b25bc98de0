//! Key spaces.

use std::fmt;

/// Each interface has its own keys, so that one can never be handed another's value.
///
/// The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Space {
    /// Plain values, from Rust or from `shadercache.h`.
    Bytes = 1,
    /// Linked programs with their metadata.
    Programs = 2,
    /// What a driver builds from a program at draw time.
    Variants = 3,
    /// The calls of `disk_cache.h`.
    DiskCache = 4,
    /// The callbacks of `EGL_ANDROID_blob_cache`.
    Egl = 5,
    /// Vulkan and wgpu pipeline caches.
    Pipelines = 6,
    /// How to build a program again. These are evicted last.
    Recipes = 7,
    /// A tool's own small records. They count neither as entries nor as hits, and are not exported.
    Notes = 8,
    /// Pipeline binaries that their driver has compressed. The store does not compress them again.
    Compressed = 9,
}

impl Space {
    /// Every space.
    pub const ALL: [Space; 9] = [
        Space::Bytes,
        Space::Programs,
        Space::Variants,
        Space::DiskCache,
        Space::Egl,
        Space::Pipelines,
        Space::Recipes,
        Space::Notes,
        Space::Compressed,
    ];

    #[inline]
    pub(crate) fn from_number(number: u64) -> Option<Space> {
        Space::ALL.get((number as usize).wrapping_sub(1)).copied()
    }

    /// The name that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Space::Bytes => "bytes",
            Space::Programs => "programs",
            Space::Variants => "variants",
            Space::DiskCache => "disk-cache",
            Space::Egl => "egl",
            Space::Pipelines => "pipelines",
            Space::Recipes => "recipes",
            Space::Notes => "notes",
            Space::Compressed => "compressed",
        }
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
