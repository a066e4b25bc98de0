//! Writing a file that appears whole or not at all.

use super::system;
use crate::host;
use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

/// Lets `write` fill a file that has no name until it is done, so that a kill leaves nothing behind.
pub(crate) fn write_whole<T, E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&File) -> Result<T, E>,
) -> Result<T, E> {
    let unfinished = std::path::absolute(path)?.with_file_name(format!(".shadercache-{:x}", host::nanos()));
    let mut file = system::create_unnamed(&unfinished.with_extension("new"))?;
    let result = write(&file)?;
    let mut give_name = || {
        file.sync_data()?;
        if !system::link(&file, &unfinished) {
            let mut copy = File::create_new(&unfinished)?;
            file.rewind()?;
            io::copy(&mut file, &mut copy)?;
            copy.sync_data()?;
        }
        std::fs::rename(&unfinished, path)
    };
    give_name().inspect_err(|_| _ = std::fs::remove_file(&unfinished))?;
    Ok(result)
}
