//! Getting and putting.

use crate::disk::Access;
use crate::format::record::Trailer;
use crate::format::tag::{Tag, TaggedKey};
use crate::handle::{Item, Patience, Put};
use crate::{Dropped, Hit, Miss, Selector, Space, Store, admin};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

/// One key space of a [`Store`], as one driver sees it. It keeps the store open.
#[derive(Clone, Debug)]
pub struct Bucket {
    store: Store,
    space: Space,
    driver: Arc<str>,
    /// `None` if puts are deferred.
    patience: Option<Patience>,
}

impl Store {
    /// The entries of one key space. `driver` labels what is put, for people and for `purge`;
    /// whatever makes one driver's value unfit for another belongs in the key.
    pub fn bucket(&self, space: Space, driver: &str) -> Bucket {
        Bucket { store: self.clone(), space, driver: driver.into(), patience: Some(Patience::Host) }
    }
}

impl Bucket {
    /// A bucket for bulk loads, whose puts do the upkeep that they cause, and wait for room. Others
    /// never wait, and give up old entries instead.
    #[must_use]
    pub fn patient(self) -> Bucket {
        Bucket { patience: Some(Patience::Bulk), ..self }
    }

    /// A bucket for a driver, whose puts and marks are queued as by [`Bucket::try_put`]. One that does not fit in
    /// the queue is written at once, so none is dropped for that. In a flood of puts each pauses for 0.25 ms, which
    /// keeps the queue short enough for a quick close.
    #[must_use]
    pub fn deferring(self) -> Bucket {
        Bucket { patience: None, ..self }
    }

    /// The store that this is part of.
    pub fn store(&self) -> &Store {
        &self.store
    }

    #[inline]
    fn tagged<'a>(&self, key: &'a [u8], mark: bool) -> TaggedKey<'a> {
        TaggedKey::new(self.space, mark, key)
    }

    #[inline]
    fn look_up(&self, key: TaggedKey<'_>, access: Access) -> Result<Hit, Miss> {
        let handle = self.store.handle();
        handle.get(key, access).inspect(|_| handle.keep_working())
    }

    /// The value for `key`, checked, and borrowed from the map where it can be.
    /// It waits for no lock and writes nothing. [`Bucket::get_vec`] is quicker for small values.
    pub fn get(&self, key: &[u8]) -> Result<Hit, Miss> {
        self.look_up(self.tagged(key, false), Access::Borrow)
    }

    /// A copy of the value for `key`. Unlike a borrowed hit, it keeps no disk space in use,
    /// and nothing that happens to the files afterwards can reach it.
    pub fn get_vec(&self, key: &[u8]) -> Result<Vec<u8>, Miss> {
        self.get_copy(key).map(Hit::into_vec)
    }

    /// The same, as a [`Hit`].
    pub(crate) fn get_copy(&self, key: &[u8]) -> Result<Hit, Miss> {
        self.look_up(self.tagged(key, false), Access::Copy)
    }

    /// Stores `value`, in place of any other. Once this returns `Ok`, every process sees it, and
    /// it outlives this one, unless the bucket is [deferring](Bucket::deferring). A value that is
    /// already there, intact, is not written again.
    pub fn put(&self, key: &[u8], value: &[u8]) -> Result<(), Dropped> {
        self.put_compiled(key, value, Duration::ZERO)
    }

    /// As [`Bucket::put`], and each later hit counts as `took` of compile time saved.
    pub fn put_compiled(&self, key: &[u8], value: &[u8], took: Duration) -> Result<(), Dropped> {
        self.replace(self.tagged(key, false), value, took.as_micros().try_into().unwrap_or(u32::MAX))
    }

    /// Stores `value` unless the key has one, and tells whether it did. It is for what comes from
    /// elsewhere, and must not take the place of anything newer.
    pub fn add(&self, key: &[u8], value: &[u8]) -> Result<bool, Dropped> {
        self.write(self.tagged(key, false), value, 0, false).map(|put| !matches!(put, Put::Unchanged))
    }

    fn replace(&self, key: TaggedKey<'_>, value: &[u8], compile_micros: u32) -> Result<(), Dropped> {
        match self.patience.is_none().then(|| self.defer(key, value, compile_micros)) {
            Some(Ok(true)) => self.store.handle().let_worker_catch_up(),
            Some(Ok(false)) => {}
            None | Some(Err(_)) => _ = self.write(key, value, compile_micros, true)?,
        }
        Ok(())
    }

    fn write(&self, key: TaggedKey<'_>, value: &[u8], compile_micros: u32, replaces: bool) -> Result<Put, Dropped> {
        let (handle, app) = (self.store.handle(), &self.store.settings().app.value);
        let item =
            Item { key, value, trailer: Trailer::plain(value, compile_micros), driver: &self.driver, app, replaces };
        let put = handle.put(&item, self.patience.unwrap_or(Patience::Host));
        handle.keep_working();
        put.map_err(|failure| failure.dropped())
    }

    /// Returns whether the queue has fallen behind.
    fn defer(&self, key: TaggedKey<'_>, value: &[u8], compile_micros: u32) -> Result<bool, Dropped> {
        let handle = self.store.handle();
        let queued = handle.defer_put(key, value, compile_micros, &self.driver);
        handle.see_to_queue();
        queued
    }

    /// A put for a render thread: it copies `value` to a queue of 8 MiB and returns, waiting for
    /// no lock, disk or upkeep. This handle hits at once; other processes do when the thread (or
    /// [`Store::upkeep`]) has written it, and a crash before then loses it.
    pub fn try_put(&self, key: &[u8], value: &[u8]) -> Result<(), Dropped> {
        let key = self.tagged(key, false);
        let queued = self.defer(key, value, 0).map(drop);
        queued.err().filter(|why| *why != Dropped::Off).inspect(|why| self.store.handle().count_dropped(key, *why));
        queued
    }

    /// Removes an entry, and tells whether it was there. Packs are read-only, and keep theirs.
    pub fn remove(&self, key: &[u8]) -> Result<bool, Dropped> {
        self.store.handle().remove(self.tagged(key, false)).map_err(|failure| failure.dropped())
    }

    /// Says that the driver refused the last hit on `key`: it is removed, and counted as a miss.
    pub fn reject(&self, key: &[u8]) {
        self.discard(key, Miss::Rejected);
    }

    pub(crate) fn discard(&self, key: &[u8], why: Miss) {
        self.store.handle().retract_hit(self.tagged(key, false), why);
        // If this fails, the entry is hidden from this handle.
        let _ = self.remove(key);
    }

    /// Remembers `key` alone, apart from any value under it. A mark is evicted like an entry.
    pub fn mark(&self, key: &[u8]) {
        let _ = self.replace(self.tagged(key, true), &[], 0);
    }

    /// Whether `key` has been marked.
    pub fn is_marked(&self, key: &[u8]) -> bool {
        self.look_up(self.tagged(key, true), Access::Copy).is_ok()
    }

    /// The keys in this space that this handle's application has used. It scans the index.
    pub fn keys(&self) -> Vec<Vec<u8>> {
        let apps = vec![self.store.settings().app.value.clone()];
        let mut keys = Vec::new();
        let selector = Selector { apps, spaces: vec![self.space], ..Selector::default() };
        // A store that cannot be read has no keys to give.
        let _ = admin::list(self.store.handle(), &selector, |tag: Tag| !tag.is_mark(), &mut |entry| {
            keys.push(entry.key.clone());
            ControlFlow::Continue(())
        });
        keys
    }
}
