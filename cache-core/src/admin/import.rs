//! Merging a pack into a store.

use crate::disk::Access;
use crate::errors::Failure;
use crate::format::record::Trailer;
use crate::handle::{Item, Patience, Put, Session};
use crate::{Entry, Error, Pack, Progress, Selector};
use std::ops::ControlFlow;

/// What an import did. Marks and notes come along, and are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Imported {
    /// Entries added.
    pub entries: u64,
    /// Entries whose key the store had. It keeps its own value.
    pub present: u64,
    /// Entries that the pack has lost.
    pub damaged: u64,
    /// Entries too large for the store's cap, or whose part of the index a stopped process has locked.
    pub refused: u64,
}

/// The applications that use the entries are written down after so many.
const SHARES_PER_REPORT: usize = 1 << 16;

pub(crate) fn import(
    session: &Session,
    pack: &Pack,
    selector: &Selector,
    keep: &mut dyn FnMut(&mut Entry) -> bool,
    progress: Progress<'_>,
) -> Result<Imported, Error> {
    session.has_store()?;
    session.flush();
    let (mut imported, mut shares) = (Imported::default(), 0);
    let lost = pack.walk(selector, progress, |mut entry, slot| {
        if !keep(&mut entry) {
            return Ok(ControlFlow::Continue(()));
        }
        let (key, count) = (entry.tagged_key(), u64::from(entry.is_counted()));
        let put = if session.disk.get(key, Access::Copy).is_ok() {
            Ok(Put::Unchanged)
        } else if let Some(value) = &pack.value(slot)? {
            let (trailer, app) = (Trailer::plain(value, 0), entry.apps.first().map_or("", |app| app));
            session.put(&Item { key, value, trailer, driver: &entry.driver, app, replaces: false }, Patience::Bulk)
        } else {
            imported.damaged += 1;
            return Ok(ControlFlow::Continue(()));
        };
        let (outcome, sharers) = match put {
            Ok(Put::Unchanged) => (&mut imported.present, &entry.apps[..]),
            Ok(_) => (&mut imported.entries, entry.apps.get(1..).unwrap_or_default()),
            Err(Failure::TooLarge | Failure::Busy) => (&mut imported.refused, &[][..]),
            Err(failure) => return Err(failure.into()),
        };
        *outcome += count;
        sharers.iter().for_each(|app| session.note_use_by(app, key.tag));
        shares += sharers.len();
        if shares >= SHARES_PER_REPORT {
            shares = 0;
            session.report();
        }
        Ok(ControlFlow::Continue(()))
    })?;
    session.report();
    Ok(Imported { damaged: imported.damaged + lost, ..imported })
}
