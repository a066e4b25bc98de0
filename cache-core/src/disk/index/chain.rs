//! Which tables make up the index just now.
//!
//! Asking the system for every lookup would double its cost, so an answer is good for one
//! [`LEASE`]. In return, nobody writes to a chain until a lease has passed since they first saw it.
//! By then nobody reads an older one. A table with a successor is one byte longer than its shards,
//! so that one `fstat` renews the lease.

use super::layout::{MAX_SHARDS, TableName};
use super::snapshot::{Recalled, Snapshot};
use super::table::Table;
use super::writers::LEASE;
use crate::disk::folder::{Folder, INDEX};
use crate::disk::lasting::Lasting;
use crate::errors::Failure;
use crate::format::slot::Label;
use crate::format::tag::Tag;
use crate::host;
use crate::vfs::{Open, if_found};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, RwLock};
use std::time::Duration;

/// Only its names show that the folder was renamed, or that an old release has begun to use it.
const NAME_CHECK_INTERVAL: u64 = 90_000_000;

const TIMED_HITS: u32 = 8;

#[derive(Default)]
pub(crate) struct Chain {
    /// Oldest first. New slots go in the last.
    pub(super) tables: Vec<Arc<Table>>,
    pub has_own_folder: bool,
    pub has_format_1: bool,
    /// Every table had the length that its place in the chain calls for.
    is_marked: bool,
    snapshot: Snapshot,
    /// Counts the first hits, among which a slow one shows a cold start.
    timed_hits: AtomicU32,
    writable_from: u64,
    valid_until: AtomicU64,
    next_name_check: AtomicU64,
}

impl Chain {
    pub fn table_count(&self) -> usize {
        self.tables.len()
    }

    #[inline]
    pub fn is_valid_at(&self, now: u64) -> bool {
        now < self.valid_until.load(Relaxed)
    }

    pub(super) fn is_writable_at(&self, now: u64) -> bool {
        self.is_marked && now >= self.writable_from
    }

    #[inline]
    pub fn recall(&self, tag: Tag, now: u64) -> Option<Recalled> {
        self.snapshot.recall(self.only_table()?, tag, now)
    }

    #[inline]
    pub(super) fn only_table(&self) -> Option<&Table> {
        self.tables.first().filter(|_| self.tables.len() == 1 && !self.has_format_1).map(|table| &**table)
    }

    /// Of the last table.
    pub fn shards(&self) -> u32 {
        self.tables.last().map_or(0, |table| table.name.shards)
    }

    pub fn total_shards(&self) -> u32 {
        self.tables.iter().map(|table| table.name.shards).sum()
    }

    /// Each table, with the length that it should have.
    fn lengths(&self) -> impl Iterator<Item = (&Table, u64)> {
        let has_successor = |index: usize| u64::from(index + 1 < self.tables.len());
        self.tables.iter().enumerate().map(move |(index, table)| (&**table, table.name.bytes() + has_successor(index)))
    }

    /// A launch reads all over the index. If the device has to be waited for, it is quicker to ask for all of it.
    #[cold]
    fn read_ahead_if_cold(&self, hit_began: u64) {
        const SLOW_NANOS: u64 = 60_000;
        const MAX_BYTES: u64 = 16 << 20;
        if host::nanos() - hit_began > SLOW_NANOS {
            self.timed_hits.store(TIMED_HITS, Relaxed);
            let small = self.tables.iter().filter(|table| table.name.bytes() <= MAX_BYTES);
            small.for_each(|table| table.file.read_ahead(table.name.bytes()));
        }
    }

    fn is_as_marked(&self) -> bool {
        self.lengths().all(|(table, len)| {
            // The store never removes the last table.
            let status = if len == table.name.bytes() { table.file.glance() } else { table.file.status() };
            status.is_ok_and(|status| status.is_linked && status.len.min(table.name.bytes() + 1) == len)
        })
    }

    fn is_like(&self, other: &Chain) -> bool {
        let facts = |chain: &Chain| (chain.has_own_folder, chain.has_format_1, chain.is_marked);
        facts(self) == facts(other) && self.tables.iter().map(Arc::as_ptr).eq(other.tables.iter().map(Arc::as_ptr))
    }
}

pub(crate) struct Chains {
    folder: Arc<Folder>,
    current: RwLock<Arc<Chain>>,
    /// How many there have been.
    count: AtomicU64,
}

impl Chains {
    pub fn new(folder: Arc<Folder>) -> Chains {
        Chains { folder, current: RwLock::default(), count: AtomicU64::new(0) }
    }

    /// Changes with the chain.
    pub fn count(&self) -> u64 {
        self.count.load(Relaxed)
    }

    /// The chain, for a call that began at `now`.
    #[inline(always)]
    pub fn at(&self, now: u64) -> Result<Arc<Chain>, Failure> {
        let chain = host::read(&self.current).clone();
        if chain.is_valid_at(now) { Ok(chain) } else { self.renew(chain, now) }
    }

    fn renew(&self, chain: Arc<Chain>, now: u64) -> Result<Arc<Chain>, Failure> {
        if chain.is_marked && chain.is_as_marked() && self.has_same_names(&chain, now) {
            chain.valid_until.store(now + LEASE, Relaxed);
            return Ok(chain);
        }
        self.list()
    }

    fn has_same_names(&self, chain: &Chain, now: u64) -> bool {
        if now < chain.next_name_check.load(Relaxed) {
            return true;
        }
        let identity = |path: &Path| self.folder.vfs.status(path).ok().map(|status| status.identity);
        let is_in_place = |table: &Table| identity(&self.path(table.name)) == Some(table.identity);
        let is_same = chain.only_table().is_some_and(is_in_place) && identity(&self.folder.format_1).is_none();
        if is_same {
            chain.next_name_check.store(now + NAME_CHECK_INTERVAL, Relaxed);
        }
        is_same
    }

    pub fn current(&self) -> Result<Arc<Chain>, Failure> {
        self.at(host::nanos())
    }

    /// Returns whether [`Chains::copy_part`] has work.
    #[inline]
    pub fn note_hit(&self, chain: &Chain, label: Label, now: u64) -> bool {
        // The very first is slow anyway, and may be the only one.
        if chain.timed_hits.load(Relaxed) < TIMED_HITS && chain.timed_hits.fetch_add(1, Relaxed) > 0 {
            chain.read_ahead_if_cold(now);
        }
        chain.only_table().is_some_and(|table| chain.snapshot.note_hit(table, label, now, &|| self.reopen(table)))
    }

    /// For the handle's thread.
    pub fn copy_part(&self, must_stop: &dyn Fn() -> bool) {
        let chain = host::read(&self.current).clone();
        chain.only_table().and_then(|table| chain.snapshot.copy_part(table, &|| self.reopen(table), must_stop));
    }

    #[inline]
    pub fn note_miss(&self, chain: &Chain, tag: Tag, now: u64) {
        if let Some(table) = chain.only_table() {
            chain.snapshot.note_miss(table, tag, now, &|| self.reopen(table));
        }
    }

    fn reopen(&self, table: &Table) -> io::Result<Lasting> {
        self.folder.open_lasting(&self.path(table.name), Open::Read)
    }

    /// Leaves the writers, and lets go of the copy.
    pub fn rest(&self, keeps_used_copy: bool) {
        let chain = host::read(&self.current).clone();
        chain.snapshot.release(keeps_used_copy);
        chain.tables.iter().for_each(|table| table.writers.leave(&*table.file));
    }

    fn path(&self, name: TableName) -> PathBuf {
        self.folder.path(INDEX).join(name.text())
    }

    /// The chain, from the folder itself.
    #[cold]
    pub fn list(&self) -> Result<Arc<Chain>, Failure> {
        let (start, known) = (host::nanos(), host::read(&self.current).clone());
        let (has_own_folder, has_format_1) = self.folder.check().map_err(Failure::Off)?;
        let mut chain = Chain { has_own_folder, has_format_1, ..Chain::default() };
        let index = self.folder.path(INDEX);
        let files = if has_own_folder { self.folder.list(&index)? } else { Vec::new() };
        for (text, status) in files.iter().filter(|(_, status)| status.is_file) {
            let Some(name) = TableName::parse(text) else { continue };
            let mut lasting = known.tables.iter().filter(|table| table.unwritable != Some(ErrorKind::ResourceBusy));
            match lasting.find(|table| (table.name, table.identity) == (name, status.identity)) {
                Some(table) => chain.tables.push(table.clone()),
                None => chain.tables.extend(if_found(self.open(name, &index.join(text)))?),
            }
        }
        chain.tables.sort_by_key(|table| table.name);
        chain.is_marked = !chain.tables.is_empty() && chain.is_as_marked();
        chain.writable_from = host::nanos() + LEASE;

        let is_known = chain.is_like(&known);
        self.count.fetch_add((!is_known).into(), Relaxed);
        let chain = if is_known { known } else { Arc::new(chain) };
        chain.valid_until.store(start + LEASE, Relaxed);
        chain.next_name_check.store(start + NAME_CHECK_INTERVAL, Relaxed);
        // The files are closed only afterwards, so that no reader waits for that.
        let _replaced = std::mem::replace(&mut *host::write(&self.current), chain.clone());
        Ok(chain)
    }

    fn open(&self, name: TableName, path: &Path) -> io::Result<Arc<Table>> {
        let (file, unwritable) = match self.folder.open_lasting(path, Open::Write) {
            Ok(file) => (file, None),
            Err(error) => (self.folder.open_lasting(path, Open::Read)?, Some(error.kind())),
        };
        let (identity, (stuck, writers)) = (file.glance()?.identity, Default::default());
        Ok(Arc::new(Table { name, identity, file, unwritable, stuck, writers }))
    }

    /// Applies `change`, and again if the chain has changed under it.
    #[inline]
    pub(super) fn change<T>(&self, mut change: impl FnMut(&Chain) -> Result<T, Failure>) -> Result<T, Failure> {
        const TRIES: usize = 16;
        for _ in 0..TRIES {
            let now = host::nanos();
            let chain = self.at(now)?;
            if let Some(kind) = chain.tables.iter().find_map(|table| table.unwritable) {
                return Err(kind.into());
            }
            if let Some(last) = chain.tables.last() {
                if !chain.is_marked {
                    self.mark(&chain)?;
                    continue;
                }
                if now < chain.writable_from {
                    std::thread::sleep(Duration::from_nanos(chain.writable_from - now));
                }
                last.writers.join(&*last.file)?;
            }
            let result = change(&chain)?;
            if Arc::ptr_eq(&chain, &self.current()?) {
                return Ok(result);
            }
        }
        Err(Failure::Busy)
    }

    /// Finishes what the maker of a table began, or mends what an outsider did. It never shortens a file.
    fn mark(&self, chain: &Chain) -> Result<(), Failure> {
        for (table, len) in chain.lengths() {
            let has = table.file.status()?.len;
            if has < len {
                table.file.write(len - 1, &[&[0]])?;
            } else if has > len && len == table.name.bytes() && self.list()?.is_like(chain) {
                // Its successor has been deleted.
                return self.extend(chain, table.name.shards);
            }
        }
        self.list().map(drop)
    }

    /// Starts an empty table after `chain`'s last. Nothing is copied or synced, and the file is a hole.
    pub(super) fn extend(&self, chain: &Chain, shards: u32) -> Result<(), Failure> {
        let generation = chain.tables.last().map_or(0, |last| last.name.generation) + 1;
        let name = TableName { generation, shards: shards.clamp(1, MAX_SHARDS) };
        if chain.tables.is_empty() {
            self.folder.create()?;
        }
        // Whoever saw another last table a moment ago must not start a sibling.
        if self.list()?.tables.last().is_none_or(|last| last.name.generation < generation) {
            match self.folder.vfs.open(&self.path(name), Open::CreateNew) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                file => file?.write(name.bytes() - 1, &[&[0]])?,
            }
        }
        self.list().map(drop)
    }

    /// Deletes all but the last of `tables`, once that is safe from a power cut.
    pub(super) fn delete_older(&self, tables: &[Arc<Table>]) -> Result<(), Failure> {
        let Some((last, older)) = tables.split_last() else { return Ok(()) };
        last.file.sync()?;
        self.folder.vfs.sync_folder(&self.folder.path(INDEX))?;
        older.iter().try_for_each(|table| self.folder.remove(&self.path(table.name)))?;
        self.list().map(drop)
    }

    /// Makes the index, as it is now, last through a power cut.
    pub fn sync(&self) -> Result<(), Failure> {
        self.current()?.tables.iter().try_for_each(|table| table.file.sync())?;
        Ok(if_found(self.folder.vfs.sync_folder(&self.folder.path(INDEX))).map(drop)?)
    }
}
