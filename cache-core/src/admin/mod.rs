//! The operator's calls: seeing what a store holds, pruning it, and checking it.

mod compact;
mod entry;
mod purge;
mod selector;
mod summary;
mod verify;

pub use entry::Entry;
pub use purge::Purged;
pub use selector::Selector;
pub use summary::{Band, Group, Summary};
pub use verify::Verified;

pub(crate) use selector::Filter;

use crate::disk::Disk;
use crate::session::Patience;
use crate::size::check_cap;
use crate::{Error, Off, Store};
use std::sync::Arc;
use std::time::Duration;

/// Told how much of a long job is done, and how much there is in all. A job with two stages
/// counts from zero twice.
pub type Progress<'a> = &'a mut dyn FnMut(u64, u64);

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

impl Store {
    /// The folder for a call that only reads, with recent use folded in if that can be done.
    /// A store that is bypassed or does not exist has nothing to read.
    pub(crate) fn disk_to_read(&self, patience: Patience) -> Result<Option<Arc<Disk>>, Error> {
        let session = self.session();
        session.drain_queue();
        let disk = match session.disk() {
            Err(Off::Disabled(_)) => None,
            disk => disk?,
        };
        if let Some(disk) = &disk {
            let _ = session.settled(disk, session.wait_limit(patience).min(Duration::from_secs(1)));
        }
        Ok(disk)
    }

    /// Sets the store's cap, for every process, and evicts down to it.
    pub fn set_limit(&self, max_bytes: u64) -> Result<(), Error> {
        let (cap, session) = (check_cap(max_bytes)?, self.session());
        session.write(Patience::Operator, |writer| writer.set_cap(cap))?;
        let disk = session.disk_or_create()?;
        let upkeep = session.settled(&disk, session.wait_limit(Patience::Operator))?;
        while upkeep.step(0, Default::default(), &mut Vec::new())? {}
        Ok(())
    }
}
