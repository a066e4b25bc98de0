//! Keeps the promises of [`Vfs`] and [`File`] on a file system that has Windows's rules. It makes no call of its
//! own, so the tests run it on the simulated disk as well.
//!
//! | Windows | So |
//! |---|---|
//! | A deleted file may keep its name until it is closed, and a mapped one cannot be deleted | A file is renamed first, and is then a *leftover* until it goes |
//! | An open file may not be renamed over | A rename is tried again for a while |
//! | Nobody can ask whether a byte is locked, except by locking it | A shared lock has a second byte, for when the first is being asked about |

use super::{Capacity, File, LEFTOVER, Lock, Map, Open, Status, Vfs, if_found, is_leftover};
use crate::{Off, host};
use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// Only maintenance renames, so no host waits for this.
const RENAME_PATIENCE: Duration = Duration::from_millis(100);
const LOCK_PATIENCE: Duration = Duration::from_millis(3);

pub(crate) struct Adapter<V>(pub V);

impl<V: Vfs> Adapter<V> {
    /// Returns whether it has gone at once.
    fn delete_leftover(&self, path: &Path) -> bool {
        /// Those that will go when they are closed. Wine would keep a descriptor for each further try.
        static DOOMED: Mutex<VecDeque<PathBuf>> = Mutex::new(VecDeque::new());
        const MAX_DOOMED: usize = 1024;
        if host::lock(&DOOMED).iter().any(|doomed| doomed.as_os_str() == path) || self.0.remove(path).is_err() {
            return false;
        }
        let has_gone = matches!(if_found(self.0.status(path)), Ok(None));
        if !has_gone {
            let mut doomed = host::lock(&DOOMED);
            doomed.truncate(MAX_DOOMED);
            doomed.push_front(path.to_owned());
        }
        has_gone
    }
}

impl<V: Vfs + Clone + 'static> Vfs for Adapter<V> {
    fn open(&self, path: &Path, how: Open) -> io::Result<Box<dyn File>> {
        let file = self.0.open(path, how)?;
        if how == Open::Foreign {
            return Ok(file);
        }
        let (vfs, path, is_read_only) = (self.0.clone(), path.to_owned(), how == Open::Read);
        let (is_emptied, has_used_second_byte) = Default::default();
        Ok(Box::new(Named { vfs, path, file, is_read_only, is_emptied, has_used_second_byte }))
    }

    fn status(&self, path: &Path) -> io::Result<Status> {
        self.0.status(path)
    }

    /// It also deletes the leftovers of a process that was killed, and those that were mapped.
    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Status)>> {
        let mut listed = self.0.list(folder)?;
        listed.retain(|(name, _)| !name.to_str().is_some_and(is_leftover) || !self.delete_leftover(&folder.join(name)));
        Ok(listed)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        if !self.0.status(path).is_ok_and(|status| status.is_file) {
            return self.0.remove(path);
        }
        let leftover = path.with_file_name(format!("{LEFTOVER}{:x}-{:x}", std::process::id(), host::nanos()));
        self.0.rename(path, &leftover)?;
        self.delete_leftover(&leftover);
        Ok(())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let attempt = || match self.0.rename(from, to) {
            Err(error) if matches!(error.kind(), ErrorKind::ResourceBusy | ErrorKind::PermissionDenied) => Ok(false),
            renamed => renamed.map(|()| true),
        };
        host::poll(RENAME_PATIENCE, attempt)?.then_some(()).ok_or(ErrorKind::ResourceBusy.into())
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        self.0.sync_folder(folder)
    }

    fn make_folder(&self, folder: &Path) -> io::Result<()> {
        self.0.make_folder(folder)
    }

    fn check_folder(&self, folder: &Path, may_be_link: bool) -> Result<bool, Off> {
        self.0.check_folder(folder, may_be_link)
    }

    fn capacity(&self, folder: &Path) -> Option<Capacity> {
        self.0.capacity(folder)
    }

    fn date(&self) -> u32 {
        self.0.date()
    }
}

/// An open file, with the name that it was opened by.
struct Named<V> {
    vfs: V,
    path: PathBuf,
    file: Box<dyn File>,
    is_read_only: bool,
    is_emptied: AtomicBool,
    has_used_second_byte: AtomicBool,
}

/// A lock's two bytes. No lock's own number is another's second.
fn bytes_of(number: u32) -> [u32; 2] {
    [number, number ^ 1 << 30]
}

impl<V: Vfs> Named<V> {
    /// Tells a reader whose file has been emptied from one whose file is damaged.
    fn check_read(&self, wanted: usize, read: usize) -> io::Result<()> {
        let is_gone = self.is_read_only && wanted > 0 && read == 0 && !self.status()?.is_linked;
        if is_gone { Err(ErrorKind::NotFound.into()) } else { Ok(()) }
    }
}

impl<V: Vfs> File for Named<V> {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read(offset, buffer)?;
        self.check_read(buffer.len(), read).map(|()| read)
    }

    fn read_vec(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let bytes = self.file.read_vec(offset, len)?;
        self.check_read(len, bytes.len()).map(|()| bytes)
    }

    fn write(&self, offset: u64, parts: &[&[u8]]) -> io::Result<()> {
        self.file.write(offset, parts)
    }

    fn shorten(&self, len: u64) -> io::Result<()> {
        if self.is_emptied.load(Relaxed) { Ok(()) } else { self.file.shorten(len) }
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync()
    }

    fn status(&self) -> io::Result<Status> {
        let own = self.file.status()?;
        Ok(Status { is_linked: own.is_linked && if_found(self.vfs.identity(&self.path))? == Some(own.identity), ..own })
    }

    fn glance(&self) -> io::Result<Status> {
        self.file.status()
    }

    fn give_back_room(&self) -> io::Result<()> {
        self.is_emptied.store(true, Relaxed);
        self.file.shorten(0)
    }

    /// A shared lock is never refused for a mere question, since its taker counts on being seen.
    fn try_lock(&self, lock: Lock) -> io::Result<bool> {
        let Lock::Shared(number) = lock else { return self.file.try_lock(lock) };
        let [first, second] = bytes_of(number).map(Lock::Shared);
        let attempt = || {
            if self.file.try_lock(first)? {
                return Ok(true);
            }
            self.has_used_second_byte.store(true, Relaxed);
            self.file.try_lock(second)
        };
        host::poll(LOCK_PATIENCE, attempt)?.then_some(true).ok_or(ErrorKind::ResourceBusy.into())
    }

    fn is_locked_by_another(&self, number: u32) -> io::Result<bool> {
        for byte in bytes_of(number) {
            if !self.file.try_lock(Lock::Exclusive(byte))? {
                return Ok(true);
            }
            self.file.unlock(byte);
        }
        Ok(false)
    }

    fn unlock(&self, number: u32) {
        let used = if self.has_used_second_byte.load(Relaxed) { 2 } else { 1 };
        bytes_of(number)[..used].iter().for_each(|byte| self.file.unlock(*byte));
    }

    fn map(&self, len: u64) -> Option<Map> {
        self.file.map(len)
    }

    fn is_open_to_all(&self) -> io::Result<bool> {
        self.file.is_open_to_all()
    }
}
