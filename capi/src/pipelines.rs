//! Vulkan pipeline caches.

use crate::boundary::*;
use crate::result::*;
use crate::store::shadercache_store;
use crate::value::shadercache_value;
use shadercache_core::programs::PipelineCache;
use std::ffi::c_void;
use std::mem::MaybeUninit;

fn pipelines(store: Option<&shadercache_store>, device: &[u8]) -> CallResult<PipelineCache> {
    need(store).map(|store| PipelineCache::new(&store.store, &store.driver, device))
}

/// The pipeline cache that this application last saved for a device. `device` is whatever the blob
/// depends on: in Vulkan, the vendor and device ids, the driver version and pipelineCacheUUID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_pipelines_load(
    store: Option<&shadercache_store>,
    device: *const c_void,
    device_size: usize,
    blob: Option<&mut MaybeUninit<shadercache_value>>,
) -> shadercache_result {
    // SAFETY: by contract.
    answer(blob, || Ok(pipelines(store, unsafe { bytes(device, device_size) }?)?.load()?.into()))
}

/// Replaces that pipeline cache. Saving an unchanged one writes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_pipelines_save(
    store: Option<&shadercache_store>,
    device: *const c_void,
    device_size: usize,
    blob: *const c_void,
    size: usize,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| unsafe { Ok(pipelines(store, bytes(device, device_size)?)?.save(bytes(blob, size)?)?) })
}
