//! For tests: a record of what one thread asks of the disk, and knobs on its surroundings.

use super::File;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

/// Files are numbered in order of creation, since the system reuses inode numbers.
#[derive(Clone, Debug)]
pub(crate) enum Event {
    Create { name: String, file: usize },
    Write { file: usize, offset: u64, bytes: Vec<u8> },
    Sync { file: usize },
    Rename { from: String, to: String },
    Remove { name: String },
    SyncNames,
}

#[derive(Default)]
struct Journal {
    events: Vec<Event>,
    by_name: HashMap<String, usize>,
    by_inode: HashMap<u64, usize>,
    files: usize,
}

thread_local! {
    static JOURNAL: RefCell<Option<Journal>> = const { RefCell::new(None) };
    /// Milliseconds added to the clock.
    pub(crate) static CLOCK_AHEAD: Cell<u64> = const { Cell::new(0) };
    /// Makes every folder look like a network mount.
    pub(crate) static REMOTE: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn start() {
    JOURNAL.set(Some(Journal::default()));
}

pub(crate) fn len() -> usize {
    JOURNAL.with_borrow(|journal| journal.as_ref().map_or(0, |journal| journal.events.len()))
}

pub(crate) fn finish() -> Vec<Event> {
    JOURNAL.take().expect("the journal was started").events
}

fn record(event: impl FnOnce(&mut Journal) -> Option<Event>) {
    JOURNAL.with_borrow_mut(|journal| {
        if let Some(journal) = journal {
            let event = event(journal);
            journal.events.extend(event);
        }
    });
}

fn inode(file: &File) -> u64 {
    rustix::fs::fstat(file).unwrap().st_ino
}

pub(super) fn open(name: &str, opened: &File) {
    record(|journal| {
        let mode = rustix::fs::fstat(opened).unwrap().st_mode;
        if journal.by_name.contains_key(name) || rustix::fs::FileType::from_raw_mode(mode).is_dir() {
            return None;
        }
        let file = journal.files;
        journal.files += 1;
        journal.by_name.insert(name.into(), file);
        journal.by_inode.insert(inode(opened), file);
        Some(Event::Create { name: name.into(), file })
    });
}

pub(super) fn write(file: &File, offset: u64, parts: &[&[u8]]) {
    record(|journal| Some(Event::Write { file: journal.by_inode[&inode(file)], offset, bytes: parts.concat() }));
}

pub(super) fn sync(file: &File) {
    record(|journal| Some(Event::Sync { file: journal.by_inode[&inode(file)] }));
}

pub(super) fn rename(from: &str, to: &str) {
    record(|journal| {
        let file = journal.by_name.remove(from)?;
        journal.by_name.insert(to.into(), file);
        Some(Event::Rename { from: from.into(), to: to.into() })
    });
}

pub(super) fn remove(name: &str) {
    record(|journal| journal.by_name.remove(name).map(|_| Event::Remove { name: name.into() }));
}

pub(super) fn sync_names() {
    record(|_| Some(Event::SyncNames));
}
