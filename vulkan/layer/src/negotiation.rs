//! The loader's first call to a layer.

use ash::vk;
use std::ffi::c_void;

const INTERFACE_VERSION: u32 = 2;

/// `VkNegotiateLayerInterface`.
#[repr(C)]
pub struct Negotiation {
    s_type: u32,
    p_next: *mut c_void,
    version: u32,
    get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    get_physical_device_proc_addr: vk::PFN_vkVoidFunction,
}

/// `vkNegotiateLoaderLayerInterfaceVersion`. Under that name, a preloaded library would hide other layers' own.
#[unsafe(no_mangle)]
pub extern "system" fn shadercache_negotiate_layer(negotiation: Option<&mut Negotiation>) -> vk::Result {
    let Some(negotiation) = negotiation.filter(|loader| loader.version >= INTERFACE_VERSION) else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    negotiation.version = INTERFACE_VERSION;
    negotiation.get_instance_proc_addr = Some(crate::instance::get_proc_addr);
    negotiation.get_device_proc_addr = Some(crate::device::get_proc_addr);
    negotiation.get_physical_device_proc_addr = None;
    vk::Result::SUCCESS
}
