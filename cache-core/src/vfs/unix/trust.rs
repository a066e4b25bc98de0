//! Which folders and files to rely on. An entry is code that a driver will run.

use super::flavour::may_make_up_modes;
use crate::{Off, host};
use rustix::fs::{self, Access, FileType, Mode, Stat};
use rustix::io::Errno;
use rustix::process;
use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;

pub(super) fn check_folder(folder: &Path, may_be_link: bool) -> Result<bool, Off> {
    let unusable = |error: Errno| Off::Unusable(folder.to_owned(), io::Error::from(error).kind());
    match if may_be_link { fs::stat(folder) } else { fs::lstat(folder) } {
        Ok(status) if !FileType::from_raw_mode(status.st_mode).is_dir() => Err(unusable(Errno::NOTDIR)),
        Ok(status) if is_private(&status) || ignores_modes(folder) => Ok(true),
        Ok(_) => Err(Off::Untrusted(folder.to_owned())),
        Err(Errno::NOENT) if may_be_link && process::geteuid().is_root() => check_for_root(folder).map(|()| false),
        Err(Errno::NOENT) => Ok(false),
        Err(error) => Err(unusable(error)),
    }
}

/// What root made inside a user's folder, that user could not use.
fn check_for_root(missing: &Path) -> Result<(), Off> {
    match missing.ancestors().skip(1).find_map(|parent| Some((parent, fs::stat(parent).ok()?))) {
        Some((parent, status)) if status.st_uid != 0 && !is_shared(&status) && !ignores_modes(parent) => {
            Err(Off::AnotherUsers(parent.to_owned()))
        }
        _ => Ok(()),
    }
}

/// As `/tmp` is.
fn is_shared(status: &Stat) -> bool {
    Mode::from_raw_mode(status.st_mode).contains(Mode::SVTX | Mode::WOTH)
}

/// Whether nobody but this user and root can write to a folder.
fn is_private(status: &Stat) -> bool {
    let (user, mode) = (process::geteuid().as_raw(), Mode::from_raw_mode(status.st_mode));
    // Many systems give each user a group of the same number, and a umask of 002. Android gives each
    // application groups of its own.
    let private_group = cfg!(target_os = "android") || status.st_gid == status.st_uid;
    (status.st_uid == user || status.st_uid == 0)
        && !mode.contains(Mode::WOTH)
        && (private_group || !mode.contains(Mode::WGRP))
}

/// Whether even a folder that is made private reads as open. Then who has access was settled by
/// whoever mounted the file system, and modes say nothing.
fn ignores_modes(folder: &Path) -> bool {
    if !fs::statfs(folder).is_ok_and(may_make_up_modes) {
        return false;
    }
    let probe = folder.join(format!(".shadercache-{:x}", host::nanos()));
    match fs::mkdir(&probe, Mode::RWXU) {
        Ok(()) => {
            let is_open = fs::lstat(&probe).is_ok_and(|status| !is_private(&status));
            let _ = fs::rmdir(&probe);
            is_open
        }
        Err(error) => error == Errno::ROFS,
    }
}

/// A mount with no modes shows every file as a program, which nobody would make of a pack.
pub(super) fn is_open_to_all(file: BorrowedFd<'_>) -> io::Result<bool> {
    let mode = Mode::from_raw_mode(fs::fstat(file)?.st_mode);
    Ok(mode.contains(Mode::WOTH) && !(mode.contains(Mode::XOTH) && fs::fstatfs(file).is_ok_and(may_make_up_modes)))
}

/// Why `path` could not be written or created, if so.
pub(crate) fn why_unwritable(path: &Path) -> Option<io::Error> {
    let nearest = path.ancestors().find(|ancestor| fs::stat(*ancestor).is_ok())?;
    fs::access(nearest, Access::WRITE_OK).err().map(io::Error::from)
}
