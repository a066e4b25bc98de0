//! Finding Mesa's files by their names.

use std::fs;
use std::path::{Path, PathBuf};

use crate::database::Database;
use crate::indexed::Layout;
use crate::single_file::SingleFile;
use crate::{Error, Format, marks, multi_file};

/// Single-file archives lie in `<driver id>/<GPU name>/`.
const ARCHIVE_DEPTH: u8 = 2;
/// Mesa's own deepest path needs 3. Only a loop of links goes further.
const MAX_DEPTH: u8 = 4;

/// The files of the Mesa caches at one path.
#[derive(Debug, Default)]
pub struct Found {
    /// Multi-file subfolders, and the data files of the other two formats.
    pub sources: Vec<(Format, PathBuf)>,
    /// The `index` files, which hold key-only marks.
    pub mark_files: Vec<PathBuf>,
    /// What counts towards disk use. None lies inside another.
    pub roots: Vec<PathBuf>,
}

pub fn file(path: &Path) -> Found {
    let mut cache = Found::default();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (format, data, index) = if name == "mesa_cache.db" || name == "mesa_cache.idx" {
        let data = path.with_extension("db");
        (Format::Database, data.clone(), Database::index_path(&data))
    } else if let Some(stem) = name.strip_suffix("_idx.foz").or(name.strip_suffix(".foz")) {
        let data = path.with_file_name(format!("{stem}.foz"));
        let index = SingleFile::index_path(&data);
        // Fossilize's own archives have the same suffix, and no index.
        if stem != "foz_cache" && !index.exists() {
            return cache;
        }
        (Format::SingleFile, data, index)
    } else {
        return cache;
    };
    cache.roots = vec![data.clone(), index];
    cache.sources.push((format, data));
    cache
}

pub fn folder(path: &Path) -> Result<Found, Error> {
    fs::read_dir(path).map_err(|source| Error::Io { path: path.into(), source })?;
    let mut cache = Found::default();
    scan(&mut cache, path, 0, 0);
    if cache.sources.is_empty() {
        cache = Found::default();
        scan(&mut cache, path, 0, ARCHIVE_DEPTH);
    }
    cache.sources.sort();
    cache.sources.dedup();
    Ok(cache)
}

/// Enters the subfolders that have Mesa's names, and all others for `any_name` more levels.
fn scan(cache: &mut Found, folder: &Path, depth: u8, any_name: u8) {
    let roots_before = cache.roots.len();
    let mut is_root = folder.file_name().is_some_and(|name| is_cache_name(&name.to_string_lossy()));
    for child in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (path, name) = (child.path(), child.file_name());
        let name = name.to_string_lossy();
        if !path.is_dir() {
            let found = if marks::is_mark_file(&path) {
                cache.mark_files.push(path);
                true
            } else {
                file(&path).sources.pop().map(|source| cache.sources.push(source)).is_some()
            };
            is_root |= found;
        } else if multi_file::holds_entries(&path) {
            cache.sources.push((Format::MultiFile, path));
            is_root = true;
        } else if depth < MAX_DEPTH {
            if name == "mesa_shader_cache_sf" {
                scan(cache, &path, depth + 1, ARCHIVE_DEPTH);
            } else if is_cache_name(&name) || is_database_part(&name) || any_name > 0 {
                scan(cache, &path, depth + 1, any_name.saturating_sub(1));
            }
        }
    }
    if is_root {
        cache.roots.truncate(roots_before);
        cache.roots.push(folder.into());
    }
}

/// RADV keeps its own built-in shaders in a database beside the main cache.
fn is_cache_name(name: &str) -> bool {
    name.starts_with("mesa_shader_cache") || name == "radv_builtin_shaders"
}

fn is_database_part(name: &str) -> bool {
    name.strip_prefix("part").is_some_and(|number| number.parse::<u32>().is_ok())
}
