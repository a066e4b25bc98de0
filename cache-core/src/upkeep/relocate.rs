//! Moving records between segments.
//!
//! Copies are written and synced before any slot points to them, and an original stays until the
//! index is synced too. A crash between the two leaves dead space and loses nothing.

use super::{Promotion, Upkeep, cold_tier};
use crate::disk::{Padding, SegmentId, Tier, Unpacked};
use crate::format::codec::{self, Effort, Encoder};
use crate::format::labels::DriverId;
use crate::format::record::{self, ALIGN, Encoding, Fault, Record, Trailer};
use crate::format::slot::{SHARDS, Slot};
use crate::format::training::Samples;
use crate::outcome::Trouble;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::ControlFlow;

/// However small an entry is, moving it costs about as much as moving this many bytes.
const MIN_COST: u64 = 512;

/// Copies that have been made, and are not in the index yet.
struct Moves<'a> {
    upkeep: &'a Upkeep<'a>,
    batch_bytes: usize,
    padding: Padding,
    /// For the hot, probation and main tiers.
    batches: [Batch; 3],
    /// Each old slot, with its copy's place and length; or with none, if it was damaged.
    done: Vec<(Slot, Option<(u64, u32)>)>,
}

/// Records that will be appended in one turn as the writer.
#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    slots: Vec<(Slot, u64, u32)>,
}

impl<'a> Moves<'a> {
    fn new(upkeep: &'a Upkeep<'a>, padding: Padding) -> Result<Self, Trouble> {
        let segment_bytes = upkeep.disk.lock(upkeep.patience)?.ledger.budget().segment();
        Ok(Moves {
            upkeep,
            padding,
            batch_bytes: (segment_bytes / 16).min(256 << 10) as usize,
            batches: Default::default(),
            done: Vec::new(),
        })
    }

    fn add(&mut self, tier: Tier, slot: &Slot, record: Result<Vec<u8>, Fault>) -> Result<(), Trouble> {
        let Some(record) = record::if_intact(record)? else {
            self.done.push((*slot, None));
            return Ok(());
        };
        if self.batches[tier as usize].bytes.len() + record.len() + ALIGN as usize > self.batch_bytes {
            self.append(tier)?;
        }
        let batch = &mut self.batches[tier as usize];
        batch.bytes.resize(batch.bytes.len().next_multiple_of(ALIGN as usize), 0);
        batch.slots.push((*slot, batch.bytes.len() as u64, record.len() as u32));
        batch.bytes.extend(record);
        Ok(())
    }

    fn append(&mut self, tier: Tier) -> Result<(), Trouble> {
        let batch = &mut self.batches[tier as usize];
        if !batch.slots.is_empty() {
            let start = self.upkeep.disk.lock(self.upkeep.patience)?.append(tier, [&batch.bytes], self.padding)?;
            self.done.extend(batch.slots.drain(..).map(|(slot, offset, len)| (slot, Some((start + offset, len)))));
            batch.bytes.clear();
        }
        Ok(())
    }

    fn commit(mut self) -> Result<(), Trouble> {
        [Tier::Hot, Tier::Probation, Tier::Main].into_iter().try_for_each(|tier| self.append(tier))?;
        let Upkeep { disk, patience, .. } = *self.upkeep;
        let copy_of =
            |(slot, copy): &(Slot, Option<(u64, u32)>)| copy.map(|(place, _)| SegmentId::of(&Slot { place, ..*slot }));
        let written: FxHashSet<_> = self.done.iter().filter_map(copy_of).collect();
        if !written.is_empty() {
            disk.sync_segments(written)?;
        }
        disk.in_turns(patience, &self.done, |writer, (old, copy)| {
            writer.edit(old, |slot| copy.map(|(place, len)| Slot { place, len, ..slot })).map(drop)
        })
    }
}

impl Upkeep<'_> {
    /// Moves entries to the compressed tier that each belongs in, until `budget` bytes of values
    /// have moved. Returns how many of `slots` it dealt with.
    pub fn move_to_cold(&self, slots: &[Slot], effort: Effort, mut budget: u64) -> Result<usize, Trouble> {
        let mut moves = Moves::new(self, Padding::None)?;
        let mut encoders = FxHashMap::default();
        let mut count = 0;
        for slot in slots {
            let record = if matches!(SegmentId::of(slot).tier(), Tier::Hot | Tier::Large) {
                if !encoders.contains_key(&slot.driver) {
                    // Each takes a megabyte or so.
                    if encoders.len() == 4 {
                        encoders.clear();
                    }
                    encoders.insert(slot.driver, self.encoder(slot.driver, effort)?);
                }
                let encoder = encoders.get_mut(&slot.driver).expect("it was just added");
                self.disk
                    .unpack(slot)
                    .and_then(|Unpacked { key, value, trailer }| Ok(encoder.encode(slot.tag, &key, &value, trailer)?))
            } else {
                self.disk.record(slot).map(Record::into_bytes)
            };
            moves.add(cold_tier(slot), slot, record)?;
            count += 1;
            budget = budget.saturating_sub(slot.stored_bytes().max(MIN_COST));
            if budget == 0 || (self.hurry)() {
                break;
            }
        }
        moves.commit()?;
        Ok(count)
    }

    /// Writes records, as they are, to the tail of the tier that each belongs in.
    pub fn rewrite(&self, records: impl Iterator<Item = (Slot, Result<Vec<u8>, Fault>)>) -> Result<(), Trouble> {
        let mut moves = Moves::new(self, Padding::None)?;
        for (slot, record) in records {
            let is_hot = SegmentId::of(&slot).tier() == Tier::Hot;
            moves.add(if is_hot { Tier::Hot } else { cold_tier(&slot) }, &slot, record)?;
        }
        moves.commit()
    }

    /// Takes about `budget` bytes' worth from the front of `promotions`, into the hot tier.
    pub(super) fn promote(&self, promotions: &mut Vec<Promotion>, budget: u64) -> Result<(), Trouble> {
        let mut rest = std::mem::take(promotions).into_iter().peekable();
        let mut moves = Moves::new(self, Padding::Chunk)?;
        let (mut bytes, mut cost) = (0, 0);
        while let Some(Promotion { slot, allowance }) = rest.peek() {
            let suffix = record::if_intact(self.disk.record_suffix(slot))?;
            let compressed = suffix.filter(|suffix| suffix.trailer.encoding != Encoding::Plain);
            let len = compressed.map(|suffix| {
                u64::from(suffix.trailer.value_len) + (suffix.key().len() + record::TRAILER_BYTES) as u64
            });
            if let Some(len) = len.filter(|len| bytes + len <= *allowance && *len <= budget) {
                if cost > 0 && (cost + len > budget || (self.hurry)()) {
                    break;
                }
                let plain = self.disk.unpack(slot).map(|Unpacked { key, mut value, trailer }| {
                    value.extend(Trailer { encoding: Encoding::Plain, ..trailer }.suffix(slot.tag, &key, value.len()));
                    value
                });
                moves.add(Tier::Hot, slot, plain)?;
                (bytes, cost) = (bytes + len, cost + len.max(MIN_COST));
            }
            rest.next();
        }
        moves.commit()?;
        promotions.extend(
            rest.map(|Promotion { slot, allowance }| Promotion { slot, allowance: allowance.saturating_sub(bytes) }),
        );
        Ok(())
    }

    fn encoder(&self, driver: DriverId, effort: Effort) -> Result<Encoder, Trouble> {
        let dictionary = match self.disk.dictionary_bytes(driver)?.filter(|bytes| codec::is_usable_dictionary(bytes)) {
            Some(dictionary) => Some(dictionary),
            None if (self.hurry)() => None,
            None => self.train(driver)?,
        };
        Ok(Encoder::new(effort, dictionary.as_deref())?)
    }

    /// Index order is random, so the first entries found are a fair sample.
    fn train(&self, driver: DriverId) -> Result<Option<Vec<u8>>, Trouble> {
        let mut samples = Samples::default();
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
        let max_bytes = self.disk.lock(self.patience)?.ledger.budget().dictionary();
        let dictionary = samples.train(max_bytes);
        if let Some(dictionary) = &dictionary {
            self.disk.lock(self.patience)?.install_dictionary(driver, dictionary)?;
        }
        Ok(dictionary)
    }
}
