//! Creating a device whose pipelines can be cached one by one.

use crate::chain::{Copies, find, items};
use crate::driver::{Driver, Gpu, Hints};
use crate::extension;
use crate::features::{enable_cache_control, enables};
use crate::per_pipeline::PerPipeline;
use ash::prelude::VkResult;
use ash::{ext, khr, nv, vk};
use shadercache_core::Store;
use shadercache_runtime::{Aside, History};
use std::ffi::CStr;

/// The extension, all that it depends on in Vulkan 1.1, and the means to ask whether a cache has a pipeline.
const EXTENSIONS: [&CStr; 6] = [
    extension::NAME,
    khr::maintenance5::NAME,
    khr::dynamic_rendering::NAME,
    khr::depth_stencil_resolve::NAME,
    khr::create_renderpass2::NAME,
    ext::pipeline_creation_cache_control::NAME,
];

/// Why a device's pipelines are not cached one by one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unused {
    /// The driver lacks the extension, or the device does not have it enabled.
    NoExtension,
    /// The driver prefers its own cache, which is on.
    PrefersOwnCache,
    /// The store is off.
    Off,
    /// The program is better off with the driver's own cache.
    Aside(Aside),
}

/// A store and a GPU, before there is a device.
pub struct Setup<'a> {
    pub(crate) store: &'a Store,
    pub(crate) gpu: Gpu<'a>,
    pub(crate) driver: Driver,
    /// Whether a program that knows nothing of this may also compile by ways that are not cached here.
    is_layer: bool,
}

impl<'a> Setup<'a> {
    /// # Safety
    /// The handles are valid, and the version is true.
    pub unsafe fn new(store: &'a Store, gpu: Gpu<'a>, is_layer: bool) -> Self {
        // SAFETY: the caller's promise.
        Self { store, gpu, driver: unsafe { Driver::of(gpu) }, is_layer }
    }

    /// Has `create` make the device, with what caching needs added to `info`. If that fails, it is given `info` itself.
    ///
    /// # Safety
    /// `info` is valid for this GPU, and `create` makes a device from what it is given.
    pub unsafe fn create_device(
        &self,
        info: &vk::DeviceCreateInfo<'_>,
        mut create: impl FnMut(&vk::DeviceCreateInfo<'_>) -> VkResult<ash::Device>,
    ) -> VkResult<(ash::Device, Result<PerPipeline, Unused>)> {
        let (hints, history) = match self.weigh() {
            Ok(weighed) => weighed,
            Err(why) => return Ok((create(info)?, Err(why))),
        };
        // SAFETY: the caller's promise. `names` and `copies` outlive every use of `amended`.
        unsafe {
            let mut names = items(info.pp_enabled_extension_names, info.enabled_extension_count).to_vec();
            let missing = EXTENSIONS.iter().filter(|name| self.driver.has(name) && !enables(info, name));
            names.extend(missing.map(|name| name.as_ptr()));
            let (mut amended, mut copies) = (info.enabled_extension_names(&names), Copies::default());
            let head = &mut amended.p_next;
            if self.driver.has(ext::pipeline_creation_cache_control::NAME) {
                enable_cache_control(&mut copies, head);
            }
            if find::<extension::Features>(*head).is_none() {
                copies.prepend(head, extension::Features { pipeline_binaries: vk::TRUE, ..Default::default() });
            }
            if self.can_do_without_own_cache(hints, info) && find::<extension::InternalCacheControl>(*head).is_none() {
                copies.prepend(head, extension::InternalCacheControl { disable: vk::TRUE, ..Default::default() });
            }
            let Ok(device) = create(&amended) else { return Ok((create(info)?, Err(Unused::NoExtension))) };
            let cache = self.attach_weighed(&device, &amended, hints, history);
            Ok((device, cache))
        }
    }

    /// For a device that has been made already, from `info`.
    pub(crate) unsafe fn attach(
        &self,
        device: &ash::Device,
        info: &vk::DeviceCreateInfo<'_>,
    ) -> Result<PerPipeline, Unused> {
        let (hints, history) = self.weigh()?;
        // SAFETY: the caller's promise.
        unsafe { self.attach_weighed(device, info, hints, history) }
    }

    fn weigh(&self) -> Result<(Hints, History), Unused> {
        if self.store.off().is_some() {
            return Err(Unused::Off);
        }
        let hints = self.driver.hints.ok_or(Unused::NoExtension)?;
        let history = History::of_vulkan(self.store, &self.driver.label, &self.driver.gpu_name);
        history.reason_to_stand_aside(self.driver.is_mesa).map_or(Ok((hints, history)), |why| Err(Unused::Aside(why)))
    }

    unsafe fn can_do_without_own_cache(&self, hints: Hints, info: &vk::DeviceCreateInfo<'_>) -> bool {
        // Mesa caches no shader object and defers nothing. Another driver may, and then needs its cache.
        let other_ways = [ext::shader_object::NAME, khr::deferred_host_operations::NAME, nv::ray_tracing::NAME];
        // SAFETY: the caller's promise.
        let has_other_ways = other_ways.iter().any(|name| unsafe { enables(info, name) });
        hints.can_disable_own_cache
            && !hints.has_precompiled
            && !(self.is_layer && has_other_ways && !self.driver.is_mesa)
    }

    unsafe fn attach_weighed(
        &self,
        device: &ash::Device,
        info: &vk::DeviceCreateInfo<'_>,
        hints: Hints,
        history: History,
    ) -> Result<PerPipeline, Unused> {
        // SAFETY: the caller's promise.
        unsafe {
            let has_feature =
                find::<extension::Features>(info.p_next).is_some_and(|has| has.pipeline_binaries == vk::TRUE);
            let control = find::<extension::InternalCacheControl>(info.p_next);
            if !has_feature || !enables(info, extension::NAME) {
                Err(Unused::NoExtension)
            } else if hints.prefers_own_cache && control.is_none_or(|control| control.disable == vk::FALSE) {
                Err(Unused::PrefersOwnCache)
            } else {
                PerPipeline::new(self.store, self.gpu, &self.driver, device, info, hints, history)
                    .ok_or(Unused::NoExtension)
            }
        }
    }
}
