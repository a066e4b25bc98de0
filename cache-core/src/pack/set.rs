//! The packs that a handle falls back on.

use super::read::Pack;
use crate::disk::Found;
use crate::format::tag::{Tag, TaggedKey};
use crate::format::v1::{SHARDS, shard_of};
use crate::recent::Recent;
use crate::vfs::{Open, Vfs};
use crate::{Error, Miss, host};
use std::fmt::Arguments;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// Up to so many packs are simply asked in turn. It also bounds the descriptors.
const MAX_OPEN: usize = 4;

pub(crate) struct PackSet {
    vfs: Arc<dyn Vfs>,
    paths: Vec<PathBuf>,
    open: Recent<usize, Arc<Pack>>,
    /// With more packs: for each shard, a part of each tag with the number of its pack, sorted.
    directories: [OnceLock<Vec<(u32, u32)>>; SHARDS],
}

fn fingerprint(tag: Tag) -> u32 {
    (tag.0 >> 32) as u32
}

impl PackSet {
    /// Takes `paths` in order, and the files of a folder by name. What is no pack is passed over.
    pub fn open(vfs: &Arc<dyn Vfs>, paths: &[PathBuf], log: impl Fn(Arguments<'_>)) -> PackSet {
        let mut set = PackSet {
            vfs: vfs.clone(),
            paths: Vec::new(),
            open: Recent::new(MAX_OPEN),
            directories: Default::default(),
        };
        for path in paths.iter().flat_map(|path| files_at(&**vfs, path)) {
            match set.open_trusted(&path) {
                Ok(pack) => {
                    set.open.add(set.paths.len(), pack);
                    set.paths.push(path);
                }
                Err(Error::Io(error)) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => log(format_args!("pack {path:?} is not used: {error}")),
            }
        }
        set
    }

    fn open_trusted(&self, path: &Path) -> Result<Arc<Pack>, Error> {
        let file = self.vfs.open(path, Open::Foreign)?;
        if file.is_open_to_all()? {
            return Err(io::Error::other("every user can write to it").into());
        }
        Pack::new(file).map(Arc::new)
    }

    fn pack(&self, number: usize) -> Option<Arc<Pack>> {
        self.open.get_or_add(number, || self.open_trusted(&self.paths[number])).ok()
    }

    #[inline]
    pub fn get(&self, key: TaggedKey<'_>) -> Result<Found, Miss> {
        if self.paths.len() <= MAX_OPEN {
            return self.ask(0..self.paths.len(), key);
        }
        let (shard, wanted) = (shard_of(key.tag), fingerprint(key.tag));
        let directory = self.directories[shard].get_or_init(|| self.read_directory(shard));
        let candidates = &directory[directory.partition_point(|(found, _)| *found < wanted)..];
        self.ask(candidates.iter().take_while(|(found, _)| *found == wanted).map(|(_, number)| *number as usize), key)
    }

    fn ask(&self, numbers: impl Iterator<Item = usize>, key: TaggedKey<'_>) -> Result<Found, Miss> {
        let mut miss = Miss::Absent;
        for pack in numbers.filter_map(|number| self.pack(number)) {
            match pack.get(key) {
                Ok(found) => return Ok(found),
                Err(Miss::Damaged) => miss = Miss::Damaged,
                Err(_) => {}
            }
        }
        Err(miss)
    }

    fn read_directory(&self, shard: usize) -> Vec<(u32, u32)> {
        let mut directory = Vec::new();
        for number in 0..self.paths.len() {
            let (slots, _) = self.pack(number).and_then(|pack| pack.table(shard).slots().ok()).unwrap_or_default();
            let _ =
                slots.iter().try_for_each(|slot| host::push(&mut directory, (fingerprint(slot.tag), number as u32)));
        }
        directory.sort_unstable();
        directory
    }
}

fn files_at(vfs: &dyn Vfs, path: &Path) -> Vec<PathBuf> {
    match vfs.list(path) {
        Ok(entries) => {
            let mut files: Vec<_> = entries.into_iter().map(|(name, _)| path.join(name)).collect();
            files.sort();
            files
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        Err(_) => vec![path.to_owned()],
    }
}
