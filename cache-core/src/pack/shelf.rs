//! The packs that a handle falls back on.

use super::Pack;
use crate::disk::Found;
use crate::format::slot::TaggedKey;
use crate::{Error, Miss};
use std::fmt::Arguments;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Further packs are opened for each lookup, to keep the number of descriptors bounded.
const MAX_OPEN: usize = 3;

pub(crate) struct Shelf {
    open: Vec<Pack>,
    closed: Vec<PathBuf>,
}

impl Shelf {
    /// Takes `paths` in order, and the files of a folder by name. What is no pack is passed over.
    pub fn open(paths: &[PathBuf], log: impl Fn(Arguments<'_>)) -> Shelf {
        let mut shelf = Shelf { open: Vec::new(), closed: Vec::new() };
        for path in paths.iter().flat_map(|path| files_at(path)) {
            match open_trusted(&path) {
                Ok(pack) if shelf.open.len() < MAX_OPEN => shelf.open.push(pack),
                Ok(_) => shelf.closed.push(path),
                Err(Error::Io(error)) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => log(format_args!("pack {path:?} is not used: {error}")),
            }
        }
        shelf
    }

    #[inline]
    pub fn get(&self, key: TaggedKey<'_>) -> Result<Found, Miss> {
        let reopened = self.closed.iter().filter_map(|path| open_trusted(path).ok());
        let mut miss = Miss::Absent;
        for result in self.open.iter().map(|pack| pack.get(key)).chain(reopened.map(|pack| pack.get(key))) {
            match result {
                Ok(found) => return Ok(found),
                Err(Miss::Damaged) => miss = Miss::Damaged,
                Err(_) => {}
            }
        }
        Err(miss)
    }
}

fn files_at(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => {
            let mut files: Vec<_> = entries.filter_map(|entry| Some(entry.ok()?.path())).collect();
            files.sort();
            files
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        Err(_) => vec![path.to_owned()],
    }
}

fn open_trusted(path: &Path) -> Result<Pack, Error> {
    let pack = Pack::open(path)?;
    if pack.file.is_world_writable()? {
        return Err(io::Error::other("every user can write to it").into());
    }
    Ok(pack)
}
