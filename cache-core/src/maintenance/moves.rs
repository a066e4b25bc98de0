//! Moving records between segments.
//!
//! Copies are written and synced before any slot points to them, and an original stays until the
//! index is synced too. A crash between the two leaves dead space and loses nothing.

use super::dictionaries;
use super::occupancy::Occupancy;
use super::work::Maintenance;
use crate::disk::Unpacked;
use crate::disk::claim::Claim;
use crate::disk::index::LONG_WAIT;
use crate::disk::labels::Names;
use crate::errors::Failure;
use crate::format::codec::{Effort, Encoder};
use crate::format::record::{self, ALIGN, Encoding, Fault, Record, Trailer};
use crate::format::slot::{Place, Slot, Tier};
use crate::host;
use crate::policy::cold_tier;
use std::io::ErrorKind;

/// Records are written in pieces of about this size, which are quick to read too.
const WRITE_BYTES: usize = 256 << 10;
/// Slots are repointed after so many bytes of originals, so that an abandoned step wastes little.
const COMMIT_BYTES: u64 = 4 << 20;

/// A segment that copies go to.
struct Output {
    claim: Claim,
    unwritten: Vec<u8>,
}

impl Output {
    fn end(&self) -> u64 {
        self.claim.end_after((self.unwritten.len() as u64).next_multiple_of(ALIGN))
    }

    fn write(&mut self) -> Result<(), Failure> {
        if !self.unwritten.is_empty() {
            self.claim.append(&[&self.unwritten])?;
            self.unwritten.clear();
        }
        Ok(())
    }
}

/// Copies that are not in the index yet.
pub(super) struct Moves<'a> {
    work: &'a Maintenance<'a>,
    occupancy: &'a Occupancy,
    /// What the disk can give before its reserve.
    spare: u64,
    /// For each tier.
    outputs: [Option<Output>; 4],
    /// Each original's place, with the slot for its copy.
    copies: Vec<(Place, Slot)>,
    original_bytes: u64,
    needs_sync: bool,
}

impl<'a> Moves<'a> {
    pub fn new(work: &'a Maintenance<'a>, occupancy: &'a Occupancy) -> Moves<'a> {
        let spare = occupancy.inventory.spare;
        Moves {
            work,
            occupancy,
            spare,
            outputs: Default::default(),
            copies: Vec::new(),
            original_bytes: 0,
            needs_sync: true,
        }
    }

    /// For a purge, which frees more than it copies.
    pub fn into_the_reserve(self) -> Self {
        Moves { spare: u64::MAX, ..self }
    }

    /// An entry that is damaged is removed instead.
    pub fn add(&mut self, tier: Tier, slot: &Slot, record: Result<&[u8], &Fault>) -> Result<(), Failure> {
        self.work.checkpoint()?;
        let record = match record {
            Ok(record) => record,
            Err(Fault::Unavailable(error)) => return Err(error.kind().into()),
            Err(Fault::Missing) => return Ok(()),
            Err(Fault::Damaged) => {
                return self.work.disk.index.remove(slot.tag, LONG_WAIT, &|now| now.place == slot.place).map(drop);
            }
        };
        let (len, segment_bytes) = (record.len() as u64, self.occupancy.stats.budget.segment);
        self.spare = self.spare.checked_sub(len).ok_or(ErrorKind::StorageFull)?;
        let tier = if len > segment_bytes { Tier::Large } else { tier };
        if self.outputs[tier as usize].as_ref().is_some_and(|output| output.end() + len > segment_bytes) {
            self.commit()?;
            self.outputs[tier as usize] = None;
        }
        let output = match &mut self.outputs[tier as usize] {
            Some(output) => output,
            none => {
                // A segment that is nearly full would be claimed again and again.
                let max_len = segment_bytes.saturating_sub(len.max(segment_bytes / 8));
                let claim = self.occupancy.inventory.claim_tail(&self.work.disk.folder, tier, max_len)?;
                claim.erase_birth()?;
                none.insert(Output { claim, unwritten: Vec::new() })
            }
        };
        let place = Place { segment: output.claim.id, offset: output.end() as u32 };
        output.unwritten.try_reserve(record.len() + ALIGN as usize)?;
        output.unwritten.resize(output.unwritten.len().next_multiple_of(ALIGN as usize), 0);
        output.unwritten.extend_from_slice(record);
        if output.unwritten.len() >= WRITE_BYTES {
            output.write()?;
        }
        host::push(&mut self.copies, (slot.place, Slot { place, len: len as u32, ..*slot }))?;
        self.original_bytes += slot.stored_bytes().max(512);
        if self.original_bytes >= COMMIT_BYTES { self.commit() } else { Ok(()) }
    }

    pub fn commit(&mut self) -> Result<(), Failure> {
        let disk = &self.work.disk;
        self.outputs.iter_mut().flatten().try_for_each(Output::write)?;
        if self.needs_sync && !self.copies.is_empty() {
            self.outputs.iter().flatten().try_for_each(|output| output.claim.file().sync())?;
            disk.folder.vfs.sync_folder(&disk.folder.own)?;
        }
        self.original_bytes = 0;
        self.copies
            .drain(..)
            .try_for_each(|(from, copy)| self.work.checkpoint().and_then(|()| disk.index.repoint(from, &copy)))
    }
}

/// Moves entries to the compressed tier that each belongs in.
pub(super) fn compress(
    work: &Maintenance<'_>,
    occupancy: &Occupancy,
    slots: &mut [Slot],
    effort: Effort,
    needs_sync: bool,
) -> Result<(), Failure> {
    let (names, disk, mut moves) =
        (Names::read(&work.disk.folder)?, &work.disk, Moves { needs_sync, ..Moves::new(work, occupancy) });
    // One encoder at a time will then do, however many drivers took turns.
    slots.sort_unstable_by_key(|slot| (names.driver(slot.label), slot.place));
    for of_driver in slots.chunk_by(|a, b| names.driver(a.label) == names.driver(b.label)) {
        let mut kept: Option<(u16, Encoder)> = None;
        for slot in of_driver {
            match disk.segments.record(slot) {
                Ok(record) if would_shrink(slot, &record, effort) => {
                    let (dictionary, encoder) = match &mut kept {
                        Some(kept) => kept,
                        none => none.insert(dictionaries::encoder(
                            work,
                            occupancy,
                            &names,
                            names.driver(slot.label),
                            effort,
                        )?),
                    };
                    let encode =
                        |Unpacked { key, value, trailer }| Ok(encoder.encode(slot.tag, &key, &value, trailer)?);
                    let encoded = disk.segments.unpack_record(record, slot).and_then(encode);
                    moves.add(cold_tier(slot), &Slot { dictionary: *dictionary, ..*slot }, encoded.as_deref())?;
                }
                as_it_is => moves.add(cold_tier(slot), slot, as_it_is.as_ref().map(Record::bytes))?,
            }
        }
    }
    moves.commit()
}

/// A plain record in a compressed tier has been tried already.
fn would_shrink(slot: &Slot, record: &Record, effort: Effort) -> bool {
    matches!(slot.place.segment.tier(), Tier::Hot | Tier::Large)
        || record.trailer.encoding.is_loose() && effort != Effort::Loose
}

/// Takes about a segment's worth from the front of `promotions`, into the hot tier.
pub(super) fn promote(
    work: &Maintenance<'_>,
    occupancy: &Occupancy,
    promotions: &mut Vec<Slot>,
) -> Result<(), Failure> {
    let (mut rest, mut moves, mut bytes) = (std::mem::take(promotions).into_iter(), Moves::new(work, occupancy), 0);
    while let Some(slot) = (bytes < occupancy.stats.budget.segment / 2).then(|| rest.next()).flatten() {
        let Some(Unpacked { key, value, trailer }) = record::if_intact(work.disk.unpack(&slot))? else { continue };
        let suffix = Trailer { encoding: Encoding::Plain, ..trailer }.suffix(slot.tag, &key, value.len())?;
        let record = host::concat(&[&value, &suffix])?;
        moves.add(Tier::Hot, &slot, Ok(&record))?;
        bytes += record.len() as u64;
    }
    moves.commit()?;
    promotions.extend(rest);
    Ok(())
}
