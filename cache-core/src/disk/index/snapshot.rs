//! A copy of a small table that nobody is writing to. A hit in it needs no read of the index.

use super::table::{BUCKET_BYTES, SHARD_BYTES, Table, TableName, in_bucket};
use super::writers::{self, LEASE, Stamp};
use crate::disk::lasting::Lasting;
use crate::format::slot::Slot;
use crate::format::tag::Tag;
use crate::format::word;
use crate::host;
use std::io;
use std::sync::{Arc, Mutex};

/// A megabyte. A launch would use too little of a larger table.
const MAX_SHARDS: u32 = 256;

#[derive(Default)]
pub(super) struct Snapshot(Mutex<State>);

#[derive(Default)]
struct State {
    /// Those that the file has served since a copy was last tried.
    hits: u32,
    is_in_use: bool,
    leased: Option<Leased>,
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
    copy: Arc<TableCopy>,
    /// An open of its own, so that this handle's writer sees its lock too.
    file: Lasting,
    stamp: Stamp,
    valid_until: u64,
}

impl Snapshot {
    #[inline]
    pub fn at(&self, table: &Table, now: u64) -> Option<Arc<TableCopy>> {
        let mut state = (table.name.shards <= MAX_SHARDS).then(|| self.0.try_lock().ok())??;
        state.is_in_use = true;
        state.leased.take_if(|leased| now >= leased.valid_until && !leased.renew(now));
        Some(state.leased.as_ref()?.copy.clone())
    }

    /// Takes a copy once the file has served so many hits that they cost about as much.
    #[inline]
    pub fn note_hit(&self, table: &Table, now: u64, open: impl FnOnce() -> io::Result<Lasting>) {
        let Some(Ok(mut state)) = (table.name.shards <= MAX_SHARDS).then(|| self.0.try_lock()) else { return };
        state.hits += u32::from(state.leased.is_none());
        if state.hits > table.name.shards / 2 {
            (state.hits, state.leased) = (0, open().and_then(|file| Leased::take(table, file, now)).ok().flatten());
        }
    }

    /// Lets go of a copy that has not been used since the last such call, or of any.
    pub fn release(&self, if_unused: bool) {
        let mut state = host::lock(&self.0);
        if !(std::mem::take(&mut state.is_in_use) && if_unused) {
            *state = State::default();
        }
    }
}

impl Leased {
    #[cold]
    fn take(table: &Table, file: Lasting, now: u64) -> io::Result<Option<Leased>> {
        let is_same_file = file.glance()?.identity == table.identity;
        let Some(stamp) = writers::begin_copying(&*file)?.filter(|_| is_same_file) else { return Ok(None) };
        let bytes = file.read_vec(0, table.name.bytes() as usize)?;
        let copy = (bytes.len() as u64 == table.name.bytes()).then(|| Arc::new(TableCopy { name: table.name, bytes }));
        Ok(copy.map(|copy| Leased { copy, file, stamp, valid_until: now + LEASE }))
    }

    fn renew(&mut self, now: u64) -> bool {
        self.valid_until = now + LEASE;
        Stamp::read(&*self.file).is_ok_and(|stamp| stamp == self.stamp)
    }
}
