//! Packs that are named, but not there.

use std::path::Path;

use shadercache_core::{Origin, Store};

/// The packs that were asked for by name, and are not there. A default folder need not exist.
pub fn missing_packs(store: &Store) -> impl Iterator<Item = &Path> {
    let packs = &store.settings().packs;
    packs.value.iter().map(|path| path.as_path()).filter(|path| packs.origin != Origin::Default && !path.exists())
}

pub fn describe_missing(store: &Store, pack: &Path) -> String {
    format!("{} names {}, which does not exist", store.settings().packs.origin, pack.display())
}
