//! What a path on the command line holds.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Context as _;
use shadercache_core::{Pack, Selector};
use shadercache_mesa_formats::{Cache, Error};

pub enum Source {
    Pack(Box<Pack>),
    Mesa(Cache),
}

impl Source {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        match Cache::open(path) {
            Ok(cache) => Ok(Self::Mesa(cache)),
            Err(Error::NotACache(_)) if path.is_dir() => {
                anyhow::bail!("{} holds no Mesa cache (for a shadercache store, use --dir)", path.display())
            }
            Err(Error::NotACache(_)) => Pack::open(path)
                .map(|pack| Self::Pack(pack.into()))
                .with_context(|| format!("{} is neither a Mesa cache nor a readable pack", path.display())),
            Err(error) => Err(error.into()),
        }
    }
}

/// The entries and stored bytes under each label.
pub type Totals = BTreeMap<String, (u64, u64)>;

/// What a pack's readable entries add up to.
#[derive(Default)]
pub struct PackContents {
    pub entries: u64,
    /// Once decompressed.
    pub bytes: u64,
    pub apps: Totals,
    pub drivers: Totals,
}

impl PackContents {
    pub fn of(pack: &Pack) -> anyhow::Result<Self> {
        let mut contents = Self::default();
        pack.for_each(&Selector::default(), &mut |entry| {
            let add = |totals: &mut Totals, label: &String| {
                let (entries, bytes) = totals.entry(label.clone()).or_default();
                (*entries, *bytes) = (*entries + 1, *bytes + entry.stored_bytes);
            };
            entry.apps.iter().for_each(|app| add(&mut contents.apps, app));
            add(&mut contents.drivers, &entry.driver);
            contents.entries += 1;
            contents.bytes += entry.size;
            ControlFlow::Continue(())
        })?;
        Ok(contents)
    }
}
