//! A disk in memory, for what cannot be arranged with a real one: a power cut, a process that is
//! stopped or killed between any two calls, a failing device, and a month going by.
//!
//! It has Linux's rules, or those that Microsoft documents for Windows where they are strictest, as on FAT. The
//! latter are the default on Windows, and with `SIMULATED_DISK=windows`.

use super::adapter::Adapter;
use super::{Capacity, File, Lock, Map, Open, Status, Vfs};
use crate::Off;
use crate::host::lock;
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Call {
    Look,
    Read,
    Write,
    Lock,
    Sync,
    Rename,
    Remove,
}

/// Files are numbered in order of creation.
#[derive(Clone, Debug)]
pub(crate) enum Event {
    Write {
        file: usize,
        offset: usize,
        bytes: Vec<u8>,
    },
    Shorten {
        file: usize,
        len: usize,
    },
    Sync {
        file: usize,
    },
    /// A creation has no `from`, and a removal no `to`.
    Name {
        file: usize,
        from: Option<PathBuf>,
        to: Option<PathBuf>,
    },
    SyncFolder(PathBuf),
    /// The kernel has written everything back.
    SyncAll,
}

/// Who has a file open, under Windows's rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holder {
    /// It shares everything.
    Store,
    /// It lets others only read, as virus scanners and backup programs often do.
    Scanner,
    /// It shares everything, and has the file mapped.
    Mapper,
}

#[derive(Clone, Default)]
pub(crate) struct Contents {
    /// Each with the time of its last change.
    files: Vec<(Vec<u8>, u64)>,
    names: BTreeMap<PathBuf, usize>,
    folders: BTreeSet<PathBuf>,
    /// The file, the open of it, the lock's number, and whether it is exclusive.
    locks: Vec<(usize, u64, u32, bool)>,
    opens: u64,
    pub is_windows: bool,
    /// The file, the open of it, who has that, and whether it is for writing.
    holders: Vec<(usize, u64, Holder, bool)>,
    /// Files that have been deleted, and keep their names until they are closed.
    pending: BTreeSet<usize>,
    pub events: Vec<Event>,
    /// The threads that have closed a deleted file.
    pub freeing_threads: Vec<std::thread::ThreadId>,
    pub date: u32,
}

impl Contents {
    fn apply(&mut self, event: Event) {
        let now = u64::from(self.date) * 1_000_000_000 + self.events.len() as u64;
        match &event {
            Event::Write { file, offset, bytes } => {
                let (content, modified) = &mut self.files[*file];
                content.resize(content.len().max(offset + bytes.len()), 0);
                content[*offset..][..bytes.len()].copy_from_slice(bytes);
                *modified = now;
            }
            Event::Shorten { file, len } => self.files[*file].0.resize(*len, 0),
            Event::Name { file, from, to } => {
                self.names.retain(|name, named| Some(name) != from.as_ref() || named != file);
                self.names.extend(to.clone().map(|to| (to, *file)));
                self.folders.extend(to.iter().flat_map(|to| to.ancestors().skip(1)).map(Path::to_owned));
            }
            _ => {}
        }
        self.events.push(event);
    }

    fn status(&self, file: usize) -> Status {
        let (len, modified) = (self.files[file].0.len() as u64, self.files[file].1);
        let is_linked = self.names.values().any(|named| *named == file) && !self.pending.contains(&file);
        Status { len, disk_bytes: len, identity: file as u64 + 1, modified, is_linked, is_file: true }
    }

    fn file_at(&self, path: &Path) -> io::Result<usize> {
        self.names.get(path).copied().ok_or(ErrorKind::NotFound.into())
    }

    /// As every call by name does, since each opens the file.
    fn openable_at(&self, path: &Path) -> io::Result<usize> {
        let file = self.file_at(path)?;
        if self.pending.contains(&file) { Err(ErrorKind::PermissionDenied.into()) } else { Ok(file) }
    }

    fn is_held(&self, file: usize, by: Option<Holder>) -> bool {
        let mut holders = self.holders.iter().filter(|holder| holder.0 == file);
        self.is_windows && holders.any(|holder| by.is_none_or(|by| holder.2 == by))
    }

    fn refuse_if_held(&self, file: usize, by: Option<Holder>, kind: ErrorKind) -> io::Result<()> {
        if self.is_held(file, by) { Err(kind.into()) } else { Ok(()) }
    }

    fn finish_deleting(&mut self, file: usize) {
        if !self.is_held(file, None) && self.pending.remove(&file) {
            let name = self.names.iter().find(|(_, named)| **named == file).map(|(name, _)| name.clone());
            self.apply(Event::Name { file, from: name, to: None });
        }
    }

    /// The lengths of all files that have a name.
    pub fn named_bytes(&self) -> u64 {
        self.names.values().map(|file| self.files[*file].0.len() as u64).sum()
    }
}

type Hook = dyn Fn(Call) -> io::Result<()> + Send + Sync;

/// One process's view of a disk.
#[derive(Clone)]
pub(crate) struct Simulated {
    contents: Arc<Mutex<Contents>>,
    /// Runs before each call, and may fail it.
    hook: Arc<Hook>,
}

impl Simulated {
    pub fn new() -> Simulated {
        Simulated::with_rules(cfg!(windows) || std::env::var_os("SIMULATED_DISK").is_some_and(|name| name == "windows"))
    }

    pub fn with_rules(is_windows: bool) -> Simulated {
        Simulated::holding(Contents { date: 1_800_000_000, is_windows, ..Contents::default() })
    }

    /// What a store is opened on.
    pub fn mount(&self) -> Arc<dyn Vfs> {
        if self.contents().is_windows { Arc::new(Adapter(self.clone())) } else { Arc::new(self.clone()) }
    }

    /// Has another program open each file under `folder`. A scanner cannot open one that is open for writing.
    pub fn hold_all(&self, folder: &Path, by: Holder) -> Vec<Box<dyn File>> {
        let mut contents = self.contents();
        let is_written = |file: usize| contents.holders.iter().any(|holder| holder.0 == file && holder.3);
        let inside = contents.names.iter().filter(|(name, _)| name.starts_with(folder)).map(|(_, file)| *file);
        let files: Vec<_> = inside.filter(|file| by != Holder::Scanner || !is_written(*file)).collect();
        files.into_iter().map(|file| self.opened(&mut contents, file, by, false)).collect()
    }

    fn opened(&self, contents: &mut Contents, file: usize, by: Holder, writes: bool) -> Box<dyn File> {
        contents.opens += 1;
        contents.holders.push((file, contents.opens, by, writes));
        Box::new(Opened { disk: self.clone(), file, number: contents.opens })
    }

    fn holding(contents: Contents) -> Simulated {
        Simulated { contents: Arc::new(Mutex::new(contents)), hook: Arc::new(|_| Ok(())) }
    }

    /// The same disk, for another process.
    pub fn with_hook(&self, hook: impl Fn(Call) -> io::Result<()> + Send + Sync + 'static) -> Simulated {
        Simulated { contents: self.contents.clone(), hook: Arc::new(hook) }
    }

    /// Another disk with the same files.
    pub fn copy(&self) -> Simulated {
        let mut contents = Contents { locks: Vec::new(), holders: Vec::new(), ..self.contents().clone() };
        contents.pending.clone().into_iter().for_each(|file| contents.finish_deleting(file));
        Simulated::holding(contents)
    }

    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        lock(&self.contents)
    }

    pub fn write_back(&self) {
        self.contents().apply(Event::SyncAll);
    }

    fn before(&self, call: Call) -> io::Result<MutexGuard<'_, Contents>> {
        (self.hook)(call).map(|()| self.contents())
    }

    /// What the disk might hold had the power gone after `count` events. Each write that was not synced
    /// lands, vanishes or, if `garbles`, turns to garbage. Each such change of a name happens or does not.
    pub fn after_power_cut(&self, count: usize, garbles: bool, random: &mut Rng) -> Simulated {
        let contents = self.contents();
        let (events, mut all_synced) = (&contents.events[..count], 0);
        let (mut files_synced, mut folders_synced) = (HashMap::new(), HashMap::new());
        for (time, event) in events.iter().enumerate() {
            match event {
                Event::Sync { file } => _ = files_synced.insert(*file, time),
                Event::SyncFolder(folder) => _ = folders_synced.insert(&**folder, time),
                Event::SyncAll => all_synced = time,
                _ => {}
            }
        }
        let files = vec![Default::default(); contents.files.len()];
        let mut after = Contents { files, date: contents.date, is_windows: contents.is_windows, ..Contents::default() };
        for (time, event) in events.iter().enumerate() {
            let synced = match event {
                Event::Write { file, .. } | Event::Shorten { file, .. } => files_synced.get(file),
                Event::Name { from, to, .. } => {
                    to.as_ref().or(from.as_ref()).and_then(|name| folders_synced.get(name.parent()?))
                }
                _ => None,
            };
            let is_safe = time < synced.map_or(all_synced, |synced| all_synced.max(*synced));
            match (if is_safe { 0 } else { random.u8(..2 + u8::from(garbles)) }, event.clone()) {
                (1, _) => {}
                (2, Event::Write { file, offset, mut bytes }) => {
                    random.fill(&mut bytes);
                    after.apply(Event::Write { file, offset, bytes });
                }
                (_, event) => after.apply(event),
            }
        }
        Simulated::holding(after)
    }
}

impl Vfs for Simulated {
    fn open(&self, path: &Path, how: Open) -> io::Result<Box<dyn File>> {
        let mut contents = self.before(Call::Look)?;
        let has_folder = path.parent().is_some_and(|folder| contents.folders.contains(folder));
        let file = match contents.openable_at(path) {
            Ok(_) if how == Open::CreateNew => return Err(ErrorKind::AlreadyExists.into()),
            Err(error)
                if error.kind() == ErrorKind::NotFound
                    && has_folder
                    && matches!(how, Open::Create | Open::CreateNew) =>
            {
                let file = contents.files.len();
                contents.files.push(Default::default());
                contents.apply(Event::Name { file, from: None, to: Some(path.to_owned()) });
                file
            }
            found => found?,
        };
        let writes = !matches!(how, Open::Read | Open::Foreign);
        if writes {
            contents.refuse_if_held(file, Some(Holder::Scanner), ErrorKind::ResourceBusy)?;
        }
        Ok(self.opened(&mut contents, file, Holder::Store, writes))
    }

    fn status(&self, path: &Path) -> io::Result<Status> {
        let contents = self.before(Call::Look)?;
        let status = contents.status(contents.openable_at(path)?);
        Ok(if contents.is_windows { Status { identity: 0, ..status } } else { status })
    }

    fn identity(&self, path: &Path) -> io::Result<u64> {
        let contents = self.before(Call::Look)?;
        Ok(contents.status(contents.file_at(path)?).identity)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Status)>> {
        let contents = self.before(Call::Look)?;
        let inside = contents.names.iter().filter(|(name, _)| name.parent() == Some(folder));
        Ok(inside.map(|(name, file)| (name.file_name().unwrap().to_owned(), contents.status(*file))).collect())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let mut contents = self.before(Call::Remove)?;
        if !contents.names.keys().any(|name| name.starts_with(path)) && contents.folders.remove(path) {
            return Ok(());
        }
        let file = contents.openable_at(path)?;
        contents.refuse_if_held(file, Some(Holder::Scanner), ErrorKind::ResourceBusy)?;
        contents.refuse_if_held(file, Some(Holder::Mapper), ErrorKind::PermissionDenied)?;
        contents.pending.insert(file);
        contents.finish_deleting(file);
        Ok(())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let is_removal = to.file_name().and_then(|name| name.to_str()).is_some_and(super::is_leftover);
        let mut contents = self.before(if is_removal { Call::Remove } else { Call::Rename })?;
        let file = contents.openable_at(from)?;
        contents.refuse_if_held(file, Some(Holder::Scanner), ErrorKind::ResourceBusy)?;
        if let Ok(replaced) = contents.file_at(to) {
            contents.refuse_if_held(replaced, None, ErrorKind::PermissionDenied)?;
        }
        contents.apply(Event::Name { file, from: Some(from.to_owned()), to: Some(to.to_owned()) });
        Ok(())
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        self.before(Call::Sync).map(|mut contents| contents.apply(Event::SyncFolder(folder.to_owned())))
    }

    fn make_folder(&self, folder: &Path) -> io::Result<()> {
        self.before(Call::Write).map(|mut contents| contents.folders.extend(folder.ancestors().map(Path::to_owned)))
    }

    fn check_folder(&self, folder: &Path, _: bool) -> Result<bool, Off> {
        let contents = self.before(Call::Look).map_err(|error| Off::Unusable(folder.to_owned(), error.kind()))?;
        Ok(contents.folders.contains(folder))
    }

    fn capacity(&self, _: &Path) -> Option<Capacity> {
        None
    }

    fn date(&self) -> u32 {
        self.contents().date
    }
}

struct Opened {
    disk: Simulated,
    file: usize,
    number: u64,
}

impl File for Opened {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.read_vec(offset, buffer.len())?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }

    fn read_vec(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let contents = self.disk.before(Call::Read)?;
        let rest = contents.files[self.file].0.get(offset as usize..).unwrap_or_default();
        Ok(rest[..len.min(rest.len())].to_vec())
    }

    fn write(&self, offset: u64, parts: &[&[u8]]) -> io::Result<()> {
        let (mut contents, bytes) = (self.disk.before(Call::Write)?, parts.concat());
        if !bytes.is_empty() {
            contents.apply(Event::Write { file: self.file, offset: offset as usize, bytes });
        }
        Ok(())
    }

    fn shorten(&self, len: u64) -> io::Result<()> {
        let mut contents = self.disk.before(Call::Write)?;
        contents.refuse_if_held(self.file, Some(Holder::Mapper), ErrorKind::ResourceBusy)?;
        contents.apply(Event::Shorten { file: self.file, len: len as usize });
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        self.disk.before(Call::Sync).map(|mut contents| contents.apply(Event::Sync { file: self.file }))
    }

    fn status(&self) -> io::Result<Status> {
        Ok(self.disk.before(Call::Look)?.status(self.file))
    }

    fn try_lock(&self, lock: Lock) -> io::Result<bool> {
        let mut contents = self.disk.before(Call::Lock)?;
        let (wanted, is_exclusive) = match lock {
            Lock::Exclusive(number) => (number, true),
            Lock::Shared(number) => (number, false),
            Lock::Format1 => (u32::MAX, true),
        };
        // On Windows an exclusive lock may not overlap even the same open's.
        let minds_own = contents.is_windows && is_exclusive;
        let is_free = !contents.locks.iter().any(|&(file, open, number, exclusive)| {
            (file, number) == (self.file, wanted) && (open != self.number || minds_own) && (exclusive || is_exclusive)
        });
        contents.locks.extend(is_free.then_some((self.file, self.number, wanted, is_exclusive)));
        Ok(is_free)
    }

    fn is_locked_by_another(&self, asked: u32) -> io::Result<bool> {
        let contents = self.disk.before(Call::Lock)?;
        assert!(!contents.is_windows, "Windows has no such call");
        Ok(contents
            .locks
            .iter()
            .any(|&(file, open, number, _)| (file, number) == (self.file, asked) && open != self.number))
    }

    fn unlock(&self, unlocked: u32) {
        let _ = (self.disk.hook)(Call::Lock);
        let mut contents = self.disk.contents();
        // On Windows each lock needs an unlock of its own.
        let mut left = if contents.is_windows { 1 } else { usize::MAX };
        contents.locks.retain(|&(_, open, number, _)| {
            let goes = left > 0 && (open, number) == (self.number, unlocked);
            left -= usize::from(goes);
            !goes
        });
    }

    fn map(&self, _: u64) -> Option<Map> {
        None
    }

    fn is_open_to_all(&self) -> io::Result<bool> {
        Ok(false)
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        let mut contents = self.disk.contents();
        contents.locks.retain(|&(_, open, ..)| open != self.number);
        contents.holders.retain(|&(_, open, ..)| open != self.number);
        let status = contents.status(self.file);
        contents.freeing_threads.extend((!status.is_linked && status.len > 0).then(|| std::thread::current().id()));
        contents.finish_deleting(self.file);
    }
}
