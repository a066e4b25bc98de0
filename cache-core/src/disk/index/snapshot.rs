//! What a reader remembers of a table that nobody is writing to, so that a lookup needs no read of the index: for
//! hits, a copy of a small table; for misses, an outline of each shard in which it has missed.

use super::layout::{BUCKET_BYTES, SHARD_BYTES, TableName, in_bucket};
use super::outline::Outlines;
use super::table::Table;
use super::writers::{self, LEASE, Stamp};
use crate::disk::lasting::Lasting;
use crate::format::slot::Slot;
use crate::format::tag::Tag;
use crate::format::word;
use crate::host;
use std::io;
use std::sync::{Arc, Mutex};

/// A megabyte. A launch would use too little of a larger table.
const MAX_COPIED_SHARDS: u32 = 256;
/// Most misses are followed by a put, which a lease would hold up.
const MISSES_FOR_LEASE: u32 = 64;

#[derive(Default)]
pub(super) struct Snapshot(Mutex<State>);

#[derive(Default)]
struct State {
    /// Those that the file has served since a lease was last tried for them.
    hits: u32,
    misses: u32,
    is_in_use: bool,
    leased: Option<Leased>,
}

/// What is remembered of a tag.
pub(crate) enum Recalled {
    Absent,
    /// If this copy of the whole index leads to no hit, the files must be asked.
    Copy(Arc<TableCopy>),
}

pub(crate) struct TableCopy {
    name: TableName,
    bytes: Vec<u8>,
}

impl TableCopy {
    /// The intact slot that carries `tag` in its home bucket.
    #[inline]
    pub fn find(&self, tag: Tag) -> Option<Slot> {
        let (number, home) = self.name.home(tag);
        let shard = &self.bytes[number as usize * SHARD_BYTES..];
        in_bucket(home).find(|at| word(&shard[*at..]) == tag.0).and_then(|at| Slot::parse(&shard[at..]))
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        (0..self.bytes.len() / BUCKET_BYTES).flat_map(in_bucket).filter_map(|at| Slot::parse(&self.bytes[at..]))
    }
}

struct Leased {
    copy: Option<Arc<TableCopy>>,
    outlines: Outlines,
    /// An open of its own, so that this handle's writer sees its lock too.
    file: Lasting,
    stamp: Stamp,
    valid_until: u64,
}

type Reopen<'a> = &'a dyn Fn() -> io::Result<Lasting>;

impl Snapshot {
    #[inline]
    pub fn recall(&self, table: &Table, tag: Tag, now: u64) -> Option<Recalled> {
        let mut state = self.0.try_lock().ok()?;
        state.is_in_use = true;
        state.leased.take_if(|leased| now >= leased.valid_until && !leased.renew(now));
        let leased = state.leased.as_mut()?;
        if leased.outlines.get(table.home(tag).0).is_some_and(|outline| outline.rules_out(tag)) {
            return Some(Recalled::Absent);
        }
        leased.copy.clone().map(Recalled::Copy)
    }

    /// Takes a copy once the file has served so many hits that they cost about as much.
    #[inline]
    pub fn note_hit(&self, table: &Table, now: u64, reopen: Reopen<'_>) {
        let Some(Ok(mut state)) = (table.name.shards <= MAX_COPIED_SHARDS).then(|| self.0.try_lock()) else { return };
        state.hits += u32::from(state.leased.as_ref().is_none_or(|leased| leased.copy.is_none()));
        if state.hits > table.name.shards / 2 {
            state.hits = 0;
            state.lease(table, now, reopen).and_then(|leased| leased.copy_table(table.name));
        }
    }

    #[inline]
    pub fn note_miss(&self, table: &Table, tag: Tag, now: u64, reopen: Reopen<'_>) {
        let Ok(mut state) = self.0.try_lock() else { return };
        state.misses = (state.misses + 1) % MISSES_FOR_LEASE;
        if state.leased.is_some() || state.misses == 0 {
            let leased = state.lease(table, now, reopen).filter(|leased| !leased.outlines.is_full());
            leased.and_then(|leased| leased.outlines.get_or_read(&*leased.file, table.home(tag).0));
        }
    }

    /// Forgets all, or only if it has not been used since the last such call.
    pub fn release(&self, if_unused: bool) {
        let mut state = host::lock(&self.0);
        if !(std::mem::take(&mut state.is_in_use) && if_unused) {
            *state = State::default();
        }
    }
}

impl State {
    #[cold]
    fn lease(&mut self, table: &Table, now: u64, reopen: Reopen<'_>) -> Option<&mut Leased> {
        if self.leased.is_none() {
            let file = reopen().ok().filter(|file| file.glance().is_ok_and(|file| file.identity == table.identity))?;
            let stamp = writers::begin_copying(&*file).ok()??;
            self.leased =
                Some(Leased { copy: None, outlines: Outlines::default(), file, stamp, valid_until: now + LEASE });
        }
        self.leased.as_mut()
    }
}

impl Leased {
    #[cold]
    fn copy_table(&mut self, name: TableName) -> Option<()> {
        let len = name.bytes() as usize;
        let bytes = self.file.read_vec(0, len).ok().filter(|bytes| bytes.len() == len)?;
        self.copy = Some(Arc::new(TableCopy { name, bytes }));
        Some(())
    }

    fn renew(&mut self, now: u64) -> bool {
        self.valid_until = now + LEASE;
        writers::read_stamp(&*self.file).is_ok_and(|stamp| stamp == self.stamp)
    }
}
