//! A cache folder, read one entry at a time.

use std::fs;
use std::path::Path;

use crate::database::Database;
use crate::discover::Found;
use crate::entry::Sink;
use crate::error::Place;
use crate::single_file::SingleFile;
use crate::{Damage, Entry, Error, Fault, Format, discover, indexed, marks, multi_file};

/// The Mesa caches at one path.
#[derive(Debug, Default)]
pub struct Cache(Found);

impl Cache {
    /// Finds the caches at `path`: a cache's folder, a folder that holds some (as
    /// `MESA_SHADER_CACHE_DIR` does), or one `.db` or `.foz` file.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let is_dir = fs::metadata(path).map_err(|source| Error::Io { path: path.into(), source })?.is_dir();
        let cache = if is_dir { discover::folder(path)? } else { discover::file(path) };
        if cache.roots.is_empty() { Err(Error::NotACache(path.into())) } else { Ok(Self(cache)) }
    }

    /// The formats that are present.
    pub fn formats(&self) -> Vec<Format> {
        let mut formats: Vec<_> = self.0.sources.iter().map(|source| source.0).collect();
        formats.sort();
        formats.dedup();
        formats
    }

    /// Real disk use, as `du` counts it.
    pub fn disk_bytes(&self) -> u64 {
        let files = self.0.roots.iter().flat_map(walkdir::WalkDir::new);
        files.filter_map(|file| Some(crate::file::disk_bytes(&file.ok()?.path().symlink_metadata().ok()?))).sum()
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
        let total = self.0.sources.len() as u64 * STEPS_PER_SOURCE;
        for (before, (format, path)) in (0..).step_by(STEPS_PER_SOURCE as usize).zip(&self.0.sources) {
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
        for path in &self.0.mark_files {
            marks::read(path, visit);
        }
    }
}

/// The key and the decompressed bytes of each intact entry of a multi-file cache, in the order in
/// which they were written. This holds the names of all files, and one entry, in memory.
pub fn oldest_first(path: &Path) -> Result<impl Iterator<Item = (Vec<u8>, Vec<u8>)> + use<>, Error> {
    let Cache(mut cache) = Cache::open(path)?;
    cache.sources.retain(|source| source.0 == Format::MultiFile);
    let mut files = Vec::new();
    for (_, folder) in &cache.sources {
        for (key, file) in
            multi_file::entry_files(folder).map_err(|source| Error::Io { path: folder.clone(), source })?
        {
            files.push((file.metadata().and_then(|file| file.modified()).ok(), key, file.path()));
        }
    }
    files.sort();
    let mut buffer = Vec::new();
    Ok(files.into_iter().filter_map(move |(_, key, path)| {
        let payload = multi_file::read_file(&path, &key, &mut buffer).ok()?.decompress().ok()?;
        Some((key, payload))
    }))
}
