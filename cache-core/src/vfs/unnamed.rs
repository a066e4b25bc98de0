//! Writing a file that appears whole or not at all.

use crate::host;
use rustix::fs::{self, AtFlags, CWD, Mode, OFlags};
use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::AsRawFd;
use std::path::Path;

/// Lets `write` fill a file that has no name until it is done, so that a kill leaves nothing behind.
pub(crate) fn write_whole<T, E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&File) -> Result<T, E>,
) -> Result<T, E> {
    let folder = std::path::absolute(path)?.with_file_name("");
    let unfinished = folder.join(format!(".shadercache-{:x}", host::nanos()));
    let create = || File::create_new(&unfinished);
    let mut file = match fs::open(&folder, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, Mode::from(0o666)) {
        Ok(fd) => File::from(fd),
        Err(_) => create().and_then(|file| std::fs::remove_file(&unfinished).map(|()| file))?,
    };
    let result = write(&file)?;
    let mut give_name = || {
        file.sync_data()?;
        let open = format!("/proc/self/fd/{}", file.as_raw_fd());
        if fs::linkat(CWD, open, CWD, &unfinished, AtFlags::SYMLINK_FOLLOW).is_err() {
            let mut copy = create()?;
            file.rewind()?;
            io::copy(&mut file, &mut copy)?;
            copy.sync_data()?;
        }
        std::fs::rename(&unfinished, path)
    };
    give_name().inspect_err(|_| _ = std::fs::remove_file(&unfinished))?;
    Ok(result)
}
