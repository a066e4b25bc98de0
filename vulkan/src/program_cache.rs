//! A `VkPipelineCache` of the program's, which must end up with every pipeline that was created through it.
//!
//! Nothing can be merged into that cache, since another thread may be compiling with it. So those pipelines gather in
//! a *shadow*, a second cache, and whatever reads the program's reads both.

use crate::blob::EMPTY_BYTES;
use crate::cache::{Cache, size_of_cache};
use crate::entries::Key;
use crate::guest::lock;
use ash::prelude::VkResult;
use ash::vk::{self, Handle};
use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Every `unsafe` method needs the cache's own device, and the cache to be alive.
pub struct ProgramCache {
    pub(crate) handle: vk::PipelineCache,
    /// Whether it has pipelines from elsewhere, and so is worth asking.
    pub(crate) is_loaded: AtomicBool,
    shadow: Mutex<Shadow>,
}

#[derive(Default)]
struct Shadow {
    /// Null until the first pipeline.
    handle: vk::PipelineCache,
    pipelines: HashSet<Key>,
}

#[allow(clippy::missing_safety_doc, reason = "the type has it")]
impl ProgramCache {
    /// For a cache that has just been created from `info`.
    pub unsafe fn new(device: &ash::Device, handle: vk::PipelineCache, info: &vk::PipelineCacheCreateInfo<'_>) -> Self {
        // SAFETY: the caller's promise. The driver may have ignored the data.
        let is_loaded = info.initial_data_size > EMPTY_BYTES && unsafe { size_of_cache(device, handle) } > EMPTY_BYTES;
        Self { handle, is_loaded: is_loaded.into(), shadow: Mutex::default() }
    }

    /// Takes in the cache of one pipeline, and tells whether it had that pipeline already.
    pub(crate) unsafe fn adopt(&self, device: &ash::Device, key: Key, cache: Cache<'_>) -> bool {
        let mut shadow = lock(&self.shadow);
        if !shadow.pipelines.insert(key) {
            return true;
        }
        if shadow.handle.is_null() {
            shadow.handle = cache.keep();
        } else {
            // SAFETY: the caller's promise, and the lock keeps other threads from the shadow. A cache may forget.
            let _ = unsafe { device.merge_pipeline_caches(shadow.handle, &[cache.handle]) };
        }
        false
    }

    /// Gives `read` a cache that holds all that the program expects of this one.
    pub unsafe fn whole<T>(&self, device: &ash::Device, read: impl FnOnce(vk::PipelineCache) -> T) -> VkResult<T> {
        let shadow = lock(&self.shadow);
        if shadow.handle.is_null() {
            return Ok(read(self.handle));
        }
        // SAFETY: as above.
        unsafe { device.merge_pipeline_caches(shadow.handle, &[self.handle]) }?;
        Ok(read(shadow.handle))
    }

    /// The program has merged another cache into this one.
    pub fn note_merge(&self) {
        self.is_loaded.store(true, Relaxed);
    }

    /// The program is about to destroy this cache.
    pub unsafe fn destroy_shadow(&self, device: &ash::Device) {
        // SAFETY: the shadow is ours, or null.
        unsafe { device.destroy_pipeline_cache(std::mem::take(&mut *lock(&self.shadow)).handle, None) }
    }
}
