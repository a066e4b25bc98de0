//! Copies a Mesa cache into the EGL key space, as Mesa's callbacks would have filled it.

use std::collections::BTreeMap;

use shadercache_core::{Bucket, Dropped, Imported, Space, Store};
use shadercache_mesa_formats::{Cache, DriverBuild, Entry, Survey};

/// Also copies the key-only entries, with which Mesa skips compiling a shader, as marks.
pub fn import(
    store: &Store,
    cache: &Cache,
    wanted: impl Fn(&DriverBuild) -> bool,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<(Imported, Survey), Dropped> {
    let mut copier = Copier { store, buckets: BTreeMap::new(), imported: Imported::default() };
    let mut result = Ok(());
    let copy = &mut |entry: &Entry<'_>| {
        if result.is_ok() && wanted(&entry.driver) {
            entry.verify()?;
            result = copier.copy(entry);
        }
        Ok(())
    };
    let survey = cache.survey_with(copy, progress);
    result?;
    // Mesa's list does not say whose a mark is, so it goes to a driver with keys of that width.
    cache.for_each_mark(&mut |key| {
        if let Some((_, bucket)) = copier.buckets.values().find(|(width, _)| *width == key.len()) {
            bucket.mark(key);
        }
    });
    Ok((Imported { damaged: survey.damaged, ..copier.imported }, survey))
}

struct Copier<'a> {
    store: &'a Store,
    /// Each driver's key width and bucket.
    buckets: BTreeMap<DriverBuild, (usize, Bucket)>,
    imported: Imported,
}

impl Copier<'_> {
    fn copy(&mut self, entry: &Entry<'_>) -> Result<(), Dropped> {
        let open = |driver: &DriverBuild| (entry.key.len(), self.store.bucket(Space::Egl, &driver.label()).patient());
        let (_, bucket) = self.buckets.entry(entry.driver.clone()).or_insert_with_key(open);
        let puts_before = self.store.counters().puts;
        match bucket.put(entry.key, &entry.blob_cache_value()) {
            Ok(()) if self.store.counters().puts == puts_before => self.imported.present += 1,
            Ok(()) => self.imported.entries += 1,
            Err(Dropped::TooLarge) => self.imported.refused += 1,
            Err(dropped) => return Err(dropped),
        }
        entry.shader_keys().for_each(|key| bucket.mark(key));
        Ok(())
    }
}
