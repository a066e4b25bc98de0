//! EGL's callbacks and the Vulkan cache take the driver's own cache away, so they stand aside wherever that would
//! make a program slower.

use crate::mesa_variables::{is_mesa_disabled, mesa_switch, variable};
use crate::{Event, mesa_backend};
use shadercache_core::{Bucket, Dropped, Space, Store};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

/// Why a driver is left with its own cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aside {
    /// Its own cache is shadercache, with no limit on a value.
    Backend,
    /// Steam has precompiled shaders for it, which Mesa would no longer read.
    Precompiled,
    /// An earlier launch had a value that Mesa cannot take back.
    LargeValues,
    /// An earlier launch needed more than the store can keep.
    SmallStore,
    /// The store takes no new value.
    Unwritable,
}

impl From<Aside> for Event {
    fn from(why: Aside) -> Self {
        match why {
            Aside::Backend => Event::Backend,
            Aside::Precompiled => Event::AsideForPrecompiled,
            Aside::LargeValues => Event::AsideForLargeValues,
            Aside::SmallStore => Event::AsideForSmallStore,
            Aside::Unwritable => Event::AsideForUnwritable,
        }
    }
}

/// Stands for the cap that was too small when no cap would do.
const NO_CAP_IS_ENOUGH: u64 = u64::MAX;

/// What one application's launches on one GPU have shown. It is kept as a note: the largest cap that was too small.
pub struct History {
    notes: Bucket,
    key: [u8; 32],
    cap: u64,
    is_vulkan: bool,
    /// The values that this launch has got or put.
    used_bytes: AtomicU64,
    /// The note that this launch has earned, or 0.
    found_too_small: AtomicU64,
}

impl History {
    pub(crate) fn new(store: &Store, label: &str, renderer: &str) -> Self {
        Self::of_api(store, label, renderer, false)
    }

    /// The history of this application's Vulkan pipelines on the GPU with this name.
    pub fn of_vulkan(store: &Store, label: &str, gpu: &str) -> Self {
        Self::of_api(store, label, gpu, true)
    }

    fn of_api(store: &Store, label: &str, renderer: &str, is_vulkan: bool) -> Self {
        let api = if is_vulkan { "Vulkan" } else { "EGL callbacks" };
        let key = blake3::hash(format!("{api}\0{}\0{renderer}", store.settings().app.value).as_bytes()).into();
        Self {
            notes: store.bucket(Space::Notes, label),
            key,
            cap: store.limit(),
            is_vulkan,
            used_bytes: 0.into(),
            found_too_small: 0.into(),
        }
    }

    /// Why this launch should leave the driver its own cache, if it should.
    pub fn reason_to_stand_aside(&self, is_mesa: bool) -> Option<Aside> {
        if is_mesa && mesa_backend::is_in_use() {
            return Some(Aside::Backend);
        }
        if is_mesa && is_mesa_disabled() {
            // There is no cache to lose.
            return None;
        }
        let lists = ["MESA_DISK_CACHE_READ_ONLY_FOZ_DBS", "MESA_DISK_CACHE_READ_ONLY_FOZ_DBS_DYNAMIC_LIST"];
        // Files that are combined with another kind of cache are still read beside EGL's callbacks.
        let would_be_lost = mesa_switch("MESA_DISK_CACHE_SINGLE_FILE")
            || self.is_vulkan && mesa_switch("MESA_DISK_CACHE_COMBINE_RW_WITH_RO_FOZ");
        if is_mesa && would_be_lost && lists.into_iter().any(|name| variable(name).is_some()) {
            return Some(Aside::Precompiled);
        }
        match self.too_small_cap() {
            NO_CAP_IS_ENOUGH => Some(Aside::LargeValues),
            cap if cap >= self.cap => Some(Aside::SmallStore),
            _ => (!self.is_writable()).then_some(Aside::Unwritable),
        }
    }

    fn too_small_cap(&self) -> u64 {
        let note = self.notes.get_vec(&self.key).ok();
        note.and_then(|note| note.try_into().ok()).map_or(0, u64::from_le_bytes)
    }

    /// Only a write can tell, and a put of what is already there writes nothing.
    fn is_writable(&self) -> bool {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        matches!(self.notes.put(b"last launch", &now.to_le_bytes()), Ok(()) | Err(Dropped::Busy))
    }

    /// Mesa has given a value that it cannot take back.
    pub(crate) fn note_large_value(&self) {
        self.found_too_small.store(NO_CAP_IS_ENOUGH, Relaxed);
    }

    /// The driver has got or put a value of this size.
    pub fn note_use(&self, bytes: usize) {
        // Past this share of its cap, a store evicts what the next launch will ask for.
        if self.used_bytes.fetch_add(bytes as u64, Relaxed) + bytes as u64 > self.cap / 4 * 3 {
            self.found_too_small.fetch_max(self.cap, Relaxed);
        }
    }

    /// Call this after every put, since that may have evicted the note.
    pub fn keep_note(&self) {
        let cap = self.found_too_small.load(Relaxed);
        if cap > 0 {
            // A get cannot tell whether it has gone, since this process may still have the deleted file open.
            let note = cap.max(self.too_small_cap()).to_le_bytes();
            let _ = self.notes.put(&self.key, &note);
        }
    }
}
