//! Each driver's zstd dictionary. One is trained when first needed, and a larger one as the store fills.
//! A dictionary goes when no slot names it.

use super::occupancy::Occupancy;
use super::work::Maintenance;
use crate::disk::folder::dictionary_name;
use crate::disk::labels::Names;
use crate::errors::Failure;
use crate::format::codec::{Effort, Encoder};
use crate::format::dictionary::Dictionary;
use crate::format::record;
use crate::format::slot::{SegmentId, Slot, Tier};
use crate::format::training::{self, DENSE_BYTES, QUICK_BYTES, Samples};
use crate::format::{checksum, frame};
use crate::host;
use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::ops::ControlFlow;

/// An encoder for `driver`'s entries, and the number of its dictionary.
pub(super) fn encoder(
    work: &Maintenance<'_>,
    occupancy: &Occupancy,
    names: &Names,
    driver: &str,
    effort: Effort,
) -> Result<(u16, Encoder), Failure> {
    /// A dictionary is at most one part in so many of what it serves.
    const PARTS: u64 = 128;
    let of_driver = || occupancy.bytes.iter().filter(|((label, _), _)| names.driver(*label) == driver);
    let numbers: BTreeSet<_> = of_driver().map(|((_, number), _)| *number).filter(|number| *number != 0).collect();
    let mut best = (0, Vec::new());
    for number in numbers {
        let stored = read(work, number)?;
        if let Some(larger) = stored.as_ref().and_then(Dictionary::for_encoding).filter(|new| new.len() > best.1.len())
        {
            best = (number, host::concat(&[larger])?);
        }
    }

    // A store whose entries age out will grow. One that is compacted is to be small as it is.
    let served = if effort == Effort::Thorough { occupancy.stats.used } else { occupancy.stats.budget.cap };
    let wanted = (served / PARTS).min(if effort == Effort::Tight { DENSE_BYTES } else { QUICK_BYTES } as u64) as usize;
    let bytes = of_driver().map(|(_, bytes)| *bytes).sum::<u64>();
    let is_outgrown = best.1.len() <= QUICK_BYTES && wanted > 2 * QUICK_BYTES && bytes > 16 * wanted as u64;
    if best.0 == 0 && bytes >= training::MIN_BYTES as u64 || is_outgrown {
        if let Some(trained) = train(work, names, driver, wanted)?.filter(|trained| trained.len() > best.1.len()) {
            best = (install(work, &trained)?, trained);
        }
    }
    Ok((best.0, Encoder::new(effort, (best.0 != 0).then_some(&best.1))?))
}

fn read(work: &Maintenance<'_>, number: u16) -> Result<Option<Dictionary>, Failure> {
    Ok(record::if_intact(work.disk.segments.dictionary(SegmentId::default(), number))?)
}

/// Index order is random, so the first entries found are a fair sample.
fn train(work: &Maintenance<'_>, names: &Names, driver: &str, max_bytes: usize) -> Result<Option<Vec<u8>>, Failure> {
    let mut samples = Samples::new(max_bytes);
    let _ = work.disk.index.scan(|slot| {
        let is_sample = |slot: &Slot| {
            slot.tag.is_counted()
                && slot.tag.is_compressible()
                && slot.place.segment.tier() != Tier::Large
                && names.driver(slot.label) == driver
        };
        if let Some(Ok(entry)) = slot.filter(is_sample).map(|slot| work.disk.unpack(&slot)) {
            work.checkpoint()?;
            samples.add(&entry.value)?;
        }
        Ok(if samples.is_enough() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(samples.train())
}

/// Stores a dictionary, unless it is there already, and gives its number.
pub(super) fn install(work: &Maintenance<'_>, dictionary: &[u8]) -> Result<u16, Failure> {
    let (folder, first) = (&work.disk.folder, checksum(0, dictionary) as u16);
    for number in (0..=u16::MAX).map(|step| first.wrapping_add(step)).filter(|number| *number != 0) {
        match read(work, number)? {
            Some(stored) if stored.bytes() != dictionary => continue,
            Some(_) => {}
            None => folder.replace(&dictionary_name(number), &frame::twice(dictionary))?,
        }
        return Ok(number);
    }
    Err(ErrorKind::StorageFull.into())
}
