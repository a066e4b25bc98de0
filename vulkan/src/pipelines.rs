//! What an engine calls.

use crate::cache::{Cache, size_of_cache};
use crate::driver::Gpu;
use crate::info::{CreateInfo, Device};
use crate::per_pipeline::{Counts, PerPipeline};
use crate::setup::{Setup, Unused};
use ash::prelude::VkResult;
use ash::vk;
use shadercache_core::programs::PipelineCache;
use shadercache_core::{Dropped, Store};
use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Creates the pipelines of one device through a store. Any number of threads may use it at once.
///
/// Call [`Pipelines::destroy`] before you destroy the device.
pub struct Pipelines {
    device: Device,
    way: Way,
}

enum Way {
    PerPipeline(Box<PerPipeline>),
    OneBlob(OneBlob),
    Driver,
}

struct OneBlob {
    stored: PipelineCache,
    live: vk::PipelineCache,
    was_found: bool,
    /// The size of the live cache when the store last had all of it, or 0.
    saved_size: AtomicUsize,
}

/// How a device's pipelines are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Each is stored as soon as it has been compiled.
    PerPipeline = 0,
    /// The device lacks `VK_KHR_pipeline_binary`. One `VkPipelineCache` holds them all, and is stored by
    /// [`Pipelines::save`].
    OneBlob = 1,
    /// They are left to the driver's own cache.
    Driver = 2,
}

impl Pipelines {
    /// Does what `vkCreateDevice` does. Where the driver has `VK_KHR_pipeline_binary`, it also enables that, and turns
    /// the driver's own cache off. So create all of this device's pipelines here.
    ///
    /// # Safety
    /// As for `vkCreateDevice`.
    pub unsafe fn create_device(
        store: &Store,
        gpu: Gpu<'_>,
        info: &vk::DeviceCreateInfo<'_>,
        allocator: Option<&vk::AllocationCallbacks<'_>>,
    ) -> VkResult<(ash::Device, Self)> {
        // SAFETY: the caller's promise.
        unsafe {
            let setup = Setup::new(store, gpu, false);
            let (device, cache) =
                setup.create_device(info, |info| gpu.instance.create_device(gpu.physical_device, info, allocator))?;
            let pipelines = Self::with(&setup, &device, cache);
            Ok((device, pipelines))
        }
    }

    /// For a device that you have created yourself.
    ///
    /// # Safety
    /// `device` was created on `gpu`, from `info`.
    pub unsafe fn new(store: &Store, gpu: Gpu<'_>, device: &ash::Device, info: &vk::DeviceCreateInfo<'_>) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let setup = Setup::new(store, gpu, false);
            Self::with(&setup, device, setup.attach(device, info))
        }
    }

    unsafe fn with(
        Setup { store, gpu, driver, .. }: &Setup<'_>,
        device: &ash::Device,
        cache: Result<PerPipeline, Unused>,
    ) -> Self {
        let one_blob = || {
            let stored = PipelineCache::new(store, &driver.label, &driver.cache_identity);
            let blob = stored.load().ok();
            // SAFETY: the device is valid, and the blob was a driver's data.
            let live =
                unsafe { Cache::new(device, blob.as_deref().unwrap_or_default()).or_else(|_| Cache::new(device, &[])) }
                    .ok()?;
            let saved_size = if blob.is_some() { live.size() } else { 0 }.into();
            Some(Way::OneBlob(OneBlob { stored, live: live.keep(), was_found: blob.is_some(), saved_size }))
        };
        let way = match cache {
            Ok(cache) => Way::PerPipeline(cache.into()),
            Err(Unused::NoExtension) => one_blob().unwrap_or(Way::Driver),
            Err(_) => Way::Driver,
        };
        Self { device: Device::new(gpu.instance, device), way }
    }

    /// Creates a graphics, compute or ray tracing pipeline, or a library, from what is stored. Otherwise it is
    /// compiled, and stored. The errors are Vulkan's own, `PIPELINE_COMPILE_REQUIRED` among them.
    ///
    /// # Safety
    /// As for `vkCreateGraphicsPipelines` and its kin.
    pub unsafe fn create(
        &self,
        info: &impl CreateInfo,
        allocator: Option<&vk::AllocationCallbacks<'_>>,
    ) -> VkResult<vk::Pipeline> {
        let mut pipeline = [vk::Pipeline::null()];
        // SAFETY: the caller's promise.
        unsafe { self.create_all(slice::from_ref(info), allocator, &mut pipeline) }.result()?;
        Ok(pipeline[0])
    }

    /// The same for a batch. As in Vulkan, a pipeline that fails is null, and the others have been created.
    ///
    /// # Safety
    /// As for [`Pipelines::create`].
    ///
    /// # Panics
    /// If the two slices differ in length.
    pub unsafe fn create_all<I: CreateInfo>(
        &self,
        infos: &[I],
        allocator: Option<&vk::AllocationCallbacks<'_>>,
        pipelines: &mut [vk::Pipeline],
    ) -> vk::Result {
        assert_eq!(infos.len(), pipelines.len(), "there must be one pipeline for each create info");
        // SAFETY: the caller's promise.
        unsafe {
            match &self.way {
                _ if infos.is_empty() => vk::Result::SUCCESS,
                Way::PerPipeline(cache) => cache.create_all(None, infos, allocator, pipelines),
                Way::OneBlob(blob) => I::create_all(&self.device, blob.live, infos, allocator, pipelines),
                Way::Driver => I::create_all(&self.device, vk::PipelineCache::null(), infos, allocator, pipelines),
            }
        }
    }

    /// How this device's pipelines are kept.
    pub fn method(&self) -> Method {
        match self.way {
            Way::PerPipeline(_) => Method::PerPipeline,
            Way::OneBlob(_) => Method::OneBlob,
            Way::Driver => Method::Driver,
        }
    }

    /// The hits and misses so far.
    pub fn counts(&self) -> Counts {
        match &self.way {
            Way::PerPipeline(cache) => cache.counts(),
            Way::OneBlob(blob) => Counts { hits: blob.was_found.into(), misses: (!blob.was_found).into() },
            Way::Driver => Counts::default(),
        }
    }

    /// Under [`Method::OneBlob`], merges the new pipelines with those that other instances have saved, and stores them.
    /// Otherwise there is nothing to do.
    ///
    /// # Safety
    /// The device is still alive.
    pub unsafe fn save(&self) -> Result<(), Dropped> {
        let (Way::OneBlob(blob), device) = (&self.way, &self.device.core) else { return Ok(()) };
        // SAFETY: the caller's promise. Other threads may use the live cache, which is only read.
        unsafe {
            let size = size_of_cache(device, blob.live);
            if size == blob.saved_size.load(Relaxed) {
                return Ok(());
            }
            let mut merged = Err(Dropped::Io(std::io::ErrorKind::OutOfMemory));
            blob.stored.merge(|stored| {
                let both = Cache::new(device, stored).or_else(|_| Cache::new(device, &[])).ok()?;
                device.merge_pipeline_caches(both.handle, &[blob.live]).ok()?;
                both.data().ok().inspect(|_| merged = Ok(()))
            })?;
            merged.inspect(|()| blob.saved_size.store(size, Relaxed))
        }
    }

    /// Saves, and frees what this holds on the device. The pipelines stay valid.
    ///
    /// # Safety
    /// The device is still alive.
    pub unsafe fn destroy(self) {
        // SAFETY: the caller's promise, and the live cache is ours.
        unsafe {
            // A cache may forget. Whoever wants the reason has called `save`.
            let _ = self.save();
            if let Way::OneBlob(blob) = &self.way {
                self.device.core.destroy_pipeline_cache(blob.live, None);
            }
        }
    }
}
