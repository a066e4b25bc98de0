//! shadercache, from Rust, with its default settings.

use super::cache::{Cache, Library, Opener};
use crate::workload::Key;
use shadercache_core::programs::{ByteCache, Poll};
use shadercache_core::{Options, Space, Store};
use std::path::Path;

pub struct Ours {
    pub defers: bool,
}

impl Library for Ours {
    fn configure(&self, folder: &Path, app: &str, cap_mib: u64) -> Opener<'_> {
        let (dir, app) = (Some(folder.to_owned()), Some(app.to_owned()));
        let options = Options { dir, app, initial_max_bytes: Some(cap_mib << 20), ..Options::default() };
        Box::new(move || {
            let bucket = Store::open(&options).bucket(Space::Bytes, "benchmark");
            Ok(Box::new(ByteCache::new(if self.defers { bucket.deferring() } else { bucket })))
        })
    }
}

// A put that is dropped shows as a miss, as it does for Mesa.
impl Cache for ByteCache {
    fn get(&self, key: &Key) -> Option<Vec<u8>> {
        self.bucket().get_vec(key).ok()
    }

    fn put(&self, key: &Key, value: &[u8]) {
        let _ = self.bucket().put(key, value);
    }

    fn get_without_waiting(&self, key: &Key) -> Option<Vec<u8>> {
        if let Poll::Hit(hit) = self.poll(key) { Some(hit.into_vec()) } else { None }
    }

    fn put_without_waiting(&self, key: &Key, value: &[u8]) {
        let _ = self.bucket().try_put(key, value);
    }

    fn wait_for_puts(&self) {
        self.bucket().store().flush();
    }

    fn wait_for_upkeep(&self) {
        self.bucket().store().wait_for_idle();
    }
}
