//! Windows's own calls, with its own rules. The [`Adapter`] makes of them what the store expects.
#![allow(unsafe_code)]

#[path = "../no_map.rs"]
mod no_map;
mod status;
mod trust;

pub(crate) use no_map::Map;

use super::adapter::Adapter;
use super::{Capacity, FIRST_LOCKED_BYTE, File, Lock, Open, Status, Vfs};
use crate::{Off, host};
use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, Prefix};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::OVERLAPPED;
use windows_sys::core::BOOL;

#[derive(Clone)]
pub(crate) struct Windows;

#[allow(non_upper_case_globals, reason = "elsewhere it is a unit struct")]
pub(crate) const Native: Adapter<Windows> = Adapter(Windows);

struct OpenFile {
    file: fs::File,
    next_date: AtomicU64,
}

pub(crate) fn adopt_file(file: fs::File) -> Box<dyn File> {
    Box::new(OpenFile { file, next_date: AtomicU64::new(0) })
}

/// A new file of this name, which goes when it is closed.
pub(super) fn create_unnamed(name: &Path) -> io::Result<fs::File> {
    OpenOptions::new().read(true).write(true).create_new(true).custom_flags(FILE_FLAG_DELETE_ON_CLOSE).open(name)
}

pub(super) fn link(_: &fs::File, _: &Path) -> bool {
    false
}

/// Why `path` could not be written or created, if so.
pub(crate) fn why_unwritable(path: &Path) -> Option<io::Error> {
    let nearest = path.ancestors().find(|ancestor| ancestor.exists())?;
    open_any(nearest, FILE_ADD_SUBDIRECTORY, true).err()
}

fn check(result: BOOL) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Gives an error the kind that the store goes by.
fn classified(error: io::Error) -> io::Error {
    match error.raw_os_error().map_or(0, |code| code as u32) {
        ERROR_SHARING_VIOLATION | ERROR_LOCK_VIOLATION | ERROR_USER_MAPPED_FILE => {
            io::Error::new(ErrorKind::ResourceBusy, error)
        }
        ERROR_CRC
        | ERROR_SECTOR_NOT_FOUND
        | ERROR_READ_FAULT
        | ERROR_DATA_CHECKSUM_ERROR
        | ERROR_DEVICE_HARDWARE_ERROR
        | ERROR_IO_DEVICE
        | ERROR_FILE_CORRUPT => io::Error::new(ErrorKind::InvalidData, error),
        _ => error,
    }
}

/// A path for a direct call, in the form that may be over 260 characters long. `std` does the same for its own.
fn wide(path: &Path) -> io::Result<Vec<u16>> {
    let path = std::path::absolute(path)?;
    let (prefix, skipped) = match path.components().next() {
        Some(Component::Prefix(prefix)) if matches!(prefix.kind(), Prefix::Disk(_)) => (r"\\?\", 0),
        Some(Component::Prefix(prefix)) if matches!(prefix.kind(), Prefix::UNC(..)) => (r"\\?\UNC", 1),
        _ => ("", 0),
    };
    Ok(prefix.encode_utf16().chain(path.as_os_str().encode_wide().skip(skipped)).chain([0]).collect())
}

/// Opens a file or a folder. With no access to the contents, that is in nobody's way and nobody can refuse it.
fn open_any(path: &Path, access: u32, follows_link: bool) -> io::Result<fs::File> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | if follows_link { 0 } else { FILE_FLAG_OPEN_REPARSE_POINT };
    OpenOptions::new().access_mode(access).custom_flags(flags).open(path)
}

impl Vfs for Windows {
    /// `std` shares reading, writing and deleting, and lets no child process inherit the file.
    fn open(&self, path: &Path, how: Open) -> io::Result<Box<dyn File>> {
        let mut options = OpenOptions::new();
        options.read(true).custom_flags(if how == Open::Foreign { 0 } else { FILE_FLAG_OPEN_REPARSE_POINT });
        if !matches!(how, Open::Read | Open::Foreign) {
            // While the right to delete is held, no other program can open the file in a way that forbids that.
            options.write(true).access_mode(GENERIC_READ | GENERIC_WRITE | DELETE);
            options.create(how == Open::Create).create_new(how == Open::CreateNew);
        }
        options.open(path).map(adopt_file).map_err(classified)
    }

    fn status(&self, path: &Path) -> io::Result<Status> {
        status::at(path)
    }

    fn identity(&self, path: &Path) -> io::Result<u64> {
        status::identity_at(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Status)>> {
        status::of_all_in(folder)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let is_folder = status::attributes_at(path)?.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY != 0;
        if is_folder { fs::remove_dir(path) } else { fs::remove_file(path) }.map_err(classified)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to).map_err(classified)
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        // Some file systems have no such call.
        let _ = open_any(folder, FILE_ADD_FILE, true)?.sync_all();
        Ok(())
    }

    fn make_folder(&self, folder: &Path) -> io::Result<()> {
        let make = || match trust::make_private_folder(&wide(folder)?) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            made => made,
        };
        match (make(), folder.parent()) {
            (Err(error), Some(parent)) if error.kind() == ErrorKind::NotFound => {
                self.make_folder(parent).and_then(|()| make())
            }
            (made, _) => made,
        }
    }

    fn check_folder(&self, folder: &Path, may_be_link: bool) -> Result<bool, Off> {
        let is_private = || {
            let opened = open_any(folder, READ_CONTROL | FILE_READ_ATTRIBUTES, may_be_link)?;
            let basic = status::basic(&opened)?;
            let is_link = basic.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT != 0 && opened.metadata()?.is_symlink();
            if basic.FileAttributes & FILE_ATTRIBUTE_DIRECTORY == 0 || is_link && !may_be_link {
                return Err(ErrorKind::NotADirectory.into());
            }
            trust::is_private(&opened)
        };
        match is_private() {
            Ok(true) => Ok(true),
            Ok(false) => Err(Off::Untrusted(folder.to_owned())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(Off::Unusable(folder.to_owned(), error.kind())),
        }
    }

    fn capacity(&self, folder: &Path) -> Option<Capacity> {
        status::capacity(folder).ok().filter(|disk| disk.total > 0)
    }
}

impl OpenFile {
    fn write_one(&self, mut offset: u64, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match self.file.seek_write(bytes, offset).map_err(classified)? {
                0 => return Err(ErrorKind::WriteZero.into()),
                written => (offset, bytes) = (offset + written as u64, &bytes[written..]),
            }
        }
        Ok(())
    }

    /// Windows need not change a file's date until it is closed, and maintenance shows by that date that it is alive.
    fn renew_date(&self) {
        const INTERVAL_NANOS: u64 = 400_000_000;
        let now = host::nanos();
        if now >= self.next_date.load(Relaxed) {
            self.next_date.store(now + INTERVAL_NANOS, Relaxed);
            let _ = self.file.set_modified(SystemTime::now());
        }
    }
}

/// The low and the high half of the offset of a lock's byte.
fn lock_offset(number: u32) -> (u32, u32) {
    (number, (FIRST_LOCKED_BYTE >> 32) as u32)
}

impl File for OpenFile {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        // Only the file's end cuts a read short.
        self.file.seek_read(buffer, offset).map_err(classified)
    }

    fn read_vec(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = host::with_capacity(len)?;
        bytes.resize(len, 0);
        let read = self.read(offset, &mut bytes)?;
        bytes.truncate(read);
        Ok(bytes)
    }

    /// Windows gathers only whole pages. Up to some length, a copy costs less than a second call.
    fn write(&self, mut offset: u64, parts: &[&[u8]]) -> io::Result<()> {
        const MAX_JOINED_BYTES: usize = 1 << 20;
        if parts.len() > 1 && parts.iter().map(|part| part.len()).sum::<usize>() <= MAX_JOINED_BYTES {
            return self.write(offset, &[&host::concat(parts)?]);
        }
        for part in parts {
            self.write_one(offset, part)?;
            offset += part.len() as u64;
        }
        self.renew_date();
        Ok(())
    }

    fn shorten(&self, len: u64) -> io::Result<()> {
        self.file.set_len(len).map_err(classified)
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    fn status(&self) -> io::Result<Status> {
        status::of(&self.file)
    }

    fn try_lock(&self, lock: Lock) -> io::Result<bool> {
        let (number, kind) = match lock {
            Lock::Exclusive(number) => (number, LOCKFILE_EXCLUSIVE_LOCK),
            Lock::Shared(number) => (number, 0),
            // No release with that format ran here, and a lock on the whole file would keep readers out.
            Lock::Format1 => (0, LOCKFILE_EXCLUSIVE_LOCK),
        };
        let mut place = OVERLAPPED::default();
        // SAFETY: the union holds plain numbers. The call does not wait, so it has finished with `place` on return.
        let locked = check(unsafe {
            (place.Anonymous.Anonymous.Offset, place.Anonymous.Anonymous.OffsetHigh) = lock_offset(number);
            LockFileEx(self.file.as_raw_handle(), kind | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &mut place)
        });
        match locked {
            Err(error) if error.raw_os_error() == Some(ERROR_LOCK_VIOLATION as i32) => Ok(false),
            locked => locked.map(|()| true),
        }
    }

    fn is_locked_by_another(&self, _: u32) -> io::Result<bool> {
        Err(ErrorKind::Unsupported.into())
    }

    fn unlock(&self, number: u32) {
        let (low, high) = lock_offset(number);
        // SAFETY: it takes no pointer.
        unsafe { UnlockFile(self.file.as_raw_handle(), low, high, 1, 0) };
    }

    fn map(&self, _: u64) -> Option<Map> {
        None
    }

    fn is_open_to_all(&self) -> io::Result<bool> {
        trust::is_open_to_all(&self.file)
    }
}
