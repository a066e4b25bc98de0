//! The index: eight tables, each a file of its own that is replaced whole when it must grow.
//!
//! A shard that is about to be replaced is first made one byte longer. A reader checks the
//! length before each use of its map anyway, so that one check also finds a retired shard.

use super::{Disk, READS_BEFORE_MAPPING, names};
use crate::format::slot::{SHARDS, Slot, Tag};
use crate::format::table::{BUCKET_BYTES, Matches, Occupied, Table};
use crate::os::{self, File, Folder, Map};
use rustc_hash::FxHashSet;
use std::io;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, RwLock};

/// Longer shards are read, which keeps the index within 64 MiB of address space.
const MAX_MAPPED_BYTES: u64 = 8 << 20;

pub(super) struct Shard {
    pub file: File,
    pub len: u64,
    map: OnceLock<Option<Map>>,
    number: usize,
}

impl Shard {
    pub fn table(&self) -> Table<'_> {
        let buckets = u32::try_from(self.len / BUCKET_BYTES).unwrap_or(0);
        Table { file: &self.file, map: self.map.get().and_then(Option::as_ref), start: 0, buckets, shard: self.number }
    }

    #[cold]
    fn map(&self, folder: &Folder) {
        let is_mappable = folder.is_safe_to_map() && (1..=MAX_MAPPED_BYTES).contains(&self.len);
        self.map.get_or_init(|| is_mappable.then(|| Map::new(&self.file, self.len))?);
    }

    /// False if it is retired, or was cut or overwritten by an outsider.
    pub fn is_whole(&self) -> bool {
        self.len > 0 && self.len.is_multiple_of(BUCKET_BYTES)
    }
}

#[derive(Default)]
pub(crate) struct Index {
    /// Uses of a shard that had no map yet.
    reads: AtomicU32,
    shards: [RwLock<Option<Arc<Shard>>>; SHARDS],
}

impl Index {
    #[cold]
    fn reopen(&self, folder: &Folder, number: usize) -> io::Result<Option<Arc<Shard>>> {
        let name = names::SHARDS[number];
        // One descriptor serves for reading and writing, where writing is allowed.
        let file = os::if_found(folder.open_to_write(name)).or_else(|_| os::if_found(folder.open_to_read(name)))?;
        let shard = match file {
            Some(file) => Some(Arc::new(Shard { len: file.len()?, file, map: OnceLock::new(), number })),
            None => None,
        };
        self.keep(number, shard.clone().filter(|shard| shard.is_whole()));
        Ok(shard)
    }

    fn keep(&self, number: usize, shard: Option<Arc<Shard>>) {
        let replaced = std::mem::replace(&mut *os::write(&self.shards[number]), shard);
        // Unmapped and closed only now, so that no reader waits for it.
        drop(replaced);
    }

    fn kept(&self, number: usize) -> Option<Arc<Shard>> {
        os::read(&self.shards[number]).clone()
    }

    /// The shard, if it exists. Its map is safe to read, since its length has just been checked.
    #[inline]
    pub(super) fn current(&self, folder: &Folder, number: usize) -> io::Result<Option<Arc<Shard>>> {
        self.checked(folder, number, self.kept(number))
    }

    #[inline(always)]
    fn checked(&self, folder: &Folder, number: usize, kept: Option<Arc<Shard>>) -> io::Result<Option<Arc<Shard>>> {
        let shard = match kept {
            Some(shard) if shard.file.len()? == shard.len => Some(shard),
            _ => self.reopen(folder, number)?,
        };
        if let Some(shard) = &shard
            && shard.map.get().is_none()
            && self.reads.fetch_add(1, Relaxed) >= READS_BEFORE_MAPPING
        {
            shard.map(folder);
        }
        Ok(shard)
    }

    #[inline]
    pub(super) fn matches(&self, folder: &Folder, tag: Tag) -> io::Result<Matches> {
        let kept = self.kept(tag.shard()).inspect(|shard| shard.table().prefetch(tag));
        self.checked(folder, tag.shard(), kept)?.map_or(Ok(Matches::new()), |shard| shard.table().matches(tag))
    }

    pub(super) fn sync(&self, folder: &Folder) -> io::Result<()> {
        (0..SHARDS).try_for_each(|number| self.current(folder, number)?.map_or(Ok(()), |shard| shard.file.sync()))
    }

    pub fn release_deleted(&self) {
        for number in 0..SHARDS {
            if self.kept(number).is_some_and(|shard| !shard.file.is_linked()) {
                self.keep(number, None);
            }
        }
    }
}

impl Disk {
    /// Visits one shard's slots, damaged ones too. A slot that changes meanwhile may be missed.
    pub fn scan_shard(
        &self,
        number: usize,
        visit: impl FnMut(Occupied) -> ControlFlow<()>,
    ) -> io::Result<ControlFlow<()>> {
        let shard = self.index.current(&self.folder, number)?;
        shard.map_or(Ok(ControlFlow::Continue(())), |shard| shard.table().scan(visit))
    }

    /// Visits one shard's intact slots, some tens of thousands at a time.
    pub fn scan_in_batches<E: From<io::Error>>(
        &self,
        number: usize,
        mut visit: impl FnMut(Vec<Slot>) -> Result<ControlFlow<()>, E>,
    ) -> Result<ControlFlow<()>, E> {
        let (mut batch, mut result) = (Vec::new(), Ok(ControlFlow::Continue(())));
        let flow = self.scan_shard(number, |found| {
            batch.extend(found.slot);
            if batch.len() == 1 << 16 {
                result = visit(std::mem::take(&mut batch));
            }
            *result.as_ref().unwrap_or(&ControlFlow::Break(()))
        })?;
        if flow.is_break() { result } else { visit(batch) }
    }

    /// How many of a shard's slots fail their check, and not just because they are being written.
    pub fn damaged_slots(&self, number: usize) -> io::Result<usize> {
        let scan = || -> io::Result<FxHashSet<u64>> {
            let mut offsets = FxHashSet::default();
            let _ = self.scan_shard(number, |found| {
                offsets.extend(found.slot.is_none().then_some(found.offset));
                ControlFlow::Continue(())
            })?;
            Ok(offsets)
        };
        let first = scan()?;
        Ok(if first.is_empty() { 0 } else { first.intersection(&scan()?).count() })
    }

    /// One shard's intact slots.
    pub fn shard_slots(&self, number: usize) -> io::Result<Vec<Slot>> {
        self.index.current(&self.folder, number)?.map_or(Ok(Vec::new()), |shard| shard.table().slots())
    }

    /// Visits every intact slot.
    pub fn scan(&self, visit: impl FnMut(Slot)) -> io::Result<()> {
        self.scan_shards(0..SHARDS, visit)
    }

    pub fn scan_shards(&self, numbers: impl Iterator<Item = usize>, mut visit: impl FnMut(Slot)) -> io::Result<()> {
        for number in numbers {
            let _ = self.scan_shard(number, |found| {
                found.slot.map(&mut visit);
                ControlFlow::Continue(())
            })?;
        }
        Ok(())
    }

    /// The bytes that the shards take.
    pub fn index_bytes(files: &[os::Listed]) -> u64 {
        files.iter().filter(|file| names::SHARDS.contains(&&*file.name)).map(|file| file.len).sum()
    }
}
