//! Sending what a remote lacks.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::thread;

use shadercache_core::{Entry, Selector, Space, Store};

use super::catalog::Catalog;
use super::manifest::Manifest;
use super::remote::{Kind, Object, Remote};

/// Before compression. A pull fetches whole packs.
const PACK_BYTES: u64 = 32 << 20;
/// Over all unfinished packs, to bound memory.
const MAX_WAITING_ENTRIES: usize = 100_000;
const MAX_THREADS: usize = 8;

#[derive(Default)]
pub struct Pushed {
    pub entries: u64,
    pub bytes: u64,
    /// Selected entries that the remote had.
    pub present: u64,
}

/// Entries that will share a manifest, so that a pull can choose by its labels.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Group {
    driver: String,
    apps: Vec<String>,
    /// Set where the remote has the entries, and only lacks that these applications use them.
    pack: Option<Object>,
}

#[derive(Default)]
struct Batch {
    entries: Vec<Entry>,
    bytes: u64,
}

struct Push<'a> {
    store: &'a Store,
    selector: &'a Selector,
    remote: &'a Remote,
    catalog: &'a Catalog,
    batches: HashMap<Group, Batch>,
    waiting: usize,
    closed: Vec<(Group, Vec<Entry>)>,
    threads: usize,
    pushed: Pushed,
}

/// Calls `progress` once for each selected entry.
pub fn push(
    store: &Store,
    selector: &Selector,
    remote: &Remote,
    catalog: &Catalog,
    progress: impl Fn(),
) -> anyhow::Result<Pushed> {
    let mut push = Push {
        store,
        selector,
        remote,
        catalog,
        batches: HashMap::new(),
        waiting: 0,
        closed: Vec::new(),
        threads: thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS)),
        pushed: Pushed::default(),
    };
    let mut result = Ok(());
    store.for_each_with_marks(selector, &mut |entry| {
        progress();
        result = push.add(entry);
        if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    result?;
    while !push.batches.is_empty() {
        push.close_fullest()?;
    }
    push.send_closed()?;
    Ok(push.pushed)
}

impl Push<'_> {
    fn add(&mut self, entry: &Entry) -> anyhow::Result<()> {
        // Notes describe this machine's own files.
        if entry.space == Space::Notes {
            return Ok(());
        }
        let mut group = Group { driver: entry.driver.clone(), apps: entry.apps.clone(), pack: None };
        group.apps.retain(|app| self.selector.matches_labels(&entry.driver, &[app]));
        for listing in &self.catalog.listings[self.catalog.find(entry)] {
            if listing.checksum == entry.checksum {
                let manifest = &self.catalog.manifests[listing.manifest];
                group.apps.retain(|app| !manifest.apps.contains(app));
                group.pack = Some(manifest.pack());
            }
        }
        if group.pack.is_some() {
            self.pushed.present += u64::from(entry.is_counted());
            if group.apps.is_empty() {
                return Ok(());
            }
        }
        let batch = self.batches.entry(group.clone()).or_default();
        batch.entries.push(entry.clone());
        batch.bytes += entry.size;
        self.waiting += 1;
        if batch.bytes >= PACK_BYTES {
            self.close(group)?;
        } else if self.waiting >= MAX_WAITING_ENTRIES {
            self.close_fullest()?;
        }
        Ok(())
    }

    fn close_fullest(&mut self) -> anyhow::Result<()> {
        let fullest = self.batches.iter().max_by_key(|(_, batch)| batch.entries.len());
        fullest.map(|(group, _)| group.clone()).map_or(Ok(()), |group| self.close(group))
    }

    fn close(&mut self, group: Group) -> anyhow::Result<()> {
        let entries = self.batches.remove(&group).unwrap_or_default().entries;
        self.waiting -= entries.len();
        self.closed.push((group, entries));
        if self.closed.len() >= self.threads { self.send_closed() } else { Ok(()) }
    }

    /// Compressing takes most of a push's time, so each pack has a thread.
    fn send_closed(&mut self) -> anyhow::Result<()> {
        let (store, mut closed) = (self.store, std::mem::take(&mut self.closed));
        let contents: Vec<_> = thread::scope(|scope| {
            let threads = closed.iter_mut().map(|(group, entries)| {
                scope.spawn(|| if group.pack.is_some() { Ok(Vec::new()) } else { store.pack_entries(entries) })
            });
            Vec::from_iter(threads).into_iter().map(|thread| thread.join().expect("packing does not panic")).collect()
        });
        closed
            .into_iter()
            .zip(contents)
            .try_for_each(|((group, entries), content)| self.send(group, &entries, content?))
    }

    fn send(&mut self, group: Group, entries: &[Entry], content: Vec<u8>) -> anyhow::Result<()> {
        let pack = match group.pack {
            Some(pack) => pack,
            // All were evicted meanwhile.
            None if entries.is_empty() => return Ok(()),
            None => {
                self.pushed.entries += entries.iter().filter(|entry| entry.is_counted()).count() as u64;
                self.pushed.bytes += content.len() as u64;
                self.remote.put(Kind::Pack, content)?
            }
        };
        self.remote.put(Kind::Manifest, Manifest::new(group.driver, group.apps, pack).encode(entries)?)?;
        Ok(())
    }
}
