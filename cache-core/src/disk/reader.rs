//! Finding an entry, with no lock.
//!
//! The way to a first hit is inlined throughout: each further piece of code costs a new process a page fault.

use super::ahead::Ahead;
use super::folder::Folder;
use super::format_1;
use super::index::{Chain, Index, Matches, Recalled, TableCopy};
use super::inventory::Inventory;
use super::segments::{Segments, Unpacked};
use crate::errors::Failure;
use crate::format::record::{Encoding, Fault, Trailer};
use crate::format::slot::Slot;
use crate::format::tag::{Tag, TaggedKey};
use crate::{Hit, Miss, host};
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// A lookup that keeps finding its entry on the move gives up after this many tries.
const TRIES: usize = 8;

/// How the caller wants a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Borrow,
    Copy,
}

pub(crate) struct Found {
    pub value: Hit,
    pub compile_micros: u32,
    pub was_compressed: bool,
}

impl Found {
    fn owned(value: Vec<u8>, Trailer { compile_micros, encoding, .. }: Trailer) -> Found {
        Found { value: Hit::owned(value), compile_micros, was_compressed: encoding != Encoding::Plain }
    }
}

/// One set of open files. Its locks keep out every other `Disk`, in this process too.
pub(crate) struct Disk {
    pub folder: Arc<Folder>,
    pub index: Index,
    pub segments: Segments,
    pub ahead: Ahead,
}

impl Disk {
    #[inline(always)]
    pub fn new(folder: &Arc<Folder>, max_open_segments: usize) -> Disk {
        let (index, segments) = (Index::new(folder.clone()), Segments::new(folder.clone(), max_open_segments));
        Disk { folder: folder.clone(), index, segments, ahead: Ahead::default() }
    }

    /// Whether anything has been stored in the folder, in either format.
    pub fn exists(&self) -> Result<bool, Failure> {
        self.index.chains.current().map(|chain| chain.has_own_folder || chain.has_format_1)
    }

    pub fn inventory(&self) -> Result<Inventory, Failure> {
        Ok(Inventory::take(&self.folder, self.index.chains.current()?.has_format_1)?)
    }

    /// As the inventory has it, with no listing.
    pub fn cap(&self) -> Result<Option<u64>, Failure> {
        Ok(Inventory::cap(&self.folder, self.index.chains.current()?.has_format_1)?.0)
    }

    /// The slots that carry `tag`, the one that counts first.
    #[inline(always)]
    pub fn candidates(&self, chain: &Chain, tag: Tag, is_thorough: bool) -> io::Result<Matches> {
        if !chain.has_format_1 {
            return chain.find(tag, is_thorough);
        }
        let mut found = format_1::find(&self.folder, tag)?;
        found.extend(chain.find(tag, is_thorough)?);
        Ok(found)
    }

    #[inline]
    pub fn get(&self, key: TaggedKey<'_>, access: Access) -> Result<Found, Miss> {
        let (mut before, mut miss, mut now) = (Matches::new(), Miss::Absent, host::nanos());
        let mut chain = self.index.chains.at(now).map_err(|_| Miss::Off)?;
        let copy = match chain.recall(key.tag, now) {
            Some(Recalled::Absent) => return Err(Miss::Absent),
            Some(Recalled::Copy(copy)) => Some(copy),
            None => None,
        };
        if let Some(found) = copy.and_then(|copy| self.get_from_copy(&copy, key, access, now)) {
            return Ok(found);
        }
        for attempt in 0..TRIES {
            let candidates =
                self.candidates(&chain, key.tag, attempt > 0).map_err(|error| Fault::from(error).miss())?;
            miss = Miss::Absent;
            for candidate in &candidates {
                match candidate.as_ref().ok_or(Fault::Damaged).and_then(|slot| self.read(slot, key.key, access, now)) {
                    Ok(Some(found)) => {
                        if candidate.is_some_and(|slot| self.index.chains.note_hit(&chain, slot.label, now)) {
                            self.ahead.is_wanted.store(true, Relaxed);
                        }
                        return Ok(found);
                    }
                    Ok(None) | Err(Fault::Missing) => continue,
                    Err(fault) => miss = fault.miss(),
                }
                // What lies behind a damaged entry may be an older value.
                break;
            }
            // What looks like a loss may be a slot in mid-write, or a record or a table that has just moved.
            now = host::nanos();
            if chain.is_valid_at(now) && candidates == before {
                self.index.chains.note_miss(&chain, key.tag, now);
                break;
            }
            let renewed = self.index.chains.at(now).map_err(|_| Miss::Off)?;
            if Arc::ptr_eq(&chain, &renewed) && candidates == before {
                break;
            }
            (chain, before) = (renewed, candidates);
        }
        Err(miss)
    }

    /// `None` if the record is intact, and another key's.
    #[inline(always)]
    fn read(&self, slot: &Slot, key: &[u8], access: Access, now: u64) -> Result<Option<Found>, Fault> {
        if let Some((value, compile_micros)) =
            (access == Access::Borrow).then(|| self.segments.borrow(slot, key)).flatten()
        {
            return Ok(Some(Found { value, compile_micros, was_compressed: false }));
        }
        let record = self.segments.record_in_order(slot, now)?;
        if record.key() != key {
            return Ok(None);
        }
        let trailer = record.trailer;
        Ok(Some(Found::owned(self.segments.decode(record, slot)?, trailer)))
    }

    #[inline]
    fn get_from_copy(&self, copy: &Arc<TableCopy>, key: TaggedKey<'_>, access: Access, now: u64) -> Option<Found> {
        let slot = copy.find(key.tag)?;
        if key.tag.is_mark() {
            // A mark has no value that could be wrong, so the 59 bits that its tag has of the key will do.
            return Some(Found { value: Hit::owned(Vec::new()), compile_micros: 0, was_compressed: false });
        }
        match (access == Access::Copy).then(|| self.ahead.take(copy, slot.place, now)).flatten() {
            Some(entry) if entry.key == key.key => Some(Found::owned(entry.value, entry.trailer)),
            _ => self.read(&slot, key.key, access, now).ok()?,
        }
    }

    /// For the handle's thread.
    pub fn read_ahead(&self, must_stop: &dyn Fn() -> bool) {
        self.index.chains.copy_part(must_stop);
        self.ahead.read(&self.segments, must_stop);
        self.ahead.is_wanted.store(false, Relaxed);
    }

    /// Gives up what speeds a burst of calls and makes others wait. No put may be under way.
    pub fn rest(&self, keeps_used_copy: bool) {
        self.index.chains.rest(keeps_used_copy);
        self.ahead.release_stale();
    }

    pub fn unpack(&self, slot: &Slot) -> Result<Unpacked, Fault> {
        self.segments.unpack_record(self.segments.record(slot)?, slot)
    }

    /// Applies `read` to a slot from a scan, following the entry if it has moved since.
    pub fn follow<T>(&self, mut slot: Slot, read: impl Fn(&Slot) -> Result<T, Fault>) -> Result<T, Fault> {
        for _ in 0..TRIES {
            match read(&slot) {
                Err(Fault::Missing) => {}
                other => return other,
            }
            let chain = self.index.chains.current().map_err(|_| Fault::Missing)?;
            let mut now = self.candidates(&chain, slot.tag, true)?.into_iter().flatten();
            slot = now.find(|other| other.place != slot.place).ok_or(Fault::Missing)?;
        }
        Err(Fault::Missing)
    }

    /// Whether a slot may be `key`'s. One whose record is lost counts as that of any key with its tag.
    pub fn is_slot_of(&self, key: &[u8], slot: &Slot) -> bool {
        self.segments.suffix(slot).map_or(true, |record| record.key() == key)
    }
}
