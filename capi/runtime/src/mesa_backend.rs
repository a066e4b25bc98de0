//! What Mesa's `disk_cache` calls do when shadercache is their backend.

use crate::{FinishAtExit, open_as_mesa};
use shadercache_core::{Bucket, Dropped, Miss, Options, Space};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// One `disk_cache` of a Mesa driver.
pub struct MesaBackend {
    bucket: Bucket,
    /// For each first two bytes of a key, the next four of the last one that this handle marked.
    last_marked: OnceLock<Box<[AtomicU32]>>,
    _at_exit: FinishAtExit,
}

/// The part of a key that is stored: all that Mesa's single-file format keeps, and all of a key before Mesa 26.
pub type MesaKey = [u8; 20];

impl MesaBackend {
    /// Opens the store that the environment names, unless it is off.
    pub fn open(gpu_name: &str, driver_id: &str, built_in_cap: Option<&str>) -> Option<Self> {
        let store = open_as_mesa(Options::default(), built_in_cap);
        // As `shadercache import` labels the same build.
        let width = if size_of::<usize>() == 4 { " (32-bit)" } else { "" };
        let bucket = store.bucket(Space::DiskCache, &format!("Mesa {gpu_name} {driver_id:.8}{width}"));
        store.off().is_none().then(|| Self {
            bucket,
            last_marked: OnceLock::new(),
            _at_exit: FinishAtExit::new(&store),
        })
    }

    /// Queues the value, since drivers put under their own locks. It is written here if the queue is full.
    pub fn put(&self, key: &MesaKey, value: &[u8]) -> Result<(), Dropped> {
        self.bucket.try_put(key, value).or_else(|_| self.bucket.put(key, value))
    }

    /// A copy of the value.
    pub fn get(&self, key: &MesaKey) -> Result<Vec<u8>, Miss> {
        self.bucket.get_vec(key)
    }

    /// Mesa removes an entry when a driver cannot load it.
    pub fn remove(&self, key: &MesaKey) -> Result<bool, Dropped> {
        self.bucket.remove(key)
    }

    /// Remembers the key alone.
    pub fn mark(&self, key: &MesaKey) {
        let (place, rest) = split(key);
        self.last_marked.get_or_init(|| (0..=u16::MAX).map(|_| AtomicU32::new(0)).collect())[place]
            .store(rest, Relaxed);
        self.bucket.mark(key);
    }

    /// Mesa's tests require a key to displace another with the same first two bytes. That holds for the life of
    /// the handle; the store keeps both, so the next launch compiles neither.
    pub fn is_marked(&self, key: &MesaKey) -> bool {
        let (place, rest) = split(key);
        let last = self.last_marked.get().map_or(0, |table| table[place].load(Relaxed));
        (last == 0 || last == rest) && self.bucket.is_marked(key)
    }

    /// Writes the queued values.
    pub fn flush(&self) {
        self.bucket.store().flush();
    }
}

fn split(&[a, b, c, d, e, f, ..]: &MesaKey) -> (usize, u32) {
    (u16::from_le_bytes([a, b]).into(), u32::from_le_bytes([c, d, e, f]))
}
