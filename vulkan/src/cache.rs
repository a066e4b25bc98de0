//! A `VkPipelineCache` of our own.

use ash::prelude::VkResult;
use ash::vk;
use std::ptr::null_mut;

/// It is destroyed when dropped.
pub struct Cache<'a> {
    device: &'a ash::Device,
    pub handle: vk::PipelineCache,
}

impl<'a> Cache<'a> {
    /// # Safety
    /// The device is valid for `'a`, and `blob` is empty or was some driver's data.
    pub unsafe fn new(device: &'a ash::Device, blob: &[u8]) -> VkResult<Self> {
        let info = vk::PipelineCacheCreateInfo::default();
        let info = if blob.is_empty() { info } else { info.initial_data(blob) };
        // SAFETY: the caller's promise.
        Ok(Self { device, handle: unsafe { device.create_pipeline_cache(&info, None) }? })
    }

    /// The caller now has to destroy it.
    pub fn keep(self) -> vk::PipelineCache {
        std::mem::ManuallyDrop::new(self).handle
    }

    pub fn size(&self) -> usize {
        // SAFETY: both handles are valid.
        unsafe { size_of_cache(self.device, self.handle) }
    }

    pub fn data(&self) -> VkResult<Vec<u8>> {
        let mut size = self.size();
        let mut blob = crate::guest::buffer(size)?;
        let get = self.device.fp_v1_0().get_pipeline_cache_data;
        // SAFETY: both handles are valid, and the buffer has that size.
        unsafe { get(self.device.handle(), self.handle, &mut size, blob.as_mut_ptr().cast()) }.result()?;
        blob.truncate(size);
        Ok(blob)
    }
}

impl Drop for Cache<'_> {
    fn drop(&mut self) {
        // SAFETY: the cache is ours, and no pipeline needs the one that it was created with.
        unsafe { self.device.destroy_pipeline_cache(self.handle, None) }
    }
}

/// The size of a cache's data, or 0 if the driver will not say.
///
/// # Safety
/// Both handles are valid.
pub unsafe fn size_of_cache(device: &ash::Device, cache: vk::PipelineCache) -> usize {
    let mut size = 0;
    // SAFETY: the caller's promise.
    let asked = unsafe { (device.fp_v1_0().get_pipeline_cache_data)(device.handle(), cache, &mut size, null_mut()) };
    asked.result_with_success(size).unwrap_or(0)
}
