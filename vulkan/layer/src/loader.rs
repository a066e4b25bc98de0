//! The loader's interface to its layers, as `vk_layer.h` declares it.

use ash::vk;
use shadercache_vulkan::for_layer::nodes;
use std::ffi::c_void;

const LINK_INFO: u32 = 0;

/// `VkLayerInstanceLink` or `VkLayerDeviceLink`: how to reach what is below a layer.
#[repr(C)]
pub struct Link {
    next: *const Link,
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// Only a device's link has it.
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// The start of `VkLayerInstanceCreateInfo` and `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct Links {
    s_type: vk::StructureType,
    p_next: *const c_void,
    function: u32,
    first: *const Link,
}

/// This layer's link in a create info, and a function that leaves the next layer's in its place.
///
/// # Safety
/// `chain` is that of a create info from the loader, which outlives both.
pub unsafe fn link<'a>(chain: *const c_void, s_type: vk::StructureType) -> Option<(&'a Link, impl Fn())> {
    // SAFETY: the caller's promise. The loader makes this structure for its layers to change.
    unsafe {
        let mut of_loader =
            nodes(chain).filter(|&node| (*node).s_type == s_type).map(|node| node.cast::<Links>().cast_mut());
        let links = of_loader.find(|&links| (*links).function == LINK_INFO)?;
        let link = (*links).first.as_ref()?;
        Some((link, move || (*links).first = link.next))
    }
}

/// A function of ours, as the loader takes it. The type is named so that the compiler checks the signature.
macro_rules! entry_point {
    ($function:path as $type:ty) => {
        // SAFETY: whoever asks for a function by name calls it by that name's type.
        Some(unsafe { std::mem::transmute::<$type, unsafe extern "system" fn()>($function) })
    };
}
pub(crate) use entry_point;
