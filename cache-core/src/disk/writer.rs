//! The writer lock, and the accounts that its holder keeps.

mod append;
mod labelling;
mod slots;

pub(crate) use append::Padding;

use super::index::Shard;
use super::{Disk, Ledger, SegmentId, Tier, ledger, names};
use crate::format::labels::Labels;
use crate::format::slot::SHARDS;
use crate::format::{frame, split_words};
use crate::os::{self, File, Listed, Lock, LockFile};
use crate::outcome::Trouble;
use crate::size::check_cap;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::{Arc, MutexGuard};
use std::time::{Duration, Instant};

/// What a process remembers from one turn as the writer to the next.
#[derive(Default)]
pub(super) struct Memory {
    /// The labels, and the version that they were read at.
    labels: Option<(u64, Labels)>,
    ledger_file: Option<Arc<LockFile>>,
    hot_tail: Option<(SegmentId, File)>,
    /// Bytes that may be written before free space is looked at again.
    free_space_credit: u64,
    cap_imposed: bool,
}

impl Memory {
    pub fn release_deleted(&mut self) {
        self.ledger_file.take_if(|lock| !lock.file.is_linked());
        self.hot_tail.take_if(|(_, file)| !file.is_linked());
    }

    pub fn release_tail(&mut self) {
        self.hot_tail = None;
    }
}

/// Holds the lock. Changes to `ledger` reach the disk only through [`Writer::save`].
pub(crate) struct Writer<'a> {
    // Released first, so that the next thread of this process finds it free.
    lock: Lock,
    memory: MutexGuard<'a, Memory>,
    pub(super) disk: &'a Disk,
    pub ledger: Ledger,
    /// The length of the hot tail's file.
    hot_tail_len: u64,
    /// Shards that have been checked during this turn.
    shards: [Option<Arc<Shard>>; SHARDS],
}

impl Disk {
    /// Waits for other processes for at most `patience`.
    pub fn lock(&self, patience: Duration) -> Result<Writer<'_>, Trouble> {
        let mut writer = poll(patience, || self.try_lock())?;
        if let Some(cap) = &self.settings.imposed_cap
            && !std::mem::replace(&mut writer.memory.cap_imposed, true)
        {
            writer.set_cap(cap.value)?;
        }
        Ok(writer)
    }

    fn try_lock(&self) -> Result<Option<Writer<'_>>, Trouble> {
        let mut memory = os::lock(&self.writer);
        let lock_file = match &memory.ledger_file {
            Some(file) => file,
            None => memory.ledger_file.insert(self.open_lock_file(names::LEDGER)?),
        };
        let Some(lock) = lock_file.try_lock()? else { return Ok(None) };
        let stored = Ledger::parse(&lock.file().read_at(0, ledger::FILE_BYTES)?);
        let is_new = stored.is_none();
        let ledger = match stored {
            Some(ledger) => ledger,
            None => Ledger::new(
                self.stored_limit()?.unwrap_or(self.settings.initial_cap.value),
                RandomState::new().hash_one(os::now_millis()),
            ),
        };
        let mut writer = Writer { lock, memory, disk: self, ledger, hot_tail_len: 0, shards: Default::default() };
        writer.open_hot_tail()?;
        // While the tail is there, so is the folder.
        if writer.memory.hot_tail.is_none() && !writer.lock.file().is_linked() {
            writer.memory.ledger_file = None;
            return Err(Trouble::Gone);
        }
        if is_new {
            writer.write_limit(false)?;
        }
        Ok(Some(writer))
    }

    pub fn lock_upkeep(&self, patience: Duration) -> Result<Lock, Trouble> {
        poll(patience, || self.try_lock_upkeep())
    }

    /// The ledger, read without the lock. `None` if it is missing or damaged.
    pub fn peek_ledger(&self) -> io::Result<Option<Ledger>> {
        // Each try fails only if a write tears both copies.
        for _ in 0..3 {
            if let Some(ledger) = Ledger::parse(&self.folder.read(names::LEDGER, ledger::FILE_BYTES as u64)?) {
                return Ok(Some(ledger));
            }
        }
        Ok(None)
    }

    /// The cap has a file of its own, which outlives a ledger torn by a power cut.
    pub fn stored_limit(&self) -> io::Result<Option<u64>> {
        let file = self.folder.read(names::LIMIT, 256)?;
        Ok(frame::intact(&file).find_map(split_words).and_then(|([cap], _)| check_cap(cap).ok()))
    }

    /// Applies `change` to each item under the lock, letting other writers in now and then.
    pub fn in_turns<T>(
        &self,
        patience: Duration,
        items: &[T],
        mut change: impl FnMut(&mut Writer<'_>, &T) -> Result<(), Trouble>,
    ) -> Result<(), Trouble> {
        for (turn, items) in items.chunks(1024).enumerate() {
            if turn > 0 {
                std::thread::sleep(POLL_INTERVAL);
            }
            let mut writer = self.lock(patience)?;
            items.iter().try_for_each(|item| change(&mut writer, item))?;
        }
        Ok(())
    }
}

const POLL_INTERVAL: Duration = Duration::from_micros(50);

/// `flock` has no timeout, short of a signal.
fn poll<T>(patience: Duration, mut attempt: impl FnMut() -> Result<Option<T>, Trouble>) -> Result<T, Trouble> {
    let mut first_failure = None;
    loop {
        if let Some(success) = attempt()? {
            return Ok(success);
        }
        let waited = first_failure.get_or_insert_with(Instant::now).elapsed();
        let pause = (waited / 64).max(POLL_INTERVAL);
        // A sleep lasts somewhat longer than was asked.
        if waited + 4 * pause >= patience {
            return Err(Trouble::Busy);
        }
        std::thread::sleep(pause);
    }
}

impl Writer<'_> {
    pub fn save(&mut self) -> Result<(), Trouble> {
        Ok(self.lock.file().write_at(0, [&self.ledger.to_file()])?)
    }

    /// Works out disk use from the files themselves, which undoes any drift, and saves.
    pub fn recount(&mut self) -> Result<Vec<Listed>, Trouble> {
        self.disk.folder.remove(names::INCOMING)?;
        let files = self.disk.files()?;
        (self.ledger.used_bytes, self.ledger.hot_bytes) = (0, 0);
        for file in &files {
            // Some file systems count a file's blocks only once they are written out.
            let bytes = file.disk_bytes.max(file.len);
            self.ledger.used_bytes += bytes;
            if SegmentId::from_name(&file.name).is_some_and(|id| id.tier() == Tier::Hot) {
                self.ledger.hot_bytes += bytes;
            }
        }
        self.save()?;
        Ok(files)
    }

    pub(super) fn check_room(&self, bytes: u64) -> Result<(), Trouble> {
        if self.ledger.has_room(bytes) { Ok(()) } else { Err(Trouble::NeedsRoom(bytes)) }
    }

    /// Counts bytes before they are written, so that a crash errs towards too many.
    pub(super) fn charge(&mut self, bytes: u64) -> Result<(), Trouble> {
        self.ledger.used_bytes += bytes;
        self.save()
    }

    pub fn set_cap(&mut self, cap: u64) -> Result<(), Trouble> {
        if cap == self.ledger.cap {
            return Ok(());
        }
        self.ledger.cap = cap;
        self.ledger.returns = 0;
        self.write_limit(true)?;
        Ok(self.lock.file().sync()?)
    }

    fn write_limit(&mut self, durable: bool) -> Result<(), Trouble> {
        self.prepare(&frame::twice(&self.ledger.cap.to_le_bytes()), durable)?;
        self.install(names::LIMIT)
    }

    /// Writes a file for [`Writer::install`]. One that many entries depend on must be `durable`.
    pub(super) fn prepare(&mut self, bytes: &[u8], durable: bool) -> Result<(), Trouble> {
        let folder = &self.disk.folder;
        folder.remove(names::INCOMING)?;
        let file = folder.create_new(names::INCOMING)?;
        // The kernel caches a file in pieces as large as the writes that made it, and a later
        // write of one slot costs in proportion to its piece.
        const PIECE: usize = 16 << 10;
        let mut pieces = bytes.chunks(PIECE).zip((0..).step_by(PIECE));
        let written = pieces.try_for_each(|(piece, offset)| file.write_at(offset, [piece]));
        let result = written.and_then(|()| if durable { file.sync() } else { Ok(()) });
        if result.is_err() {
            folder.remove(names::INCOMING)?;
        }
        Ok(result?)
    }

    pub(super) fn install(&mut self, name: &str) -> Result<(), Trouble> {
        self.disk.folder.rename(names::INCOMING, name)?;
        self.recount().map(drop)
    }
}
