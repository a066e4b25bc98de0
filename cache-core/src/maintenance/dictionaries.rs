//! Each driver's zstd dictionary. It is trained when first needed, and goes when no slot names it.

use super::survey::Survey;
use super::work::Maintenance;
use crate::disk::folder::dictionary_name;
use crate::disk::labels::Names;
use crate::format::codec::{Effort, Encoder};
use crate::format::dictionary::Dictionary;
use crate::format::record;
use crate::format::slot::{SegmentId, Tier};
use crate::format::training::{self, Samples};
use crate::format::{checksum, frame};
use crate::outcome::Failure;
use std::io::ErrorKind;
use std::ops::ControlFlow;

/// An encoder for `driver`'s entries, and the number of its dictionary.
pub(super) fn encoder(
    work: &Maintenance<'_>,
    survey: &Survey,
    names: &Names,
    driver: &str,
    effort: Effort,
) -> Result<(u16, Encoder), Failure> {
    let labels = || survey.labels.iter().filter(|(label, _)| names.driver(**label) == driver).map(|(_, stats)| stats);
    let mut numbers: Vec<_> = labels().map(|label| label.dictionary).filter(|number| *number != 0).collect();
    numbers.sort_unstable();
    numbers.dedup();
    for number in numbers {
        if let Some(dictionary) = read(work, number)?.as_ref().and_then(Dictionary::for_encoding) {
            return Ok((number, Encoder::new(effort, Some(dictionary))?));
        }
    }
    let has_samples = labels().map(|label| label.bytes).sum::<u64>() >= training::MIN_BYTES as u64;
    let trained = if has_samples { train(work, survey, names, driver, effort)? } else { None };
    let number = trained.as_deref().map_or(Ok(0), |dictionary| install(work, dictionary))?;
    Ok((number, Encoder::new(effort, trained.as_deref())?))
}

fn read(work: &Maintenance<'_>, number: u16) -> Result<Option<Dictionary>, Failure> {
    Ok(record::if_intact(work.disk.segments.dictionary(SegmentId::default(), number))?)
}

/// Index order is random, so the first entries found are a fair sample.
fn train(
    work: &Maintenance<'_>,
    survey: &Survey,
    names: &Names,
    driver: &str,
    effort: Effort,
) -> Result<Option<Vec<u8>>, Failure> {
    // A store whose entries age out will grow. One that is compacted is to be small as it is.
    let mut samples =
        Samples::to_serve(if effort == Effort::Thorough { survey.stats.used } else { survey.stats.budget.cap });
    let _ = work.disk.index.scan(|slot| {
        let is_sample = |slot: &crate::format::slot::Slot| {
            slot.tag.is_counted() && slot.place.segment.tier() != Tier::Large && names.driver(slot.label) == driver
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
