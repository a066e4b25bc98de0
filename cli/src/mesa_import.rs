//! Copies a Mesa cache into the store, as Mesa itself would have filled it.

use std::collections::BTreeMap;

use shadercache_core::{Bucket, Dropped, Imported, Space, Store};
use shadercache_mesa_formats::{Cache, DriverBuild, Entry, Survey};
use shadercache_runtime::{MESA_BUFFER_BYTES, MesaKey};

/// The two ways in which Mesa reaches a store. Each has its own form of key and value.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Reader {
    /// A Mesa that was built with the shadercache backend
    Backend,
    /// EGL's callbacks, which `shadercache run` installs
    Run,
}

impl Reader {
    fn space(self) -> Space {
        match self {
            Self::Backend => Space::DiskCache,
            Self::Run => Space::Egl,
        }
    }

    fn key(self, key: &[u8]) -> &[u8] {
        match self {
            Self::Backend => &key[..size_of::<MesaKey>()],
            Self::Run => key,
        }
    }
}

/// Copies for `only`, or for both readers. The key-only entries, with which Mesa skips compiling a shader, become marks.
pub fn import(
    store: &Store,
    cache: &Cache,
    only: Option<Reader>,
    wanted: impl Fn(&DriverBuild) -> bool,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<(Imported, Survey), Dropped> {
    let readers = only.map_or(vec![Reader::Backend, Reader::Run], |reader| vec![reader]);
    let mut copier = Copier { store, readers, drivers: BTreeMap::new(), imported: Imported::default() };
    let mut result = Ok(());
    let copy = &mut |entry: &Entry<'_>| {
        if result.is_ok() && wanted(&entry.driver) {
            result = copier.copy(entry, &entry.decompress()?);
        }
        Ok(())
    };
    let survey = cache.survey_with(copy, progress);
    result?;
    cache.for_each_mark(&mut |key| copier.mark_for_any_driver(key));
    Ok((Imported { damaged: survey.damaged, ..copier.imported }, survey))
}

struct Copier<'a> {
    store: &'a Store,
    readers: Vec<Reader>,
    drivers: BTreeMap<DriverBuild, Driver>,
    imported: Imported,
}

struct Driver {
    key_width: usize,
    buckets: Vec<(Reader, Bucket)>,
}

impl Copier<'_> {
    fn copy(&mut self, entry: &Entry<'_>, payload: &[u8]) -> Result<(), Dropped> {
        let driver = self.drivers.entry(entry.driver.clone()).or_insert_with_key(|driver| {
            let open = |&reader: &Reader| (reader, self.store.bucket(reader.space(), &driver.label()).patient());
            Driver { key_width: entry.key.len(), buckets: self.readers.iter().map(open).collect() }
        });
        let (puts_before, mut refused) = (self.store.counters().puts, false);
        for (reader, bucket) in &driver.buckets {
            let put = match reader {
                Reader::Backend => bucket.add(reader.key(entry.key), payload).map(drop),
                Reader::Run => match entry.blob_cache_value() {
                    // Mesa could not take it back, and the backend has its own copy.
                    value if value.len() > MESA_BUFFER_BYTES && self.readers.len() > 1 => Ok(()),
                    value => bucket.add(entry.key, &value).map(drop),
                },
            };
            match put {
                Err(Dropped::TooLarge) => refused = true,
                put => put?,
            }
            entry.shader_keys().for_each(|key| bucket.mark(reader.key(key)));
        }
        match self.store.counters().puts {
            _ if refused => self.imported.refused += 1,
            puts if puts == puts_before => self.imported.present += 1,
            _ => self.imported.entries += 1,
        }
        Ok(())
    }

    /// Mesa's list does not say whose a mark is, so it goes to a driver whose keys are as wide, if there is one.
    fn mark_for_any_driver(&self, key: &[u8]) {
        // The single-file format cuts the keys of its entries, but not those of its marks.
        let as_wide = self.drivers.values().find(|driver| driver.key_width == key.len());
        for (reader, bucket) in as_wide.or(self.drivers.values().next()).iter().flat_map(|driver| &driver.buckets) {
            if as_wide.is_some() || *reader == Reader::Backend {
                bucket.mark(reader.key(key));
            }
        }
    }
}
