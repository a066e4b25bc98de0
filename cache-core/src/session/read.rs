//! Lookups: deferred puts first, then the store, then the packs.

use super::Session;
use crate::counters::{add, take_back};
use crate::disk::{Access, Found};
use crate::format::record::Encoding;
use crate::format::slot::TaggedKey;
use crate::pack::Shelf;
use crate::{Hit, Miss, Off};
use std::sync::Arc;

impl Session {
    pub fn get(self: &Arc<Self>, key: TaggedKey<'_>, access: Access) -> Result<Hit, Miss> {
        let found = self.find(key, access);
        if key.tag.is_counted() {
            match &found {
                Ok(found) => {
                    add(&self.tally.hits, 1);
                    add(&self.tally.saved_micros, found.trailer.compile_micros.into());
                    self.log_key(key, "hit");
                }
                Err(miss) => self.count_miss(key, *miss),
            }
        }
        found.map(|found| found.value)
    }

    fn find(self: &Arc<Self>, key: TaggedKey<'_>, access: Access) -> Result<Found, Miss> {
        if let Some(found) = self.queue.get(key) {
            return Ok(found);
        }
        let miss = match self.disk() {
            Ok(Some(disk)) => match disk.get(key, access) {
                Ok(found) => {
                    // Starting a thread costs as much as opening the store, so one hit alone does not.
                    if self.note_hit(key.tag, found.trailer.encoding != Encoding::Plain) > 1 {
                        self.keep_working();
                    }
                    return Ok(found);
                }
                Err(miss) => miss,
            },
            Ok(None) => Miss::Absent,
            Err(Off::Disabled(_) | Off::SetId) => return Err(Miss::Off),
            Err(_) => Miss::Off,
        };
        let packs = self.packs.get_or_init(|| Shelf::open(&self.settings.packs.value, |message| self.log(message)));
        packs.get(key).map_err(|in_packs| if miss == Miss::Absent { in_packs } else { miss })
    }

    fn count_miss(&self, key: TaggedKey<'_>, miss: Miss) {
        match miss {
            Miss::Absent => add(&self.tally.absent, 1),
            Miss::Damaged => add(&self.tally.damaged, 1),
            Miss::Rejected => add(&self.tally.rejected, 1),
            Miss::Off => {}
        }
        self.log_key(key, format_args!("miss ({miss})"));
    }

    /// Counts the last hit on `key` as a miss after all.
    pub fn retract_hit(self: &Arc<Self>, key: TaggedKey<'_>, why: Miss) {
        if key.tag.is_counted() {
            let saved = self.find(key, Access::Borrow).map_or(0, |found| found.trailer.compile_micros);
            take_back(&self.tally.hits, 1);
            take_back(&self.tally.saved_micros, saved.into());
            self.count_miss(key, why);
        }
    }
}
