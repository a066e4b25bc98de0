//! Moving records between segments.
//!
//! Copies are written and synced before any slot points to them, and an original stays until the
//! index is synced too. A crash between the two leaves dead space and loses nothing.

use super::encoders::Encoders;
use super::{Promotion, Upkeep, cold_tier};
use crate::disk::{Padding, SegmentId, Tier, Unpacked};
use crate::format::codec::Effort;
use crate::format::record::{self, ALIGN, Encoding, Fault, Record, Trailer};
use crate::format::slot::Slot;
use crate::outcome::Trouble;
use rustc_hash::FxHashSet;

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
        let batch_bytes = upkeep.disk.lock(upkeep.patience)?.ledger.budget().batch() as usize;
        Ok(Moves { upkeep, padding, batch_bytes, batches: Default::default(), done: Vec::new() })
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
    /// Moves entries to the compressed tier that each belongs in, until about `budget` bytes have been
    /// compressed or copied. Returns how many of `slots` it dealt with.
    pub fn move_to_cold(&self, slots: &[Slot], effort: Effort, mut budget: u64) -> Result<usize, Trouble> {
        let mut moves = Moves::new(self, Padding::None)?;
        let mut encoders = Encoders::new(self, effort);
        let mut count = 0;
        for slot in slots {
            let (record, cost) = match self.disk.record(slot) {
                Ok(record) if would_shrink(slot, &record, effort) => {
                    let (encoder, cost) = (encoders.of(slot.driver)?, record.trailer.value_len.into());
                    let encode =
                        |Unpacked { key, value, trailer }| Ok(encoder.encode(slot.tag, &key, &value, trailer)?);
                    (self.disk.unpack_record(record, slot).and_then(encode), cost)
                }
                as_it_is => (as_it_is.map(Record::into_bytes), slot.stored_bytes()),
            };
            moves.add(cold_tier(slot), slot, record)?;
            count += 1;
            budget = budget.saturating_sub(cost.max(MIN_COST));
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
}

/// A plain record in a compressed tier has been tried already.
fn would_shrink(slot: &Slot, record: &Record, effort: Effort) -> bool {
    matches!(SegmentId::of(slot).tier(), Tier::Hot | Tier::Large)
        || record.trailer.encoding.is_loose() && effort != Effort::Loose
}
