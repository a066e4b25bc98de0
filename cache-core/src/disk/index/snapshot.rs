//! A copy of a small table that nobody is writing to. A hit in it needs no read of the index.

use super::table::{LEASE, Table};
use super::writers::{self, Stamp};
use crate::format::slot::Slot;
use crate::format::tag::Tag;
use crate::host;
use crate::vfs::File;
use std::io;
use std::sync::Mutex;

/// A megabyte. A launch would use too little of a larger table.
const MAX_SHARDS: u32 = 256;

#[derive(Default)]
pub(super) struct Snapshot(Mutex<State>);

#[derive(Default)]
struct State {
    /// Those that the file has served since a copy was last tried.
    hits: u32,
    is_in_use: bool,
    copy: Option<Copy>,
}

struct Copy {
    /// An open of its own, so that this handle's writer sees its lock too.
    file: Box<dyn File>,
    bytes: Vec<u8>,
    stamp: Stamp,
    valid_until: u64,
}

impl Snapshot {
    /// The slot that carries `tag`, if there is a valid copy and that has it.
    #[inline]
    pub fn find(&self, table: &Table, tag: Tag, now: u64) -> Option<Slot> {
        let mut state = (table.name.shards <= MAX_SHARDS).then(|| self.0.try_lock().ok())??;
        state.is_in_use = true;
        state.copy.take_if(|copy| now >= copy.valid_until && !copy.renew(now));
        table.find_in(&state.copy.as_ref()?.bytes, tag)
    }

    /// Takes a copy once the file has served so many hits that they cost about as much.
    #[inline]
    pub fn note_hit(&self, table: &Table, now: u64, open: impl FnOnce() -> io::Result<Box<dyn File>>) {
        let Some(Ok(mut state)) = (table.name.shards <= MAX_SHARDS).then(|| self.0.try_lock()) else { return };
        state.hits += u32::from(state.copy.is_none());
        if state.hits > table.name.shards / 2 {
            (state.hits, state.copy) = (0, open().and_then(|file| Copy::take(table, file, now)).ok().flatten());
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

impl Copy {
    #[cold]
    fn take(table: &Table, file: Box<dyn File>, now: u64) -> io::Result<Option<Copy>> {
        let is_same_file = file.glance()?.identity == table.identity;
        let Some(stamp) = writers::begin_copying(&*file)?.filter(|_| is_same_file) else { return Ok(None) };
        let bytes = file.read_vec(0, table.name.bytes() as usize)?;
        Ok((bytes.len() as u64 == table.name.bytes()).then_some(Copy { file, bytes, stamp, valid_until: now + LEASE }))
    }

    fn renew(&mut self, now: u64) -> bool {
        self.valid_until = now + LEASE;
        Stamp::read(&*self.file).is_ok_and(|stamp| stamp == self.stamp)
    }
}
