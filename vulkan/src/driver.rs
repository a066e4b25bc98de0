//! What a driver says of itself.

use crate::extension;
use ash::vk;
use std::ffi::CStr;

/// The GPU that a device is made on.
#[derive(Clone, Copy)]
pub struct Gpu<'a> {
    /// The instance.
    pub instance: &'a ash::Instance,
    /// The `apiVersion` that the instance was created with. Below Vulkan 1.1, all pipelines share one blob.
    pub api_version: u32,
    /// One of the instance's physical devices.
    pub physical_device: vk::PhysicalDevice,
}

pub struct Driver {
    /// For people.
    pub label: String,
    /// The GPU's name, which a driver update leaves as it is.
    pub gpu_name: String,
    /// All that the data of a `VkPipelineCache` depends on.
    pub cache_identity: Vec<u8>,
    pub id: vk::DriverId,
    pub is_mesa: bool,
    extensions: Vec<vk::ExtensionProperties>,
    /// `None` without the extension.
    pub hints: Option<Hints>,
}

/// `VkPhysicalDevicePipelineBinaryPropertiesKHR`.
#[derive(Clone, Copy)]
pub struct Hints {
    pub can_disable_own_cache: bool,
    pub prefers_own_cache: bool,
    pub has_precompiled: bool,
    pub is_compressed: bool,
}

impl Driver {
    /// # Safety
    /// The handles are valid, and the version is true.
    pub unsafe fn of(Gpu { instance, api_version, physical_device }: Gpu<'_>) -> Self {
        let text = |text: Result<&CStr, _>| text.unwrap_or_default().to_string_lossy().into_owned();
        // SAFETY: the caller's promise. A structure is asked for only if the driver has its extension.
        unsafe {
            let basics = instance.get_physical_device_properties(physical_device);
            let numbers = [basics.vendor_id, basics.device_id, basics.driver_version].map(u32::to_le_bytes);
            let mut driver = Self {
                label: text(basics.device_name_as_c_str()),
                gpu_name: text(basics.device_name_as_c_str()),
                cache_identity: [numbers.as_flattened(), &basics.pipeline_cache_uuid].concat(),
                id: vk::DriverId::default(),
                is_mesa: false,
                extensions: instance.enumerate_device_extension_properties(physical_device).unwrap_or_default(),
                hints: None,
            };
            let has_names = basics.api_version >= vk::API_VERSION_1_2 || driver.has(ash::khr::driver_properties::NAME);
            if api_version.min(basics.api_version) < vk::API_VERSION_1_1 || !has_names || !driver.has(extension::NAME) {
                return driver;
            }
            let mut hints = extension::Properties::default();
            let mut names =
                vk::PhysicalDeviceDriverProperties { p_next: (&raw mut hints).cast(), ..Default::default() };
            let mut all = vk::PhysicalDeviceProperties2 { p_next: (&raw mut names).cast(), ..Default::default() };
            instance.get_physical_device_properties2(physical_device, &mut all);

            // A loader that takes the program for Vulkan 1.0 may answer for the driver, and skip the chain.
            if names.driver_id == vk::DriverId::default() {
                return driver;
            }
            let version = text(names.driver_info_as_c_str());
            (driver.id, driver.is_mesa) = (names.driver_id, version.contains("Mesa"));
            driver.label = format!("{}, {version}", driver.gpu_name);
            driver.hints = Some(Hints {
                can_disable_own_cache: hints.internal_cache_control == vk::TRUE,
                prefers_own_cache: hints.prefers_internal_cache == vk::TRUE,
                // ANV and NVK say so even of an empty cache. Mesa's variables tell the truth.
                has_precompiled: hints.precompiled_internal_cache == vk::TRUE && !driver.is_mesa,
                is_compressed: hints.compressed_data == vk::TRUE,
            });
            driver
        }
    }

    pub fn has(&self, name: &CStr) -> bool {
        self.extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
    }
}
