//! Listing, reading and checking entries. None of it takes a lock or changes the store.

use crate::disk::Access;
use crate::disk::catalog::{Catalog, Seen};
use crate::entry::time;
use crate::errors::Failure;
use crate::format::record::{self, Fault};
use crate::format::slot::Slot;
use crate::format::tag::Tag;
use crate::handle::Session;
use crate::selector::Selection;
use crate::{Entry, Miss, Off, Progress, Selector, Verified};
use std::ops::ControlFlow;

/// With this handle's own puts and uses. A store that is bypassed or does not exist has none.
pub(super) fn catalog(session: &Session) -> Result<Option<Catalog<'_>>, Failure> {
    session.flush();
    session.report();
    match session.has_store() {
        Ok(false) | Err(Failure::Off(Off::Disabled(_))) => Ok(None),
        has_store => has_store.and_then(|_| Catalog::read(&session.disk).map(Some)),
    }
}

pub(crate) fn list(
    session: &Session,
    selector: &Selector,
    is_wanted: impl Fn(Tag) -> bool,
    visit: &mut dyn FnMut(&Entry) -> ControlFlow<()>,
) -> Result<(), Failure> {
    let Some(catalog) = catalog(session)? else { return Ok(()) };
    let (selection, disk) = (Selection::new(&catalog, selector)?, catalog.disk);
    let describe = |slot: &Slot| -> Result<_, Fault> {
        let (record, driver) = (disk.segments.suffix(slot)?, catalog.names.driver(slot.label));
        let last_used = time(slot.usage.date(catalog.today), slot.usage.tick(catalog.inventory.state.clock));
        Ok(Entry { last_used, slot: Some(*slot), ..Entry::new(slot.extent(), &record, driver, &catalog.apps(slot)) })
    };
    catalog.for_each(
        |slot| is_wanted(slot.tag) && selection.accepts_slot(slot),
        |slot| {
            let entry = record::if_intact(disk.follow(slot, describe))?;
            Ok(entry
                .filter(|entry| selection.filter.accepts_key(&entry.key))
                .map_or(ControlFlow::Continue(()), |entry| visit(&entry)))
        },
    )
}

pub(crate) fn read(session: &Session, entry: &Entry) -> Result<Vec<u8>, Miss> {
    session.has_store().map_err(|_| Miss::Off)?;
    Ok(session.disk.get(entry.tagged_key(), Access::Copy)?.value.into_vec())
}

pub(crate) fn verify(session: &Session, progress: Progress<'_>) -> Result<Verified, Failure> {
    let Some(catalog) = catalog(session)? else { return Ok(Verified::default()) };
    let (disk, mut verified, mut done, mut total, mut lost) =
        (catalog.disk, Verified::default(), 0, 0, catalog.old.damaged_slots);
    catalog.scan(|seen| {
        total += u64::from(matches!(seen, Seen::Entry(_)));
        lost += u64::from(matches!(seen, Seen::Damaged));
        Ok(ControlFlow::Continue(()))
    })?;
    catalog.for_each(
        |_| true,
        |slot| {
            match disk.follow(slot, |slot| disk.segments.decode(disk.segments.record(slot)?, slot)) {
                // It was evicted meanwhile.
                Err(Fault::Missing) => {}
                value => verified.count(slot.tag, record::if_intact(value)?.is_some()),
            }
            done += 1;
            progress(done.min(total), total);
            Ok(ControlFlow::Continue(()))
        },
    )?;
    Ok(verified.plus_lost(lost))
}
