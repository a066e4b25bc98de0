//! Fetching what the store lacks.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::ops::{ControlFlow, Range};

use shadercache_core::{Entry, Imported, Pack, Selector, Store};

use super::catalog::{Catalog, Listing};
use super::remote::{Kind, Object, Remote};

#[derive(Default)]
pub struct Pulled {
    pub imported: Imported,
    pub bytes: u64,
    /// The paths of the remote's objects that are not what their names say.
    pub damaged_objects: Vec<String>,
}

/// Only the selector's applications and drivers count. `progress` gets bytes done and in all.
pub fn pull(
    store: &Store,
    selector: &Selector,
    remote: &Remote,
    catalog: &Catalog,
    progress: &mut dyn FnMut(u64, u64),
) -> anyhow::Result<Pulled> {
    let mut imported = Imported::default();
    let mut wants = Wants::new(catalog, selector);
    store.for_each_with_marks(&Selector::default(), &mut |entry| {
        imported.present += u64::from(wants.settle(catalog.find(entry)) && entry.is_counted());
        ControlFlow::Continue(())
    })?;
    let pulled = fetch(wants, remote, progress, &mut |pack, keep| {
        let from_pack = store.import_where(pack, keep, &mut |_, _| {})?;
        imported.entries += from_pack.entries;
        imported.present += from_pack.present;
        imported.damaged += from_pack.damaged;
        imported.refused += from_pack.refused;
        Ok(())
    })?;
    Ok(Pulled { imported, ..pulled })
}

/// Visits the entries that a pull into an empty store would take, and returns the paths of the damaged objects.
pub fn for_each(
    selector: &Selector,
    remote: &Remote,
    catalog: &Catalog,
    progress: &mut dyn FnMut(u64, u64),
    visit: &mut dyn FnMut(&Pack, &Entry) -> ControlFlow<()>,
) -> anyhow::Result<Vec<String>> {
    // A pack's own labels may lack the applications that later manifests added.
    let in_pack = Selector { apps: Vec::new(), ..selector.clone() };
    let fetched = fetch(Wants::new(catalog, selector), remote, progress, &mut |pack, keep| {
        Ok(pack.for_each(&in_pack, &mut |entry| {
            let mut entry = entry.clone();
            if keep(&mut entry) { visit(pack, &entry) } else { ControlFlow::Continue(()) }
        })?)
    })?;
    Ok(fetched.damaged_objects)
}

/// Tells whether an entry of a pack is wanted, and gives it its applications.
type Keep<'a> = &'a mut dyn FnMut(&mut Entry) -> bool;

/// Hands `receive` each pack that holds a wanted entry.
fn fetch(
    mut wants: Wants,
    remote: &Remote,
    progress: &mut dyn FnMut(u64, u64),
    receive: &mut dyn FnMut(&Pack, Keep) -> anyhow::Result<()>,
) -> anyhow::Result<Pulled> {
    let mut pulled = Pulled { damaged_objects: wants.catalog.damaged.clone(), ..Pulled::default() };
    let mut damaged = HashSet::new();
    // A second round takes from other packs what a damaged one should have given.
    while let packs @ [_, ..] = &wants.packs()[..] {
        let total = packs.iter().fold(pulled.bytes, |total, pack| total.saturating_add(pack.bytes));
        remote.fetch(Kind::Pack, packs, |object, content| {
            if let Some(content) = content {
                let mut file = tempfile::tempfile()?;
                file.write_all(content)?;
                receive(&Pack::from_file(file)?, &mut |entry| wants.take(entry, object))?;
                pulled.bytes += object.bytes;
            } else {
                damaged.insert(object);
                pulled.damaged_objects.push(remote.path(Kind::Pack, object).into());
            }
            progress(pulled.bytes, total);
            Ok(())
        })?;
        wants.fall_back_to_older(&damaged);
    }
    Ok(pulled)
}

/// Which of the catalog's listings are still to be fetched.
struct Wants<'a> {
    catalog: &'a Catalog,
    wanted: Vec<bool>,
}

impl<'a> Wants<'a> {
    fn new(catalog: &'a Catalog, selector: &Selector) -> Self {
        let manifests = catalog.manifests.iter();
        let selected: Vec<_> =
            manifests.map(|manifest| selector.matches_labels(&manifest.driver, &manifest.apps)).collect();
        Self { catalog, wanted: catalog.listings.iter().map(|listing| selected[listing.manifest]).collect() }
    }

    fn among(&self, range: Range<usize>) -> impl Iterator<Item = &'a Listing> {
        range.filter(|&at| self.wanted[at]).map(|at| &self.catalog.listings[at])
    }

    fn pack_of(&self, listing: &Listing) -> Object {
        self.catalog.manifests[listing.manifest].pack()
    }

    /// The packs that hold the newest value of each wanted key, oldest first.
    fn packs(&self) -> Vec<Object> {
        let mut previous = None;
        let newest =
            self.among(0..self.wanted.len()).filter(|listing| previous.replace(listing.id) != Some(listing.id));
        let manifests: BTreeSet<_> = newest.map(|listing| listing.manifest).collect();
        let mut seen = HashSet::new();
        let packs = manifests.into_iter().rev().map(|number| self.catalog.manifests[number].pack());
        packs.filter(|&pack| seen.insert(pack)).collect()
    }

    /// Whether to import this entry of `pack`. If so, it gets the applications that use it.
    fn take(&mut self, entry: &mut Entry, pack: Object) -> bool {
        let range = self.catalog.find(entry);
        let newest = self.among(range.clone()).next();
        if !newest.is_some_and(|listing| self.pack_of(listing) == pack && listing.checksum == entry.checksum) {
            return false;
        }
        let apps = self.among(range.clone()).flat_map(|listing| &self.catalog.manifests[listing.manifest].apps);
        entry.apps = apps.collect::<BTreeSet<_>>().into_iter().cloned().collect();
        self.settle(range)
    }

    /// Stops wanting one key, and tells whether it was wanted.
    fn settle(&mut self, range: Range<usize>) -> bool {
        let was_wanted = self.wanted[range.clone()].contains(&true);
        self.wanted[range].fill(false);
        was_wanted
    }

    /// After a round, what is still wanted was not where its newest listing said.
    fn fall_back_to_older(&mut self, damaged: &HashSet<Object>) {
        let mut previous = None;
        for (at, listing) in self.catalog.listings.iter().enumerate() {
            if self.wanted[at] {
                let was_newest = previous.replace(listing.id) != Some(listing.id);
                self.wanted[at] = !was_newest && !damaged.contains(&self.pack_of(listing));
            }
        }
    }
}
