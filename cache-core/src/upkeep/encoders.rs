//! An encoder for each driver, whose dictionary is trained when it is first needed.

use super::Upkeep;
use crate::disk::{Ledger, Unpacked};
use crate::format::codec::{Effort, Encoder};
use crate::format::dictionary::Dictionary;
use crate::format::labels::DriverId;
use crate::format::slot::SHARDS;
use crate::format::training::Samples;
use crate::outcome::Trouble;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::ops::ControlFlow;

/// Each takes a few megabytes.
const MAX_KEPT: usize = 4;

pub(super) struct Encoders<'a> {
    upkeep: &'a Upkeep<'a>,
    effort: Effort,
    kept: FxHashMap<DriverId, Encoder>,
}

impl<'a> Encoders<'a> {
    pub fn new(upkeep: &'a Upkeep<'a>, effort: Effort) -> Self {
        Encoders { upkeep, effort, kept: FxHashMap::default() }
    }

    pub fn of(&mut self, driver: DriverId) -> Result<&mut Encoder, Trouble> {
        if self.kept.len() == MAX_KEPT && !self.kept.contains_key(&driver) {
            self.kept.clear();
        }
        Ok(match self.kept.entry(driver) {
            Entry::Occupied(kept) => kept.into_mut(),
            Entry::Vacant(place) => place.insert(self.upkeep.encoder(driver, self.effort)?),
        })
    }
}

impl Upkeep<'_> {
    fn encoder(&self, driver: DriverId, effort: Effort) -> Result<Encoder, Trouble> {
        let stored = self.disk.read_dictionary(driver)?;
        if let Some(dictionary) = stored.as_ref().and_then(Dictionary::for_encoding) {
            return Ok(Encoder::new(effort, Some(dictionary))?);
        }
        let trained = if (self.hurry)() { None } else { self.train(driver, effort)? };
        Ok(Encoder::new(effort, trained.as_deref())?)
    }

    /// Index order is random, so the first entries found are a fair sample.
    fn train(&self, driver: DriverId, effort: Effort) -> Result<Option<Vec<u8>>, Trouble> {
        let Ledger { cap, used_bytes, .. } = self.disk.lock(self.patience)?.ledger;
        // A store whose entries age out will grow. One that is compacted is to be small as it is.
        let mut samples = Samples::to_serve(if effort == Effort::Thorough { used_bytes } else { cap });
        for shard in 0..SHARDS {
            let flow = self.disk.scan_shard(shard, |found| {
                let slot =
                    found.slot.filter(|slot| slot.driver == driver && slot.tag.is_counted() && slot.len < 1 << 20);
                if let Some(Ok(Unpacked { value, .. })) = slot.map(|slot| self.disk.unpack(&slot)) {
                    samples.add(&value);
                }
                if samples.is_enough() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            if flow.is_break() {
                break;
            }
        }
        let dictionary = samples.train();
        if let Some(dictionary) = &dictionary {
            self.disk.lock(self.patience)?.install_dictionary(driver, dictionary)?;
        }
        Ok(dictionary)
    }
}
