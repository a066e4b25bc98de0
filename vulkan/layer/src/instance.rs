//! Instances.

use crate::device;
use crate::known::{INSTANCES, Instance};
use crate::loader::{entry_point, link};
use ash::vk;
use std::ffi::{CStr, c_char};
use std::mem::transmute;

pub unsafe extern "system" fn get_proc_addr(instance: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: by contract.
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"vkGetInstanceProcAddr" => entry_point!(get_proc_addr as vk::PFN_vkGetInstanceProcAddr),
        b"vkCreateInstance" => entry_point!(create as vk::PFN_vkCreateInstance),
        b"vkDestroyInstance" => entry_point!(destroy as vk::PFN_vkDestroyInstance),
        b"vkCreateDevice" => entry_point!(device::create as vk::PFN_vkCreateDevice),
        b"vkGetDeviceProcAddr" => entry_point!(device::get_proc_addr as vk::PFN_vkGetDeviceProcAddr),
        // SAFETY: by contract.
        _ => unsafe { (INSTANCES.get(instance)?.get_proc_addr)(instance, name) },
    }
}

unsafe extern "system" fn create(
    info: *const vk::InstanceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    instance: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: by contract.
    unsafe {
        let below = link((*info).p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO).and_then(|(link, advance)| {
            advance();
            let create = (link.get_instance_proc_addr)(vk::Instance::null(), c"vkCreateInstance".as_ptr())?;
            Some((
                link.get_instance_proc_addr,
                transmute::<unsafe extern "system" fn(), vk::PFN_vkCreateInstance>(create),
            ))
        });
        let Some((get_proc_addr, create)) = below else { return vk::Result::ERROR_INITIALIZATION_FAILED };

        // The extension needs Vulkan 1.1, which has all of 1.0. The loader lowers it again for a driver that lacks it.
        let application = (*info).p_application_info.as_ref().copied().unwrap_or_default();
        let api_version = application.api_version.max(vk::API_VERSION_1_1);
        let application = application.api_version(api_version);
        let result = create(&(*info).application_info(&application), allocator, instance);
        if result == vk::Result::SUCCESS {
            let below = ash::Instance::load(&ash::StaticFn { get_instance_proc_addr: get_proc_addr }, *instance);
            INSTANCES.insert(*instance, Instance { below, api_version, get_proc_addr });
        }
        result
    }
}

unsafe extern "system" fn destroy(instance: vk::Instance, allocator: *const vk::AllocationCallbacks<'_>) {
    // SAFETY: by contract.
    unsafe {
        if let Some(known) = INSTANCES.remove(instance) {
            (known.below.fp_v1_0().destroy_instance)(instance, allocator);
        }
    }
}
