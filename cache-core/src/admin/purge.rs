//! Removing a selection, and giving its space back.

use super::despite_holders;
use super::look::catalog;
use crate::disk::catalog::Catalog;
use crate::disk::folder::LABELS;
use crate::disk::index::LONG_WAIT;
use crate::disk::labels::Names;
use crate::disk::state::State;
use crate::errors::Failure;
use crate::format::slot::{Label, SegmentId, Slot};
use crate::handle::Session;
use crate::maintenance::{self, Maintenance};
use crate::selector::Selection;
use crate::{Progress, Selector};
use rustc_hash::FxHashSet;
use std::ops::ControlFlow;

/// What a purge did, or would do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Purged {
    /// Entries removed.
    pub removed: u64,
    /// The room that their records took.
    pub freed_bytes: u64,
    /// Entries that stay because an application that was not selected uses them too.
    pub shared: u64,
    /// Space that comes back only once running processes have let go of it, as a rule in seconds.
    pub held_bytes: u64,
}

pub(crate) fn purge(
    session: &Session,
    selector: &Selector,
    dry_run: bool,
    progress: Progress<'_>,
) -> Result<Purged, Failure> {
    if dry_run {
        session.has_store()?;
        let Some(catalog) = catalog(session)? else { return Ok(Purged::default()) };
        return select(&Selection::new(&catalog, selector)?, |_, _| Ok(()));
    }
    let Some(work) = session.begin_maintenance()? else { return Ok(Purged::default()) };
    despite_holders(|| maintenance::consolidate(&work))?;
    let (purged, touched) = remove(&work, selector)?;
    let wanted = |segment| selector.to_size.is_some() || touched.contains(&segment);
    let held_bytes = despite_holders(|| maintenance::reclaim(&work, wanted, progress));
    // Closes the old index, whose room comes back only then.
    session.disk.index.chains.list()?;
    match held_bytes {
        Err(failure) if failure.is_file_held() => Ok(Purged { held_bytes: purged.freed_bytes, ..purged }),
        held_bytes => Ok(Purged { held_bytes: held_bytes?, ..purged }),
    }
}

/// Counts the selected entries, and tells `visit` of each, with the other applications that keep it.
fn select(
    selection: &Selection<'_>,
    mut visit: impl FnMut(Slot, &[&str]) -> Result<(), Failure>,
) -> Result<Purged, Failure> {
    let mut purged = Purged::default();
    selection.catalog.for_each(
        |slot| selection.accepts_slot(slot),
        |slot| {
            if selection.accepts_stored_key(&slot)? {
                let (others, count) =
                    (selection.other_apps(&slot), u64::from(selection.filter.selector.counts(slot.tag)));
                if others.is_empty() {
                    purged.removed += count;
                    purged.freed_bytes += slot.stored_bytes();
                } else {
                    purged.shared += count;
                }
                visit(slot, &others)?;
            }
            Ok(ControlFlow::Continue(()))
        },
    )?;
    Ok(purged)
}

/// Returns also the segments that have lost entries.
fn remove(work: &Maintenance<'_>, selector: &Selector) -> Result<(Purged, FxHashSet<SegmentId>), Failure> {
    let (catalog, index, folder) = (Catalog::read(&work.disk)?, &work.disk.index, &work.disk.folder);
    let (mut touched, mut disowned, mut heirs) = (FxHashSet::default(), FxHashSet::default(), Names::default());
    let purged = select(&Selection::new(&catalog, selector)?, |slot, others| {
        work.checkpoint()?;
        let Some(heir) = others.first() else {
            touched.insert(slot.place.segment);
            // By its tag alone: whoever had the turn at maintenance before may have just moved it.
            return index.remove(slot.tag, LONG_WAIT, &|_| true).map(drop);
        };
        disowned.insert(slot.tag);
        if !selector.names_app(catalog.names.app(slot.label)) {
            return Ok(());
        }
        let (driver, label) = (catalog.names.driver(slot.label), Label::of(catalog.names.driver(slot.label), heir));
        if !catalog.names.knows(label) && !heirs.knows(label) {
            heirs.add(driver, heir);
            State::update(folder, |_| folder.append(LABELS, &heirs.frames(|new| new == label)))?;
        }
        index.repoint(slot.place, &Slot { label, ..slot })
    })?;
    index.chains.sync()?;
    if !disowned.is_empty() {
        maintenance::rewrite_shares(work, |slot, app| !disowned.contains(&slot.tag) || !selector.names_app(app))?;
    }
    Ok((purged, touched))
}
