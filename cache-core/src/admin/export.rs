//! Choosing entries for a pack.

use crate::disk::catalog::Catalog;
use crate::errors::Failure;
use crate::handle::Session;
use crate::pack::Export;
use crate::selector::Selection;
use crate::{Entry, Progress, Selector, Space, host, vfs};
use rustc_hash::FxHashSet;
use std::io::{self, BufWriter, Cursor, Write};
use std::ops::ControlFlow;
use std::path::Path;

fn threads(session: &Session) -> usize {
    if session.settings.no_thread {
        1
    } else {
        std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8))
    }
}

fn catalog(session: &Session) -> Result<Catalog<'_>, Failure> {
    session.has_store()?;
    super::look::catalog(session)?.map_or_else(|| Catalog::read(&session.disk), Ok)
}

pub(crate) fn export(
    session: &Session,
    selector: &Selector,
    path: &Path,
    progress: Progress<'_>,
) -> Result<u64, Failure> {
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it exists, and is not a plain file").into());
    }
    let catalog = &catalog(session)?;
    let (selection, mut slots) = (Selection::new(catalog, selector)?, Vec::new());
    catalog.for_each(
        // Notes are about this machine, and may hold its paths.
        |slot| slot.tag.space() != Some(Space::Notes) && selection.accepts_slot(slot),
        |slot| {
            selection.accepts_stored_key(&slot)?.then(|| host::push(&mut slots, slot)).transpose()?;
            Ok(ControlFlow::Continue(()))
        },
    )?;
    Ok(vfs::write_whole(path, |file| {
        let mut out = BufWriter::with_capacity(1 << 20, file);
        let entries =
            Export { catalog, slots, selector, threads: threads(session) }.write(&mut out, &mut |_| {}, progress)?;
        out.flush().map(|()| entries)
    })?)
}

pub(crate) fn pack_entries(session: &Session, entries: &mut Vec<Entry>) -> Result<Vec<u8>, Failure> {
    let (slots, selector) = (entries.iter().filter_map(|entry| entry.slot).collect(), &Selector::default());
    let (mut out, mut packed) = (Cursor::new(Vec::new()), FxHashSet::default());
    let catalog = &catalog(session)?;
    Export { catalog, slots, selector, threads: threads(session) }.write(
        &mut out,
        &mut |written| _ = packed.insert(written),
        &mut |_, _| {},
    )?;
    entries.retain(|entry| packed.contains(&(entry.tag, entry.checksum)));
    Ok(out.into_inner())
}
