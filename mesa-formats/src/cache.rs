//! A cache folder, read one entry at a time.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use crate::database::Database;
use crate::error::Place;
use crate::single_file::SingleFile;
use crate::{Damage, Entry, Error, Fault, discover, indexed, marks, multi_file};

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

/// The Mesa caches at one path.
#[derive(Debug, Default)]
pub struct Cache {
    /// Multi-file subfolders, and the data files of the other two formats.
    pub(crate) sources: Vec<(Format, PathBuf)>,
    /// The `index` files, which hold key-only marks.
    pub(crate) mark_files: Vec<PathBuf>,
    /// What counts towards disk use. None lies inside another.
    pub(crate) roots: Vec<PathBuf>,
}

/// What a format's reader reports to.
pub(crate) type Sink<'a> = dyn FnMut(Place<'_>, Result<Entry<'_>, Fault>) + 'a;

impl Cache {
    /// Finds the caches at `path`: a cache's folder, a folder that holds some (as
    /// `MESA_SHADER_CACHE_DIR` does), or one `.db` or `.foz` file.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let is_dir = fs::metadata(path).map_err(|source| Error::Io { path: path.into(), source })?.is_dir();
        let cache = if is_dir { discover::folder(path)? } else { discover::file(path) };
        if cache.roots.is_empty() { Err(Error::NotACache(path.into())) } else { Ok(cache) }
    }

    /// The formats that are present.
    pub fn formats(&self) -> Vec<Format> {
        let mut formats: Vec<_> = self.sources.iter().map(|source| source.0).collect();
        formats.sort();
        formats.dedup();
        formats
    }

    /// Real disk use, as `du` counts it.
    pub fn disk_bytes(&self) -> u64 {
        let files = self.roots.iter().flat_map(walkdir::WalkDir::new);
        files.filter_map(|file| Some(file.ok()?.metadata().ok()?.blocks() * 512)).sum()
    }

    /// Gives `visit` each entry that passes its checksum. Every other entry goes to `damaged`, as
    /// does one in which `visit` finds a fault. `progress` gets the work done and the total.
    pub fn for_each(
        &self,
        visit: &mut dyn FnMut(&Entry<'_>) -> Result<(), Fault>,
        damaged: &mut dyn FnMut(Damage),
        progress: &mut dyn FnMut(u64, u64),
    ) {
        const STEPS_PER_SOURCE: u64 = 1000;
        let sink: &mut Sink<'_> = &mut |place, entry| {
            if let Err(fault) = entry.and_then(|entry| visit(&entry)) {
                damaged(place.damage(fault));
            }
        };
        let total = self.sources.len() as u64 * STEPS_PER_SOURCE;
        for (before, (format, path)) in (0..).step_by(STEPS_PER_SOURCE as usize).zip(&self.sources) {
            let progress = &mut |done, of| progress(before + done * STEPS_PER_SOURCE / of, total);
            let result = match format {
                Format::MultiFile => multi_file::read_folder(path, sink),
                Format::Database => indexed::read::<Database>(path, sink, progress),
                Format::SingleFile => indexed::read::<SingleFile>(path, sink, progress),
            };
            if let Err(fault) = result {
                sink(Place::file(path), Err(fault));
            }
            progress(1, 1);
        }
    }

    /// Gives `visit` each key that Mesa marked without a value, which it does for a shader that
    /// compiled. Mesa's list is lossy; [`Entry::shader_keys`] names more of them.
    pub fn for_each_mark(&self, visit: &mut dyn FnMut(&[u8])) {
        for path in &self.mark_files {
            marks::read(path, visit);
        }
    }
}
