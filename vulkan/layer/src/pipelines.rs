//! The calls that create pipelines, and those on the program's own pipeline caches.

use crate::known::{DEVICES, Device};
use crate::loader::entry_point;
use ash::vk::{self, Handle};
use shadercache_runtime::contain;
use shadercache_vulkan::CreateInfo;
use shadercache_vulkan::for_layer::{ProgramCache, items};
use std::ffi::c_void;
use std::mem::transmute;
use std::slice;
use std::sync::{Arc, PoisonError};

type Allocator<'a> = *const vk::AllocationCallbacks<'a>;
/// For a device that this layer has never seen.
const UNKNOWN: vk::Result = vk::Result::ERROR_UNKNOWN;

pub fn entry_point_named(name: &str) -> vk::PFN_vkVoidFunction {
    match name {
        "vkCreateGraphicsPipelines" => entry_point!(create_graphics as vk::PFN_vkCreateGraphicsPipelines),
        "vkCreateComputePipelines" => entry_point!(create_compute as vk::PFN_vkCreateComputePipelines),
        "vkCreateRayTracingPipelinesKHR" => entry_point!(create_ray_tracing as vk::PFN_vkCreateRayTracingPipelinesKHR),
        "vkCreatePipelineCache" => entry_point!(create_cache as vk::PFN_vkCreatePipelineCache),
        "vkDestroyPipelineCache" => entry_point!(destroy_cache as vk::PFN_vkDestroyPipelineCache),
        "vkGetPipelineCacheData" => entry_point!(get_cache_data as vk::PFN_vkGetPipelineCacheData),
        "vkMergePipelineCaches" => entry_point!(merge_caches as vk::PFN_vkMergePipelineCaches),
        _ => None,
    }
}

fn program_cache(device: &Device, cache: vk::PipelineCache) -> Option<Arc<ProgramCache>> {
    device.program_caches.read().unwrap_or_else(PoisonError::into_inner).get(&cache).cloned()
}

/// `None` means that the call should go to the driver as it came: after a bug here, for one.
unsafe fn create<I: CreateInfo>(
    device: &Device,
    cache: vk::PipelineCache,
    infos: &[I],
    allocator: Allocator<'_>,
    pipelines: *mut vk::Pipeline,
) -> Option<vk::Result> {
    let theirs = if cache.is_null() { None } else { Some(program_cache(device, cache)?) };
    let ours = device.cache.as_ref().filter(|_| !infos.is_empty())?;
    // SAFETY: by contract. The outputs are written before they are a slice.
    contain(|| unsafe {
        pipelines.write_bytes(0, infos.len());
        ours.create_all(theirs.as_deref(), infos, allocator.as_ref(), slice::from_raw_parts_mut(pipelines, infos.len()))
    })
}

macro_rules! create_with {
    ($name:ident, $info:ident, $below:ident) => {
        unsafe extern "system" fn $name(
            device: vk::Device,
            cache: vk::PipelineCache,
            count: u32,
            infos: *const vk::$info<'_>,
            allocator: Allocator<'_>,
            pipelines: *mut vk::Pipeline,
        ) -> vk::Result {
            // SAFETY: by contract.
            unsafe {
                let Some(known) = DEVICES.get(device) else { return UNKNOWN };
                create(&known, cache, items(infos, count), allocator, pipelines).unwrap_or_else(|| {
                    (known.below.fp_v1_0().$below)(device, cache, count, infos, allocator, pipelines)
                })
            }
        }
    };
}
create_with!(create_graphics, GraphicsPipelineCreateInfo, create_graphics_pipelines);
create_with!(create_compute, ComputePipelineCreateInfo, create_compute_pipelines);

unsafe extern "system" fn create_ray_tracing(
    device: vk::Device,
    deferred: vk::DeferredOperationKHR,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoKHR<'_>,
    allocator: Allocator<'_>,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: by contract.
    unsafe {
        let Some(known) = DEVICES.get(device) else { return UNKNOWN };
        // A driver that really defers would lose the program's threads here.
        let can_do_now = deferred.is_null() || known.cache.as_ref().is_some_and(|cache| cache.never_defers());
        match can_do_now.then(|| create(&known, cache, items(infos, count), allocator, pipelines)).flatten() {
            // An operation that is already complete. RADV answers so too, for games that know no other answer.
            Some(vk::Result::SUCCESS) if !deferred.is_null() => vk::Result::OPERATION_DEFERRED_KHR,
            Some(result) => result,
            None => {
                let below = (known.get_proc_addr)(device, c"vkCreateRayTracingPipelinesKHR".as_ptr());
                transmute::<vk::PFN_vkVoidFunction, Option<vk::PFN_vkCreateRayTracingPipelinesKHR>>(below)
                    .map_or(UNKNOWN, |below| below(device, deferred, cache, count, infos, allocator, pipelines))
            }
        }
    }
}

unsafe extern "system" fn create_cache(
    device: vk::Device,
    info: *const vk::PipelineCacheCreateInfo<'_>,
    allocator: Allocator<'_>,
    cache: *mut vk::PipelineCache,
) -> vk::Result {
    // SAFETY: by contract.
    unsafe {
        let Some(known) = DEVICES.get(device) else { return UNKNOWN };
        let result = (known.below.fp_v1_0().create_pipeline_cache)(device, info, allocator, cache);
        if result == vk::Result::SUCCESS {
            let theirs = Arc::new(ProgramCache::new(&known.below, *cache, &*info));
            known.program_caches.write().unwrap_or_else(PoisonError::into_inner).insert(*cache, theirs);
        }
        result
    }
}

unsafe extern "system" fn destroy_cache(device: vk::Device, cache: vk::PipelineCache, allocator: Allocator<'_>) {
    // SAFETY: by contract.
    unsafe {
        let Some(known) = DEVICES.get(device) else { return };
        let theirs = known.program_caches.write().unwrap_or_else(PoisonError::into_inner).remove(&cache);
        theirs.inspect(|theirs| theirs.destroy_shadow(&known.below));
        (known.below.fp_v1_0().destroy_pipeline_cache)(device, cache, allocator);
    }
}

/// For the caches that a program leaves to the end of its device.
pub unsafe fn destroy_shadows(device: &Device) {
    for theirs in device.program_caches.read().unwrap_or_else(PoisonError::into_inner).values() {
        // SAFETY: the device is still alive.
        unsafe { theirs.destroy_shadow(&device.below) };
    }
}

/// Gives `read` a cache with all that the program expects of `cache`.
unsafe fn read_whole(
    device: &Device,
    cache: vk::PipelineCache,
    read: impl FnOnce(vk::PipelineCache) -> vk::Result,
) -> vk::Result {
    match program_cache(device, cache) {
        // SAFETY: by contract.
        Some(theirs) => unsafe { theirs.whole(&device.below, read) }.unwrap_or_else(|error| error),
        None => read(cache),
    }
}

unsafe extern "system" fn get_cache_data(
    device: vk::Device,
    cache: vk::PipelineCache,
    size: *mut usize,
    data: *mut c_void,
) -> vk::Result {
    // SAFETY: by contract.
    unsafe {
        let Some(known) = DEVICES.get(device) else { return UNKNOWN };
        read_whole(&known, cache, |whole| (known.below.fp_v1_0().get_pipeline_cache_data)(device, whole, size, data))
    }
}

unsafe extern "system" fn merge_caches(
    device: vk::Device,
    target: vk::PipelineCache,
    count: u32,
    sources: *const vk::PipelineCache,
) -> vk::Result {
    // SAFETY: by contract.
    unsafe {
        let Some(known) = DEVICES.get(device) else { return UNKNOWN };
        program_cache(&known, target).inspect(|target| target.note_merge());
        let merge = |whole| (known.below.fp_v1_0().merge_pipeline_caches)(device, target, 1, &whole);
        let mut results = items(sources, count).iter().map(|&source| read_whole(&known, source, merge));
        results.find(|&result| result != vk::Result::SUCCESS).unwrap_or(vk::Result::SUCCESS)
    }
}
