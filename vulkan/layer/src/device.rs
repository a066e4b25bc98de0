//! Devices.

use crate::known::{DEVICES, Device, INSTANCES};
use crate::loader::{entry_point, link};
use crate::pipelines;
use ash::vk;
use shadercache_core::{Options, Store};
use shadercache_runtime::{Event, FinishAtExit, RunCounts, contain};
use shadercache_vulkan::Gpu;
use shadercache_vulkan::for_layer::{Setup, Unused, enables};
use std::ffi::{CStr, c_char};
use std::io::Write;
use std::mem::transmute;
use std::sync::{LazyLock, RwLock};

/// The calls that come with the extensions which the layer may add.
#[rustfmt::skip]
const ADDED_CALLS: [(&CStr, &[&str]); 4] = [
    (ash::khr::create_renderpass2::NAME, &["CreateRenderPass2", "CmdBeginRenderPass2", "CmdNextSubpass2", "CmdEndRenderPass2"]),
    (ash::khr::dynamic_rendering::NAME, &["CmdBeginRendering", "CmdEndRendering"]),
    (ash::khr::maintenance5::NAME, &[
        "CmdBindIndexBuffer2", "GetRenderingAreaGranularity", "GetDeviceImageSubresourceLayout", "GetImageSubresourceLayout2",
    ]),
    (PIPELINE_BINARY, &[
        "GetPipelineKey", "CreatePipelineBinaries", "DestroyPipelineBinary", "GetPipelineBinaryData", "ReleaseCapturedPipelineData",
    ]),
];
const PIPELINE_BINARY: &CStr = c"VK_KHR_pipeline_binary";

pub unsafe extern "system" fn get_proc_addr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: by contract.
    let (known, text) = unsafe { (DEVICES.get(device)?, CStr::from_ptr(name).to_str().ok()?) };
    let of_extension = text.strip_prefix("vk").and_then(|call| call.strip_suffix("KHR"));
    match text {
        "vkGetDeviceProcAddr" => entry_point!(get_proc_addr as vk::PFN_vkGetDeviceProcAddr),
        "vkDestroyDevice" => entry_point!(destroy as vk::PFN_vkDestroyDevice),
        _ if of_extension.is_some_and(|call| known.hidden_calls.contains(&call)) => None,
        _ => {
            // SAFETY: by contract.
            let below = unsafe { (known.get_proc_addr)(device, name) }?;
            known.cache.as_ref().and_then(|_| pipelines::entry_point_named(text)).or(Some(below))
        }
    }
}

fn store() -> &'static Store {
    static STORE: LazyLock<(Store, FinishAtExit)> = LazyLock::new(|| {
        let store = Store::open(&Options::default());
        let at_exit = FinishAtExit::new(&store);
        (store, at_exit)
    });
    &STORE.0
}

pub unsafe extern "system" fn create(
    physical_device: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    device: *mut vk::Device,
) -> vk::Result {
    const FAILED: vk::Result = vk::Result::ERROR_INITIALIZATION_FAILED;
    // SAFETY: by contract.
    unsafe {
        let (info, Some(instance)) = (&*info, INSTANCES.get(physical_device)) else { return FAILED };
        let Some((link, advance)) = link(info.p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO) else {
            return FAILED;
        };
        let create = (link.get_instance_proc_addr)(instance.below.handle(), c"vkCreateDevice".as_ptr());
        let (Some(create), Some(get_proc_addr)) = (create, link.get_device_proc_addr) else { return FAILED };
        let create = transmute::<unsafe extern "system" fn(), vk::PFN_vkCreateDevice>(create);

        // The link is advanced before the chain is copied, and again for each try, as the layers below move it on.
        advance();
        let calls = ash::InstanceFnV1_0 { get_device_proc_addr: get_proc_addr, ..instance.below.fp_v1_0().clone() };
        let below = &instance.below;
        let below =
            ash::Instance::from_parts_1_3(below.handle(), calls, below.fp_v1_1().clone(), below.fp_v1_3().clone());
        // The loader has put its own object there, for the lowest of its functions to find.
        let loaders = *device;
        let create = |info: &vk::DeviceCreateInfo<'_>| {
            advance();
            *device = loaders;
            create(physical_device, info, allocator, device).result()?;
            Ok(ash::Device::load(below.fp_v1_0(), *device))
        };

        let gpu = Gpu { instance: &below, api_version: instance.api_version, physical_device };
        let weighed = contain(|| match enables(info, PIPELINE_BINARY) {
            true => Ok((create(info)?, Err(Event::OwnBinaries))),
            false => Setup::new(store(), gpu, true)
                .create_device(info, create)
                .map(|(made, cache)| (made, cache.map_err(event))),
        });
        let (below, cache) = match weighed.unwrap_or_else(|| Ok((create(info)?, Err(Event::Vulkan)))) {
            Ok(created) => created,
            Err(error) => return error,
        };
        contain(|| report(cache.as_ref().err().copied()));
        let added = ADDED_CALLS.iter().filter(|(extension, _)| cache.is_ok() && !enables(info, extension));
        let hidden_calls = added.flat_map(|(_, calls)| calls.iter().copied()).collect();
        let program_caches = RwLock::default();
        DEVICES.insert(*device, Device { below, get_proc_addr, cache: cache.ok(), program_caches, hidden_calls });
        vk::Result::SUCCESS
    }
}

fn event(why: Unused) -> Event {
    match why {
        Unused::NoExtension => Event::NoPipelineBinary,
        Unused::PrefersOwnCache => Event::PrefersOwnCache,
        Unused::Off => Event::StoreOff,
        Unused::Aside(why) => why.into(),
    }
}

fn report(aside: Option<Event>) {
    RunCounts::count_in_run(aside.unwrap_or(Event::Installed));
    let is_logging = std::env::var_os("SHADERCACHE_LOG").is_some_and(|log| !log.is_empty() && log != "0");
    if let Some((_, reason)) = Event::REASONS.iter().find(|(event, _)| is_logging && Some(*event) == aside) {
        let _ = writeln!(std::io::stderr(), "shadercache: the Vulkan layer does not use the cache: {reason}");
    }
}

unsafe extern "system" fn destroy(device: vk::Device, allocator: *const vk::AllocationCallbacks<'_>) {
    // SAFETY: by contract.
    unsafe {
        if let Some(known) = DEVICES.remove(device) {
            pipelines::destroy_shadows(&known);
            (known.below.fp_v1_0().destroy_device)(device, allocator);
        }
    }
}
