//! Checking every entry.

use super::Progress;
use crate::format::record::{self, Fault};
use crate::format::slot::{SHARDS, Slot};
use crate::session::Patience;
use crate::{Error, Store};
use std::ops::ControlFlow;

/// What a check found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verified {
    /// Entries checked, the damaged ones included.
    pub entries: u64,
    /// Entries that would miss.
    pub damaged: u64,
}

impl Verified {
    /// A mark or note is counted only when it is damaged.
    pub(crate) fn count(&mut self, slot: Option<&Slot>, intact: bool) {
        self.entries += u64::from(!intact || slot.is_some_and(|slot| slot.tag.is_counted()));
        self.damaged += u64::from(!intact);
    }
}

impl Store {
    /// Reads and checks every entry, and mends nothing: the next put of a key does that.
    pub fn verify(&self, progress: Progress<'_>) -> Result<Verified, Error> {
        let mut verified = Verified::default();
        let Some(disk) = self.disk_to_read(Patience::Host)? else { return Ok(verified) };
        let (mut done, mut total) = (0, 0);
        disk.scan(|_| total += 1)?;
        for shard in 0..SHARDS {
            let _ = disk.scan_in_batches(shard, |mut slots| -> std::io::Result<_> {
                slots.sort_unstable_by_key(|slot| slot.place);
                for slot in slots {
                    let check = |slot: &Slot| -> Result<_, Fault> { disk.decode(disk.record(slot)?, slot) };
                    match record::if_intact(disk.follow(slot, check))? {
                        // It was removed meanwhile.
                        Some(None) => {}
                        value => verified.count(Some(&slot), value.is_some()),
                    }
                    done += 1;
                    progress(done.min(total), total);
                }
                Ok(ControlFlow::Continue(()))
            })?;
            (0..disk.damaged_slots(shard)?).for_each(|_| verified.count(None, false));
        }
        Ok(verified)
    }
}
