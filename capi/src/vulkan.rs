//! Vulkan pipelines. `vulkan.h` documents these calls. It is written by hand, as it needs Vulkan's own types.

use crate::boundary::*;
use crate::result::*;
use crate::store::shadercache_store;
use ash::prelude::VkResult;
use ash::vk;
use shadercache_vulkan::{Counts, CreateInfo, Gpu, Pipelines};
use std::mem::MaybeUninit;

const MISTAKE: vk::Result = vk::Result::ERROR_UNKNOWN;

type Allocator<'a> = Option<&'a vk::AllocationCallbacks<'a>>;
type Output<'a, T> = Option<&'a mut MaybeUninit<T>>;

#[repr(C)]
pub struct shadercache_vulkan_gpu {
    get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    instance: vk::Instance,
    api_version: u32,
    physical_device: vk::PhysicalDevice,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct shadercache_vulkan_stats {
    method: u64,
    hits: u64,
    misses: u64,
}

impl Growing for shadercache_vulkan_stats {
    const FIRST_SIZE: usize = 3 * size_of::<u64>();
}

/// Runs the body of a call, which gives `None` for a null argument.
fn vulkan_call(body: impl FnOnce() -> Option<VkResult<()>>) -> vk::Result {
    shadercache_runtime::contain(body).flatten().map_or(MISTAKE, |result| result.err().unwrap_or(vk::Result::SUCCESS))
}

impl shadercache_vulkan_gpu {
    unsafe fn with<T>(&self, body: impl FnOnce(Gpu<'_>) -> T) -> Option<T> {
        let Self { get_instance_proc_addr, instance, api_version, physical_device } = *self;
        if instance == vk::Instance::null() || physical_device == vk::PhysicalDevice::null() {
            return None;
        }
        let entry = ash::StaticFn { get_instance_proc_addr: get_instance_proc_addr? };
        // SAFETY: by contract.
        Some(body(Gpu { instance: &unsafe { ash::Instance::load(&entry, instance) }, api_version, physical_device }))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_vulkan_create_device(
    store: Option<&shadercache_store>,
    gpu: Option<&shadercache_vulkan_gpu>,
    info: Option<&vk::DeviceCreateInfo<'_>>,
    allocator: Allocator<'_>,
    device: Output<'_, vk::Device>,
    cache: Output<'_, Box<Pipelines>>,
) -> vk::Result {
    vulkan_call(|| {
        let (store, info, device, cache) = (&store?.store, info?, device?, cache?);
        // SAFETY: by contract.
        let created = unsafe { gpu?.with(|gpu| Pipelines::create_device(store, gpu, info, allocator)) }?;
        Some(created.map(|(created, pipelines)| {
            device.write(created.handle());
            cache.write(pipelines.into());
        }))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_vulkan_new(
    store: Option<&shadercache_store>,
    gpu: Option<&shadercache_vulkan_gpu>,
    device: vk::Device,
    info: Option<&vk::DeviceCreateInfo<'_>>,
    cache: Output<'_, Box<Pipelines>>,
) -> vk::Result {
    vulkan_call(|| {
        let (store, info, cache) = (&store?.store, info?, cache.filter(|_| device != vk::Device::null())?);
        // SAFETY: by contract.
        let new = |gpu: Gpu<'_>| unsafe {
            Pipelines::new(store, gpu, &ash::Device::load(gpu.instance.fp_v1_0(), device), info)
        };
        // SAFETY: by contract.
        cache.write(unsafe { gpu?.with(new) }?.into());
        Some(Ok(()))
    })
}

unsafe fn create<I: CreateInfo>(
    cache: Option<&Pipelines>,
    count: u32,
    infos: *const I,
    allocator: Allocator<'_>,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: by contract.
    vulkan_call(|| unsafe {
        let (cache, infos) = (cache?, items(infos, count as usize).ok().filter(|_| !pipelines.is_null())?);
        pipelines.write_bytes(0, infos.len());
        Some(cache.create_all(infos, allocator, std::slice::from_raw_parts_mut(pipelines, infos.len())).result())
    })
}

macro_rules! create_calls {
    ($($name:ident: $info:ident),*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            cache: Option<&Pipelines>,
            count: u32,
            infos: *const vk::$info<'_>,
            allocator: Allocator<'_>,
            pipelines: *mut vk::Pipeline,
        ) -> vk::Result {
            // SAFETY: by contract.
            unsafe { create(cache, count, infos, allocator, pipelines) }
        }
    )*};
}

create_calls! {
    shadercache_vulkan_create_graphics: GraphicsPipelineCreateInfo,
    shadercache_vulkan_create_compute: ComputePipelineCreateInfo,
    shadercache_vulkan_create_ray_tracing: RayTracingPipelineCreateInfoKHR
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_vulkan_get_stats(
    cache: Option<&Pipelines>,
    stats: *mut shadercache_vulkan_stats,
    stats_size: usize,
) -> shadercache_result {
    call(|| {
        let (method, Counts { hits, misses }) = need(cache).map(|cache| (cache.method() as u64, cache.counts()))?;
        // SAFETY: by contract.
        unsafe { write_sized(shadercache_vulkan_stats { method, hits, misses }, stats, stats_size) }
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_vulkan_save(cache: Option<&Pipelines>) -> shadercache_result {
    // SAFETY: by contract.
    call(|| Ok(unsafe { need(cache)?.save() }?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_vulkan_free(cache: Option<Box<Pipelines>>) {
    // SAFETY: by contract.
    shadercache_runtime::contain(|| cache.map(|cache| unsafe { cache.destroy() }));
}
