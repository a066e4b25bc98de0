//! One file of the index: shards of 4 KiB, each with a lock of its own.

use super::layout::{BUCKET_BYTES, BUCKETS, FLAG_OFFSET, MAX_SHARDS, SHARD_BYTES, TableName, in_bucket, offset};
use super::writers::Writers;
use crate::disk::lasting::Lasting;
use crate::format::slot::{Slot, Usage};
use crate::format::tag::Tag;
use crate::format::word;
use crate::host;
use crate::vfs::Lock;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::io::{self, ErrorKind};
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// In place of a tag, which it cannot be since it has no space.
const RETIRED: u64 = u64::MAX << 8;

/// What a slot's bytes hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cell {
    Empty,
    /// Emptied without the lock, whose holder may yet write to it. Only a later holder uses it again.
    Retired,
    /// A tag alone, for a copy that has not been confirmed.
    Reserved,
    /// Or being written.
    Damaged,
    Full(Slot),
}

impl Cell {
    #[inline(always)]
    fn parse(bytes: &[u8]) -> Cell {
        match word(bytes) {
            0 => Cell::Empty,
            RETIRED => Cell::Retired,
            _ => match Slot::parse(bytes) {
                Some(slot) => Cell::Full(slot),
                None if bytes[Slot::TAG_BYTES..Slot::BYTES].iter().all(|byte| *byte == 0) => Cell::Reserved,
                None => Cell::Damaged,
            },
        }
    }
}

/// The slots that carry a tag. `None` stands for a damaged one.
pub(crate) type Matches = SmallVec<[Option<Slot>; 2]>;

pub(super) struct Table {
    pub name: TableName,
    pub file: Lasting,
    pub identity: u64,
    /// Why the file is open for reading only.
    pub unwritable: Option<ErrorKind>,
    /// A bit for the shards whose lock was last waited for in vain, so that none is waited for twice.
    pub stuck: AtomicU64,
    pub writers: Writers,
}

impl Table {
    #[inline]
    pub fn home(&self, tag: Tag) -> (u32, usize) {
        self.name.home(tag)
    }

    /// The shards that may hold tags which belong in shard `number` of `other`.
    pub fn overlapping(&self, other: &Table, number: u32) -> RangeInclusive<u32> {
        let scaled =
            |number: u32| (u64::from(number) * u64::from(self.name.shards) / u64::from(other.name.shards)) as u32;
        scaled(number)..=scaled(number + 1).min(self.name.shards - 1)
    }

    /// Adds the slots that carry `tag`. Unless `is_thorough`, one in the home bucket ends the search.
    #[inline(always)]
    pub fn find(&self, tag: Tag, is_thorough: bool, found: &mut Matches) -> io::Result<()> {
        let ((number, home), mut bucket, before) = (self.home(tag), [0; BUCKET_BYTES], found.len());
        let add = |cell: Cell, found: &mut Matches| match cell {
            Cell::Full(slot) => found.push(Some(slot)),
            Cell::Damaged => found.push(None),
            _ => {}
        };
        self.file.read(offset(number, home * BUCKET_BYTES), &mut bucket)?;
        for at in in_bucket(0) {
            if word(&bucket[at..]) == tag.0 {
                add(Cell::parse(&bucket[at..]), found);
            }
        }
        if bucket[FLAG_OFFSET] != 0 && (is_thorough || found.len() == before) {
            found.truncate(before);
            let shard = self.read(number)?;
            shard.positions_of(tag).into_iter().for_each(|at| add(shard.cell(at), found));
        }
        Ok(())
    }

    /// For the holder of the shard's lock: a position for `tag`, if that certainly has none and its home bucket has room.
    #[inline]
    pub fn vacancy_at_home(&self, tag: Tag) -> io::Result<Option<usize>> {
        let ((number, home), mut bucket) = (self.home(tag), [0; BUCKET_BYTES]);
        let is_whole = self.file.read(offset(number, home * BUCKET_BYTES), &mut bucket)? == BUCKET_BYTES;
        let with = |tag: u64| in_bucket(0).filter(move |at| word(&bucket[*at..]) == tag);
        let is_new = is_whole && bucket[FLAG_OFFSET] == 0 && with(tag.0).next().is_none();
        Ok(with(0).nth(self.writers.is_beside_lone().into()).filter(|_| is_new).map(|at| home * BUCKET_BYTES + at))
    }

    #[inline]
    pub fn read(&self, number: u32) -> io::Result<Shard<'_>> {
        let mut shard = Shard { table: self, number, is_locked: false, side_lock: None, bytes: Vec::new() };
        shard.reread().map(|()| shard)
    }

    /// Reads a shard, with its lock if that can be had within `patience`.
    #[inline]
    pub fn lock(&self, number: u32, patience: Duration) -> io::Result<Shard<'_>> {
        let bit = 1 << (number % 64);
        let was_stuck = self.stuck.load(Relaxed) & bit != 0;
        let patience = if was_stuck { Duration::ZERO } else { patience };
        let is_locked = host::poll(patience, || self.file.try_lock(Lock::Exclusive(number)))?;
        if is_locked == was_stuck && (is_locked || !patience.is_zero()) {
            self.stuck.fetch_xor(bit, Relaxed);
        }
        let mut shard = Shard { table: self, number, is_locked, side_lock: None, bytes: Vec::new() };
        shard.reread().map(|()| shard)
    }
}

/// A copy of a shard. Each change goes to the file at once. A position is an offset in the shard.
pub(super) struct Shard<'a> {
    table: &'a Table,
    number: u32,
    pub is_locked: bool,
    /// Keeps others who have passed the lock out of the bucket that this one chose.
    side_lock: Option<u32>,
    bytes: Vec<u8>,
}

impl Shard<'_> {
    pub fn reread(&mut self) -> io::Result<()> {
        self.bytes = self.table.file.read_vec(offset(self.number, 0), SHARD_BYTES)?;
        self.bytes.resize(SHARD_BYTES, 0);
        Ok(())
    }

    /// A slot in the wrong shard can be found by nobody, so it counts as damaged.
    #[inline]
    pub fn cell(&self, at: usize) -> Cell {
        match Cell::parse(&self.bytes[at..]) {
            Cell::Full(slot) if self.table.home(slot.tag).0 != self.number => Cell::Damaged,
            cell => cell,
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = (usize, Cell)> {
        (0..BUCKETS).flat_map(in_bucket).map(|at| (at, self.cell(at)))
    }

    pub fn slots(&self) -> impl Iterator<Item = (usize, Slot)> {
        self.cells().filter_map(|(at, cell)| if let Cell::Full(slot) = cell { Some((at, slot)) } else { None })
    }

    /// Every position, starting with the home bucket's. Readers all go by this order.
    fn search_order(&self, tag: Tag) -> impl Iterator<Item = usize> + use<> {
        let home = self.table.home(tag).1;
        (0..BUCKETS).flat_map(move |step| in_bucket((home + step) % BUCKETS))
    }

    #[inline]
    pub fn positions_of(&self, tag: Tag) -> SmallVec<[usize; 2]> {
        let mut found = SmallVec::new();
        self.search_order(tag).filter(|at| word(&self.bytes[*at..]) == tag.0).for_each(|at| found.push(at));
        found
    }

    /// The positions of one key's slots: those with its tag, less any that are known to be another key's.
    pub fn positions_of_key(&self, tag: Tag, is_own: &dyn Fn(&Slot) -> bool) -> SmallVec<[usize; 2]> {
        let mut found = self.positions_of(tag);
        found.retain(|at| !matches!(self.cell(*at), Cell::Full(slot) if !is_own(&slot)));
        found
    }

    /// A free position for `tag`, made known to readers if it is away from home.
    #[inline]
    pub fn vacancy(&mut self, tag: Tag) -> io::Result<Option<usize>> {
        let home = self.table.home(tag).1;
        let found = if self.is_locked {
            let is_for_lone =
                |at: usize| self.table.writers.is_beside_lone() && self.empty_in(at / BUCKET_BYTES).next() == Some(at);
            self.search_order(tag).find(|at| !matches!(self.cell(*at), Cell::Full(_)) && !is_for_lone(*at))
        } else {
            self.vacancy_without_lock()?
        };
        if found.is_some_and(|at| at / BUCKET_BYTES != home) {
            self.set_flag(home, true)?;
        }
        Ok(found)
    }

    fn empty_in(&self, bucket: usize) -> impl Iterator<Item = usize> {
        in_bucket(bucket).filter(|at| word(&self.bytes[*at..]) == 0)
    }

    /// Other writers take a bucket's first or second empty slot, so the last of the emptiest is safe longest.
    #[cold]
    fn vacancy_without_lock(&mut self) -> io::Result<Option<usize>> {
        let mut buckets: [usize; BUCKETS] = std::array::from_fn(|bucket| bucket);
        buckets.sort_unstable_by_key(|bucket| Reverse(self.empty_in(*bucket).count()));
        let lock_of = |bucket: usize| (bucket as u32 + 1) * MAX_SHARDS + self.number;
        let is_free = |bucket: &usize| self.table.file.try_lock(Lock::Exclusive(lock_of(*bucket))).unwrap_or(false);
        let bucket = buckets.into_iter().find(is_free);
        self.side_lock = bucket.map(lock_of);
        self.reread()?;
        Ok(self.empty_in(bucket.unwrap_or(buckets[0])).skip(2).last())
    }

    fn set_flag(&mut self, bucket: usize, is_set: bool) -> io::Result<()> {
        let at = bucket * BUCKET_BYTES + FLAG_OFFSET;
        if (self.bytes[at] != 0) == is_set { Ok(()) } else { self.write(at, &[if is_set { 0xff } else { 0 }]) }
    }

    /// Clears the flags of buckets that have no slot away from home any more.
    pub fn clear_needless_flags(&mut self) -> io::Result<()> {
        let mut is_needed = [false; BUCKETS];
        for (at, slot) in self.slots() {
            let home = self.table.home(slot.tag).1;
            is_needed[home] |= at / BUCKET_BYTES != home;
        }
        (0..BUCKETS).try_for_each(|bucket| self.set_flag(bucket, is_needed[bucket]))
    }

    fn write(&mut self, at: usize, bytes: &[u8]) -> io::Result<()> {
        self.table.writers.outlines().forget(self.number);
        self.bytes[at..at + bytes.len()].copy_from_slice(bytes);
        self.table.file.write(offset(self.number, at), &[bytes])
    }

    pub fn fill(&mut self, at: usize, slot: &Slot) -> io::Result<()> {
        self.write(at, &slot.to_bytes())
    }

    fn write_tag_alone(&mut self, at: usize, tag: u64) -> io::Result<()> {
        let mut bytes = [0; Slot::BYTES];
        bytes[..Slot::TAG_BYTES].copy_from_slice(&tag.to_le_bytes());
        self.write(at, &bytes)
    }

    pub fn clear(&mut self, at: usize) -> io::Result<()> {
        self.write_tag_alone(at, if self.is_locked { 0 } else { RETIRED })
    }

    /// Takes a position for a copy, where a writer of the same key will see it. `None` if there is none.
    pub fn reserve(&mut self, tag: Tag) -> io::Result<Option<usize>> {
        // Maintenance can be kept waiting so long that puts pass its lock, and fill what was empty.
        let at = loop {
            let Some(at) = self.vacancy(tag)? else { return Ok(None) };
            self.table.file.read(offset(self.number, at), &mut self.bytes[at..at + Slot::BYTES])?;
            if !matches!(self.cell(at), Cell::Full(_)) {
                break at;
            }
        };
        self.write_tag_alone(at, tag.0)?;
        // This copy of the shard must not offer the position again.
        let stand_in = Slot {
            tag,
            place: Default::default(),
            len: u32::MAX,
            label: Default::default(),
            dictionary: 0,
            usage: Usage::default(),
        };
        self.bytes[at..at + Slot::BYTES].copy_from_slice(&stand_in.to_bytes());
        Ok(Some(at))
    }

    /// Writes all but the tag. However late that lands, a slot that was retired meanwhile stays so.
    pub fn amend(&mut self, at: usize, slot: &Slot) -> io::Result<()> {
        self.write(at + Slot::TAG_BYTES, &slot.to_bytes()[Slot::TAG_BYTES..])
    }

    pub fn set_usage(&mut self, at: usize, usage: Usage) -> io::Result<()> {
        self.write(at + Slot::USAGE_OFFSET, &usage.to_bytes())
    }
}

impl Drop for Shard<'_> {
    fn drop(&mut self) {
        if self.is_locked {
            self.table.file.unlock(self.number);
        }
        self.side_lock.inspect(|lock| self.table.file.unlock(*lock));
    }
}
