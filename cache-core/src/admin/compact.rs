//! Making a store as small as it can be.

use super::Progress;
use crate::disk::Tier;
use crate::format::codec::Effort;
use crate::format::record::{self, Encoding};
use crate::outcome::Trouble;
use crate::session::Patience;
use crate::upkeep::Upkeep;
use crate::{Error, Store};

impl Store {
    /// Compresses every entry, and frees the space of those that were replaced or removed.
    /// Returns disk use afterwards. Entries that are used again return to the hot tier.
    pub fn compact(&self, progress: Progress<'_>) -> Result<u64, Error> {
        let session = self.session();
        session.drain_queue();
        let Some(disk) = session.disk()? else { return Ok(0) };
        let upkeep = session.settled(&disk, session.wait_limit(Patience::Operator))?;
        compress_all(&upkeep, progress)?;
        upkeep.reclaim(|_| true, progress)?;
        Ok(disk.footprint()?)
    }
}

fn compress_all(upkeep: &Upkeep<'_>, progress: Progress<'_>) -> Result<(), Trouble> {
    let survey = upkeep.survey()?;
    let plain: Vec<_> =
        survey.segments.iter().filter(|segment| matches!(segment.id.tier(), Tier::Hot | Tier::Large)).collect();
    let (mut done, total) = (0, plain.iter().map(|segment| segment.live_bytes).sum());
    for segment in plain {
        let slots = upkeep.sealed_slots(segment.id)?;
        let mut wanted = true;
        if segment.id.tier() == Tier::Large {
            let suffix =
                slots.first().map(|slot| record::if_intact(upkeep.disk.record_suffix(slot))).transpose()?.flatten();
            let is_compressed = suffix.is_some_and(|suffix| suffix.trailer.encoding != Encoding::Plain);
            wanted = !is_compressed && upkeep.disk.lock(upkeep.patience)?.ledger.has_room(segment.len);
        }
        if wanted {
            upkeep.move_to_cold(&slots, Effort::Thorough, u64::MAX)?;
            upkeep.delete(&[segment.id])?;
        }
        done += segment.live_bytes;
        progress(done, total);
    }
    Ok(())
}
