//! What Mesa's `disk_cache` calls do when shadercache is their backend.

pub(crate) use crate::system::is_mesa_backend_in_use as is_in_use;
use crate::{Event, FinishAtExit, RunCounts, open_as_mesa};
use shadercache_core::{Bucket, Dropped, Miss, Options, Space};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

static OPEN_HANDLES: AtomicUsize = AtomicUsize::new(0);

/// One `disk_cache` of a Mesa driver.
pub struct MesaBackend {
    bucket: Bucket,
    /// For each first two bytes of a key, the next four of the last one that this handle marked.
    last_marked: OnceLock<Vec<AtomicU32>>,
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
        let bucket = store.bucket(Space::DiskCache, &format!("Mesa {gpu_name} {driver_id:.8}{width}")).deferring();
        store.off().is_none().then(|| {
            OPEN_HANDLES.fetch_add(1, Relaxed);
            RunCounts::count_in_run(Event::Backend);
            Self { bucket, last_marked: OnceLock::new(), _at_exit: FinishAtExit::new(&store) }
        })
    }

    /// Whether any is open in this copy of the library.
    pub fn is_any_open() -> bool {
        OPEN_HANDLES.load(Relaxed) > 0
    }

    /// Queues the value, since drivers put under their own locks. It is written here if the queue is full.
    pub fn put(&self, key: &MesaKey, value: &[u8]) -> Result<(), Dropped> {
        let put = self.bucket.put(key, value);
        RunCounts::count_in_run(if put.is_ok() { Event::Stored } else { Event::Dropped });
        put
    }

    /// A copy of the value.
    pub fn get(&self, key: &MesaKey) -> Result<Vec<u8>, Miss> {
        let value = self.bucket.get_vec(key);
        RunCounts::count_in_run(if value.is_ok() { Event::Hit } else { Event::Miss });
        value
    }

    /// Mesa removes an entry when a driver cannot load it.
    pub fn remove(&self, key: &MesaKey) -> Result<bool, Dropped> {
        self.bucket.remove(key)
    }

    /// Remembers the key alone.
    pub fn mark(&self, key: &MesaKey) {
        let (place, rest) = split(key);
        self.last_marked.get_or_init(empty_table).get(place).inspect(|last| last.store(rest, Relaxed));
        self.bucket.mark(key);
    }

    /// Mesa's tests require a key to displace another with the same first two bytes. That holds for the life of
    /// the handle; the store keeps both, so the next launch compiles neither.
    pub fn is_marked(&self, key: &MesaKey) -> bool {
        let (place, rest) = split(key);
        let last = self.last_marked.get().and_then(|table| table.get(place)).map_or(0, |last| last.load(Relaxed));
        (last == 0 || last == rest) && self.bucket.is_marked(key)
    }

    /// Writes the queued values.
    pub fn flush(&self) {
        self.bucket.store().flush();
    }
}

impl Drop for MesaBackend {
    fn drop(&mut self) {
        OPEN_HANDLES.fetch_sub(1, Relaxed);
    }
}

fn split(&[a, b, c, d, e, f, ..]: &MesaKey) -> (usize, u32) {
    (u16::from_le_bytes([a, b]).into(), u32::from_le_bytes([c, d, e, f]))
}

/// It has no places if memory has run out.
fn empty_table() -> Vec<AtomicU32> {
    const PLACES: usize = 1 << u16::BITS;
    let mut table = Vec::new();
    if table.try_reserve_exact(PLACES).is_ok() {
        table.resize_with(PLACES, AtomicU32::default);
    }
    table
}
