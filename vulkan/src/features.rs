//! What a device's create info enables.

use crate::chain::{Copies, find, items};
use ash::vk;
use std::ffi::{CStr, c_void};

/// # Safety
/// `info` is valid.
pub unsafe fn enables(info: &vk::DeviceCreateInfo<'_>, name: &CStr) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        items(info.pp_enabled_extension_names, info.enabled_extension_count)
            .iter()
            .any(|&each| CStr::from_ptr(each) == name)
    }
}

type CacheControl<'a> = vk::PhysicalDevicePipelineCreationCacheControlFeatures<'a>;
type Vulkan13<'a> = vk::PhysicalDeviceVulkan13Features<'a>;

/// Whether `FAIL_ON_PIPELINE_COMPILE_REQUIRED` may be used on a device with this chain.
pub unsafe fn has_cache_control(head: *const c_void) -> bool {
    // SAFETY: the caller's promise.
    let (alone, in_1_3) = unsafe { (find::<CacheControl<'_>>(head), find::<Vulkan13<'_>>(head)) };
    alone.is_some_and(|has| has.pipeline_creation_cache_control == vk::TRUE)
        || in_1_3.is_some_and(|has| has.pipeline_creation_cache_control == vk::TRUE)
}

/// A chain may have only one of the two structures with this feature. If that cannot be reached, it stays off.
pub unsafe fn enable_cache_control(copies: &mut Copies, head: &mut *const c_void) {
    // SAFETY: the caller's promise.
    unsafe {
        let feature = if find::<Vulkan13<'_>>(*head).is_some() {
            copies.edit::<Vulkan13<'_>>(head).map(|features| &mut features.pipeline_creation_cache_control)
        } else {
            if find::<CacheControl<'_>>(*head).is_none() {
                copies.prepend(head, CacheControl::default());
            }
            copies.edit::<CacheControl<'_>>(head).map(|features| &mut features.pipeline_creation_cache_control)
        };
        if let Some(feature) = feature {
            *feature = vk::TRUE;
        }
    }
}
