//! One opened store folder: its files, and the rules for reading and changing them.
//!
//! Nothing here knows of threads, counters or eviction. `docs/format.md` has the layout, and the
//! argument for why a crash at any point is safe.

mod budget;
mod dictionaries;
pub(crate) mod ghosts;
mod index;
mod ledger;
mod lookup;
mod names;
mod put;
mod segments;
pub(crate) mod uses;
mod writer;

pub(crate) use budget::Budget;
pub(crate) use ledger::Ledger;
pub(crate) use lookup::{Access, Found, Unpacked};
pub(crate) use names::{SegmentId, Tier};
pub(crate) use put::{Item, Put};
pub(crate) use writer::{Padding, Writer};

use crate::format::codec::Decoders;
use crate::format::labels::{self, Labels};
use crate::os::{self, Folder, Listed, Lock, LockFile};
use crate::outcome::Trouble;
use crate::{Off, Settings};
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

/// Mapping a file costs as much as many reads, so a host that wants only a few entries maps nothing.
const READS_BEFORE_MAPPING: u32 = 4;

const CACHE_TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n\
                         # shadercache can rebuild this folder, so backups may skip it.\n";

pub(crate) struct Disk {
    settings: Arc<Settings>,
    folder: Folder,
    pub index: index::Index,
    pub segments: segments::Segments,
    pub dictionaries: dictionaries::Dictionaries,
    decoders: Decoders,
    writer: Mutex<writer::Memory>,
}

impl Disk {
    /// `None` if nothing has been stored in the folder yet.
    pub fn open(settings: &Arc<Settings>) -> Result<Option<Disk>, Off> {
        let dir = &settings.dir.value;
        match os::if_found(Folder::is_trusted_at(dir)).map_err(unusable(dir))? {
            Some(true) => {}
            Some(false) => return Err(Off::Untrusted(dir.clone())),
            None => return Ok(None),
        }
        let path = dir.join(names::FORMAT);
        let Some(folder) = os::if_found(Folder::open_directly(&path)).map_err(unusable(&path))? else {
            return Ok(None);
        };
        let folder = trusted(folder, &path)?;
        Ok(Some(Disk {
            settings: settings.clone(),
            folder,
            index: Default::default(),
            segments: Default::default(),
            dictionaries: Default::default(),
            decoders: Decoders::default(),
            writer: Mutex::default(),
        }))
    }

    pub fn create(settings: &Arc<Settings>) -> Result<Disk, Off> {
        let dir = &settings.dir.value;
        let top = trusted(Folder::create(dir).map_err(unusable(dir))?, dir)?;
        // The tag tells backups to skip the whole folder, which must not happen to a user's files.
        let has_other_files = top.list(|name| !names::belongs_on_top(name)).map_or(true, |others| !others.is_empty());
        top.make_subfolder(names::FORMAT).map_err(unusable(dir))?;
        let disk = Disk::open(settings)?.ok_or_else(|| unusable(dir)(io::ErrorKind::NotFound.into()))?;
        if let Ok(tag) = if has_other_files { &disk.folder } else { &top }.create_new(names::CACHE_TAG) {
            let _ = tag.write_at(0, [CACHE_TAG.as_bytes()]);
        }
        Ok(disk)
    }

    /// Whether the path that was opened still leads to this folder.
    pub fn is_in_place(&self) -> bool {
        self.folder.is_at(&self.settings.dir.value.join(names::FORMAT))
    }

    /// Closes files that others have deleted, so that their space comes back.
    pub fn release_deleted(&self) {
        self.index.release_deleted();
        self.segments.release_deleted();
        if let Some(mut memory) = os::try_lock(&self.writer) {
            memory.release_deleted();
        }
    }

    /// Closes every segment, for a handle that has gone idle.
    pub fn release_segments(&self) {
        self.segments.release_all();
        os::lock(&self.writer).release_tail();
    }

    /// The store's own files.
    pub fn files(&self) -> io::Result<Vec<Listed>> {
        self.folder.list(names::is_ours)
    }

    /// What `du` gives for the store.
    pub fn footprint(&self) -> io::Result<u64> {
        let top = Folder::open(&self.settings.dir.value)?.list(|name| name == "." || name == names::CACHE_TAG)?;
        Ok(top.iter().chain(&self.files()?).map(|file| file.disk_bytes).sum())
    }

    /// Subfolders of `dir` that belong to other format versions.
    pub fn other_formats(dir: &Path) -> io::Result<Vec<String>> {
        let Some(top) = os::if_found(Folder::open(dir))? else { return Ok(Vec::new()) };
        let others = top.list(|name| names::is_format(name) && name != names::FORMAT)?;
        let mut names: Vec<_> = others.into_iter().map(|other| other.name).collect();
        names.sort();
        Ok(names)
    }

    pub fn labels(&self) -> io::Result<Labels> {
        Ok(Labels::parse(&self.folder.read(names::LABELS, labels::MAX_FILE_BYTES)?))
    }

    /// The right to move and delete segments, which one process has at a time.
    pub fn try_lock_upkeep(&self) -> Result<Option<Lock>, Trouble> {
        Ok(self.open_lock_file(names::UPKEEP_LOCK)?.try_lock()?)
    }

    fn open_lock_file(&self, name: &str) -> Result<Arc<LockFile>, Trouble> {
        Ok(LockFile::new(os::if_found(self.folder.open_or_create(name))?.ok_or(Trouble::Gone)?))
    }

    /// Makes what has been written to these segments last through a power cut.
    pub fn sync_segments(&self, segments: impl IntoIterator<Item = SegmentId>) -> io::Result<()> {
        segments.into_iter().try_for_each(|segment| self.folder.open_to_read(&segment.name())?.sync())?;
        self.folder.sync()
    }

    /// Makes the index, as it is now, last through a power cut.
    pub fn sync_index(&self) -> io::Result<()> {
        self.index.sync(&self.folder)?;
        self.folder.sync()
    }

    pub fn has_segment(&self, segment: SegmentId) -> io::Result<bool> {
        Ok(self.folder.describe(&segment.name())?.is_some())
    }

    /// Whether deleting a segment would leave its space in another handle's hands.
    pub fn is_held(&self, segment: SegmentId) -> io::Result<bool> {
        self.release_segments();
        Ok(self.folder.open_to_read(&segment.name())?.is_held())
    }

    /// Deletes a segment that no slot points to. Returns the bytes that others still hold open.
    /// The caller holds the upkeep lock, and recounts afterwards.
    pub fn delete_segment(&self, segment: SegmentId) -> io::Result<u64> {
        let file = os::if_found(self.folder.open_to_read(&segment.name()))?;
        self.folder.remove(&segment.name())?;
        self.release_deleted();
        file.filter(os::File::is_held).map_or(Ok(0), |file| file.len())
    }
}

fn unusable(path: &Path) -> impl Fn(io::Error) -> Off {
    move |error| Off::Unusable(path.to_owned(), error.kind())
}

fn trusted(folder: Folder, path: &Path) -> Result<Folder, Off> {
    if folder.is_trusted() { Ok(folder) } else { Err(Off::Untrusted(path.to_owned())) }
}
