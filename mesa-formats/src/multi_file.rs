//! The multi-file format: each item is a file, and its path spells its key.

use std::fs::{self, DirEntry};
use std::io;
use std::path::Path;

use crate::entry::Sink;
use crate::error::Place;
use crate::file::ReadOnlyFile;
use crate::{Entry, Fault, KEY_WIDTHS};

/// Whether this is one of the 256 subfolders. One that cannot be listed is, so as to be reported.
pub(crate) fn holds_entries(folder: &Path) -> bool {
    first_key_byte(folder).is_some() && entry_files(folder).map_or(true, |mut files| files.next().is_some())
}

pub(crate) fn read_folder(folder: &Path, sink: &mut Sink<'_>) -> Result<(), Fault> {
    let mut buffer = Vec::new();
    for (key, file) in entry_files(folder)? {
        let path = file.path();
        match read_file(&path, &key, &mut buffer) {
            // A running Mesa evicted it meanwhile.
            Err(Fault::Unreadable(io::ErrorKind::NotFound)) => {}
            entry => sink(Place::file(&path), entry),
        }
    }
    Ok(())
}

fn first_key_byte(folder: &Path) -> Option<u8> {
    let mut byte = [0];
    hex::decode_to_slice(folder.file_name()?.as_encoded_bytes(), &mut byte).ok().map(|()| byte[0])
}

/// The files whose names are keys, which leaves out unfinished `.tmp` files.
pub(crate) fn entry_files(folder: &Path) -> io::Result<impl Iterator<Item = (Vec<u8>, DirEntry)>> {
    let first = first_key_byte(folder);
    Ok(fs::read_dir(folder)?.flatten().filter_map(move |file| {
        let mut key = hex::decode(file.file_name().as_encoded_bytes()).ok()?;
        key.insert(0, first?);
        (KEY_WIDTHS.contains(&key.len()) && file.file_type().ok()?.is_file()).then_some((key, file))
    }))
}

pub(crate) fn read_file<'a>(path: &Path, key: &'a [u8], buffer: &'a mut Vec<u8>) -> Result<Entry<'a>, Fault> {
    let file = ReadOnlyFile::open(path)?;
    Entry::parse(key, key.len(), file.read(0, file.len, buffer)?)
}
