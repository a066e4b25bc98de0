//! Getting and putting.

use crate::disk::{Access, Item};
use crate::format::record::Trailer;
use crate::format::slot::{Tag, TaggedKey};
use crate::session::Patience;
use crate::{Dropped, Hit, MAX_KEY_BYTES, MAX_VALUE_BYTES, Miss, Selector, Space, Store};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

/// One key space of a [`Store`], as one driver sees it. It keeps the store open.
#[derive(Clone, Debug)]
pub struct Bucket {
    store: Store,
    space: Space,
    driver: Arc<str>,
    patience: Patience,
}

impl Bucket {
    pub(crate) fn new(store: Store, space: Space, driver: &str) -> Bucket {
        Bucket { store, space, driver: driver.into(), patience: Patience::Host }
    }

    /// A bucket whose puts wait ten seconds for other processes, not 20 ms: for bulk loads.
    #[must_use]
    pub fn patient(self) -> Bucket {
        Bucket { patience: Patience::Operator, ..self }
    }

    /// The store that this is part of.
    pub fn store(&self) -> &Store {
        &self.store
    }

    #[inline]
    fn tagged<'a>(&self, key: &'a [u8], mark: bool) -> TaggedKey<'a> {
        TaggedKey { tag: Tag::new(self.space, mark, key), key }
    }

    /// The value for `key`, checked, and borrowed from the map where it can be.
    /// It takes no file lock and writes nothing.
    pub fn get(&self, key: &[u8]) -> Result<Hit, Miss> {
        self.store.session().get(self.tagged(key, false), Access::Borrow)
    }

    /// A copy of the value for `key`. Unlike a borrowed hit, it keeps no disk space in use.
    pub fn get_vec(&self, key: &[u8]) -> Result<Vec<u8>, Miss> {
        self.store.session().get(self.tagged(key, false), Access::Copy).map(Hit::into_vec)
    }

    /// Stores `value`, in place of any other. Once this returns `Ok`, every process sees it, and
    /// it outlives this one. A value that is already there, intact, is not written again.
    pub fn put(&self, key: &[u8], value: &[u8]) -> Result<(), Dropped> {
        self.put_compiled(key, value, Duration::ZERO)
    }

    /// As [`Bucket::put`], and each later hit counts as `took` of compile time saved.
    pub fn put_compiled(&self, key: &[u8], value: &[u8], took: Duration) -> Result<(), Dropped> {
        self.put_tagged(self.tagged(key, false), value, took)
    }

    fn put_tagged(&self, key: TaggedKey<'_>, value: &[u8], took: Duration) -> Result<(), Dropped> {
        if key.key.len() > MAX_KEY_BYTES || value.len() > MAX_VALUE_BYTES {
            return Err(Dropped::TooLarge);
        }
        let trailer = Trailer::plain(value, took.as_micros().try_into().unwrap_or(u32::MAX));
        let apps = std::slice::from_ref(&self.store.settings().app.value);
        Ok(self.store.session().put(&Item { key, value, trailer, driver: &self.driver, apps }, self.patience)?)
    }

    /// A put for a render thread: it copies `value` to a queue of 8 MiB and returns, waiting for
    /// no lock, disk or upkeep. This handle hits at once; other processes do when the thread (or
    /// [`Store::upkeep`]) has written it, and a crash before then loses it.
    pub fn try_put(&self, key: &[u8], value: &[u8]) -> Result<(), Dropped> {
        self.store.session().defer_put(self.tagged(key, false), value, &self.driver)
    }

    /// Removes an entry, and tells whether it was there. Packs are read-only, and keep theirs.
    pub fn remove(&self, key: &[u8]) -> Result<bool, Dropped> {
        self.store.session().remove(self.tagged(key, false))
    }

    /// Says that the driver refused the last hit on `key`: it is removed, and counted as a miss.
    pub fn reject(&self, key: &[u8]) {
        self.discard(key, Miss::Rejected);
    }

    pub(crate) fn discard(&self, key: &[u8], why: Miss) {
        self.store.session().retract_hit(self.tagged(key, false), why);
        // If this is dropped, the put that follows still replaces the entry.
        let _ = self.remove(key);
    }

    /// Remembers `key` alone, apart from any value under it. A mark is evicted like an entry.
    pub fn mark(&self, key: &[u8]) {
        let _ = self.put_tagged(self.tagged(key, true), &[], Duration::ZERO);
    }

    /// Whether `key` has been marked.
    pub fn is_marked(&self, key: &[u8]) -> bool {
        self.store.session().get(self.tagged(key, true), Access::Copy).is_ok()
    }

    /// The keys in this space that this handle's application has used. It scans the index.
    pub fn keys(&self) -> Vec<Vec<u8>> {
        let apps = vec![self.store.settings().app.value.clone()];
        let mut keys = Vec::new();
        let selector = Selector { apps, spaces: vec![self.space], ..Selector::default() };
        // A store that cannot be read has no keys to give.
        let _ = self.store.visit(&selector, Patience::Host, |tag| !tag.is_mark(), &mut |entry| {
            keys.push(entry.key.clone());
            ControlFlow::Continue(())
        });
        keys
    }
}
