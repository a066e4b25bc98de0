//! Making a store as small as it can be.

use super::Progress;
use crate::disk::Tier;
use crate::format::codec::Effort;
use crate::format::record::Encoding;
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
    upkeep.disk.lock(upkeep.patience)?.seal(|_| true)?;
    let (mut done, total) = (0, survey.segments.iter().map(|segment| segment.live_bytes).sum());
    for segment in &survey.segments {
        let slots = upkeep.slots_in(segment.id)?;
        let mut encodings =
            slots.iter().filter_map(|slot| Some(upkeep.disk.record_suffix(slot).ok()?.trailer.encoding));
        let wanted = match segment.id.tier() {
            Tier::Hot => true,
            Tier::Probation | Tier::Main => encodings.any(Encoding::is_loose),
            Tier::Large => {
                encodings.eq([Encoding::Plain]) && upkeep.disk.lock(upkeep.patience)?.ledger.has_room(segment.len)
            }
        };
        if wanted {
            upkeep.move_to_cold(&slots, Effort::Thorough, u64::MAX)?;
            upkeep.delete(&[segment.id])?;
        }
        done += segment.live_bytes;
        progress(done, total);
    }
    Ok(())
}
