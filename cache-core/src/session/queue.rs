//! Puts that wait in memory for the thread, so that their caller waits for nothing.

use super::{Patience, Session};
use crate::disk::{Found, Item};
use crate::format::record::Trailer;
use crate::format::slot::{Tag, TaggedKey};
use crate::outcome::Trouble;
use crate::{Dropped, Hit, os};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};

const MAX_BYTES: usize = 8 << 20;
/// Charged for each entry, which also bounds the list that lookups search.
const MIN_ENTRY_BYTES: usize = 2 << 10;

struct Deferred {
    key: Vec<u8>,
    value: Vec<u8>,
    trailer: Trailer,
    driver: Arc<str>,
}

impl Deferred {
    fn bytes(&self) -> usize {
        (self.key.len() + self.value.len()).max(MIN_ENTRY_BYTES)
    }
}

#[derive(Default)]
pub(super) struct Queue {
    entries: Mutex<VecDeque<(Tag, Arc<Deferred>)>>,
    /// Changed only with `entries` locked.
    bytes: AtomicUsize,
    /// Held while an entry goes from here to the store, so that no later put is overtaken.
    writing: Mutex<()>,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.bytes.load(SeqCst) == 0
    }

    #[inline]
    pub fn get(&self, key: TaggedKey<'_>) -> Option<Found> {
        if self.is_empty() {
            return None;
        }
        let entry = os::lock(&self.entries).iter().rev().find(|entry| is_for(entry, key))?.1.clone();
        Some(Found { value: Hit::owned(entry.value.clone()), trailer: entry.trailer })
    }

    /// Forgets what is queued for a key that is about to change, and tells whether there was any.
    pub fn supersede(&self, key: TaggedKey<'_>) -> Option<(MutexGuard<'_, ()>, bool)> {
        if self.is_empty() || !os::lock(&self.entries).iter().any(|entry| is_for(entry, key)) {
            return None;
        }
        let writing = os::lock(&self.writing);
        let mut entries = os::lock(&self.entries);
        let before = entries.len();
        entries.retain(|entry| !is_for(entry, key));
        self.bytes.store(entries.iter().map(|(_, entry)| entry.bytes()).sum(), SeqCst);
        Some((writing, entries.len() < before))
    }
}

fn is_for((tag, entry): &(Tag, Arc<Deferred>), key: TaggedKey<'_>) -> bool {
    *tag == key.tag && entry.key == key.key
}

impl Session {
    pub fn defer_put(self: &Arc<Self>, key: TaggedKey<'_>, value: &[u8], driver: &Arc<str>) -> Result<(), Dropped> {
        let queued = self.enqueue(key, value, driver);
        match queued {
            Ok(()) => self.see_to_queue(),
            Err(why) => self.count_put(key, Err(why)),
        }
        queued
    }

    fn enqueue(&self, key: TaggedKey<'_>, value: &[u8], driver: &Arc<str>) -> Result<(), Dropped> {
        if self.off.is_some() {
            return Err(Dropped::Off);
        }
        if key.key.len() + value.len() > MAX_BYTES {
            return Err(Dropped::TooLarge);
        }
        let entry = Deferred {
            key: key.key.to_vec(),
            value: value.to_vec(),
            trailer: Trailer::plain(value, 0),
            driver: driver.clone(),
        };
        let (bytes, entry) = (entry.bytes(), Arc::new(entry));
        let mut entries = os::lock(&self.queue.entries);
        if self.queue.bytes.load(SeqCst) + bytes > MAX_BYTES {
            return Err(Dropped::Busy);
        }
        entries.push_back((key.tag, entry));
        self.queue.bytes.fetch_add(bytes, SeqCst);
        Ok(())
    }

    /// Writes what is queued. If the store is locked, the rest stays for the next time.
    pub fn drain_queue(&self) {
        while !self.queue.is_empty() {
            let _writing = os::lock(&self.queue.writing);
            let Some((tag, entry)) = os::lock(&self.queue.entries).front().cloned() else { return };
            let key = TaggedKey { tag, key: &entry.key };
            let apps = std::slice::from_ref(&self.settings.app.value);
            let item = Item { key, value: &entry.value, trailer: entry.trailer, driver: &entry.driver, apps };
            match self.put_now(&item, Patience::Host) {
                Err(Trouble::Busy) => return,
                put => self.count_put(key, put.map_err(Dropped::from)),
            }
            let mut entries = os::lock(&self.queue.entries);
            entries.pop_front();
            self.queue.bytes.fetch_sub(entry.bytes(), SeqCst);
        }
    }
}
