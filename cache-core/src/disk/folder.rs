//! A store's folder, and the names in it.

use super::lasting::Lasting;
use crate::Off;
use crate::format::slot::SegmentId;
use crate::vfs::{File, Open, Status, Vfs, if_found};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// This format's subfolder.
const FORMAT: &str = "v2";
pub(crate) const FORMAT_1: &str = "v1";
const CACHE_TAG: &str = "CACHEDIR.TAG";
const CACHE_TAG_TEXT: &str = "Signature: 8a477f597d28d172789f06886806bc55\n\
                              # shadercache can rebuild this folder, so backups may skip it.\n";

pub(crate) const INDEX: &str = "index";
pub(crate) const CAP: &str = "cap";
pub(crate) const STATE: &str = "state";
pub(crate) const LABELS: &str = "labels";
pub(crate) const LOG: &str = "log";
/// The log, while maintenance applies it.
pub(crate) const TAKEN_LOG: &str = "log-taken";
pub(crate) const SHARES: &str = "shares";
/// Lists the segments outside the main tier that a put should be slow to give up.
pub(crate) const FAVOURITES: &str = "favourites";
pub(crate) const MAINTENANCE_LOCK: &str = "maintenance";
/// A file that maintenance is about to rename into place.
pub(crate) const INCOMING: &str = "incoming";
pub(crate) const SMALL_FILES: [&str; 10] =
    [CACHE_TAG, CAP, STATE, LABELS, LOG, TAKEN_LOG, SHARES, FAVOURITES, MAINTENANCE_LOCK, INCOMING];

pub(crate) fn dictionary_name(number: u16) -> String {
    format!("dictionary-{number:04x}")
}

pub(crate) fn dictionary_of(name: &str) -> Option<u16> {
    u16::from_str_radix(name.strip_prefix("dictionary-")?, 16).ok().filter(|number| dictionary_name(*number) == name)
}

fn is_format(name: &str) -> bool {
    name.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok())
}

pub(crate) struct Folder {
    pub vfs: Arc<dyn Vfs>,
    /// The folder that the user named.
    pub top: PathBuf,
    pub own: PathBuf,
    pub format_1: PathBuf,
    /// The state's lock was last waited for in vain.
    pub is_state_stuck: AtomicBool,
    /// See [`Lasting`].
    closes_aside: bool,
}

impl Folder {
    pub fn new(vfs: Arc<dyn Vfs>, top: &Path, closes_aside: bool) -> Folder {
        Folder {
            vfs,
            top: top.to_owned(),
            own: top.join(FORMAT),
            format_1: top.join(FORMAT_1),
            is_state_stuck: AtomicBool::new(false),
            closes_aside,
        }
    }

    /// Whether this format's subfolder is there, and whether format 1's is.
    pub fn check(&self) -> Result<(bool, bool), Off> {
        if !self.vfs.check_folder(&self.top, true)? {
            return Ok((false, false));
        }
        Ok((self.vfs.check_folder(&self.own, false)?, self.vfs.check_folder(&self.format_1, false) == Ok(true)))
    }

    /// The caller has [checked](Folder::check) that it may.
    pub fn create(&self) -> io::Result<()> {
        self.vfs.make_folder(&self.own)?;
        self.vfs.make_folder(&self.path(INDEX))?;
        // The tag tells backups to skip the whole folder, which must not happen to a user's files.
        let is_all_ours = self.list(&self.top)?.iter().all(|(name, _)| is_format(name) || name == CACHE_TAG);
        let tag = if is_all_ours { &self.top } else { &self.own }.join(CACHE_TAG);
        let _ = self.vfs.open(&tag, Open::CreateNew).and_then(|tag| tag.write(0, &[CACHE_TAG_TEXT.as_bytes()]));
        Ok(())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.own.join(name)
    }

    /// The folder in which a segment and its dictionaries lie.
    pub fn home(&self, segment: SegmentId) -> &Path {
        if segment.is_unmigrated() { &self.format_1 } else { &self.own }
    }

    #[inline(always)]
    pub fn segment_path(&self, segment: SegmentId) -> PathBuf {
        self.home(segment).join(segment.name())
    }

    /// In doubt, it is there.
    pub fn has_segment(&self, segment: SegmentId) -> bool {
        !matches!(if_found(self.vfs.status(&self.segment_path(segment))), Ok(None))
    }

    pub fn open(&self, name: &str, how: Open) -> io::Result<Box<dyn File>> {
        self.vfs.open(&self.path(name), how)
    }

    pub(super) fn open_lasting(&self, path: &Path, how: Open) -> io::Result<Lasting> {
        Ok(Lasting::new(self.vfs.open(path, how)?, self.closes_aside))
    }

    /// Empty if the folder is missing.
    pub fn list(&self, folder: &Path) -> io::Result<Vec<(String, Status)>> {
        let listed = if_found(self.vfs.list(folder))?.unwrap_or_default().into_iter();
        Ok(listed.filter_map(|(name, status)| Some((name.into_string().ok()?, status))).collect())
    }

    /// A whole file of frames. One that is missing or unreadable is empty.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        const MAX_BYTES: u64 = 256 << 20;
        let read = |file: Box<dyn File>| file.read_vec(0, file.glance()?.len.min(MAX_BYTES) as usize);
        match self.vfs.open(path, Open::Read).and_then(read) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::InvalidData) => {
                Ok(Vec::new())
            }
            read => read,
        }
    }

    /// The caller keeps other writers of the file out.
    pub fn append(&self, name: &str, frames: &[u8]) -> io::Result<()> {
        let file = self.open(name, Open::Create)?;
        file.write(file.glance()?.len, &[frames])
    }

    /// Writes a file that appears whole or not at all. Only maintenance does this, since it syncs.
    pub fn replace(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let incoming = self.path(INCOMING);
        self.remove(&incoming)?;
        let file = self.open(INCOMING, Open::CreateNew)?;
        let written = file.write(0, &[bytes]).and_then(|()| file.sync());
        written.and_then(|()| self.vfs.rename(&incoming, &self.path(name))).inspect_err(|_| _ = self.remove(&incoming))
    }

    /// Removes a file, if it is there.
    pub fn remove(&self, path: &Path) -> io::Result<()> {
        if_found(self.vfs.remove(path)).map(drop)
    }

    /// The subfolders of other format versions, sorted.
    pub fn other_formats(&self) -> io::Result<Vec<String>> {
        let mut names: Vec<_> = self.list(&self.top)?.into_iter().map(|(name, _)| name).collect();
        names.retain(|name| is_format(name) && name != FORMAT);
        names.sort();
        Ok(names)
    }

    /// What `du` gives for the store.
    pub fn footprint(&self) -> io::Result<u64> {
        let mut bytes = 0;
        for path in [&self.top.join("."), &self.top.join(CACHE_TAG), &self.own, &self.format_1] {
            bytes += if_found(self.vfs.status(path))?.map_or(0, |status| status.disk_bytes);
        }
        for folder in [&self.own, &self.path(INDEX), &self.format_1] {
            bytes += self.list(folder).iter().flatten().map(|(_, status)| status.disk_bytes).sum::<u64>();
        }
        Ok(bytes)
    }
}
