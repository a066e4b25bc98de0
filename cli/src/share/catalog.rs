//! What a remote holds, by its manifests.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use shadercache_core::Entry;

use super::manifest::{EntryId, Manifest, entry_id};
use super::remote::{Kind, Remote};

#[derive(Default)]
pub struct Catalog {
    /// Newest first.
    pub(super) manifests: Vec<Manifest>,
    /// Sorted, so that an entry's listings lie together, newest first.
    pub(super) listings: Vec<Listing>,
    /// The paths of the manifests that cannot be read.
    pub(super) damaged: Vec<String>,
}

/// One entry, as one manifest lists it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Listing {
    pub id: EntryId,
    pub manifest: usize,
    pub checksum: u64,
}

impl Catalog {
    pub fn load(remote: &Remote) -> anyhow::Result<Self> {
        // Manifests first: each was written after its pack, so the second listing has that.
        let manifests = remote.list(Kind::Manifest)?;
        let packs: HashSet<_> = remote.list(Kind::Pack)?.into_iter().map(|pack| pack.hash).collect();
        let mut catalog = Self::default();
        remote.fetch(Kind::Manifest, &manifests, |object, content| {
            match content.and_then(Manifest::decode) {
                None => catalog.damaged.push(remote.path(Kind::Manifest, object).into()),
                // Someone deleted or expired the pack, so the next push sends its entries again.
                Some((manifest, _)) if !packs.contains(&manifest.pack().hash) => {}
                Some((manifest, rows)) => {
                    let number = catalog.manifests.len();
                    catalog.listings.extend(rows.map(|(id, checksum)| Listing { id, manifest: number, checksum }));
                    catalog.manifests.push(manifest);
                }
            }
            Ok(())
        })?;
        catalog.listings.sort_unstable();
        Ok(catalog)
    }

    pub fn apps(&self) -> BTreeSet<&str> {
        self.manifests.iter().flat_map(|manifest| &manifest.apps).map(String::as_str).collect()
    }

    pub fn drivers(&self) -> BTreeSet<&str> {
        self.manifests.iter().map(|manifest| manifest.driver.as_str()).collect()
    }

    /// Where the listings of this entry's key lie, whatever their values.
    pub(super) fn find(&self, entry: &Entry) -> Range<usize> {
        let id = entry_id(entry);
        let start = self.listings.partition_point(|listing| listing.id < id);
        start..start + self.listings[start..].iter().take_while(|listing| listing.id == id).count()
    }
}
