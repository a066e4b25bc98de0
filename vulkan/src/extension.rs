//! The declarations of `VK_KHR_pipeline_binary`, which is newer than ash 0.38.

use ash::vk;
use std::ffi::{CStr, c_void};
use std::mem::transmute;

pub const NAME: &CStr = c"VK_KHR_pipeline_binary";
pub const CAPTURE_DATA: vk::PipelineCreateFlags2KHR = vk::PipelineCreateFlags2KHR::from_raw(1 << 31);

/// `VkPipelineBinaryKHR`.
pub type Binary = u64;

/// Declares structures whose default is zeros under the right `sType`.
macro_rules! structures {
    ($($name:ident = $number:literal { $($field:ident: $type:ty),* })*) => {$(
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $name {
            pub s_type: vk::StructureType,
            pub p_next: *const c_void,
            $(pub $field: $type),*
        }

        // SAFETY: the structure starts as every one of Vulkan's does.
        unsafe impl vk::TaggedStructure for $name {
            const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw($number);
        }

        impl Default for $name {
            fn default() -> Self {
                // SAFETY: every field is a number, a handle or a raw pointer.
                Self { s_type: <Self as vk::TaggedStructure>::STRUCTURE_TYPE, ..unsafe { std::mem::zeroed() } }
            }
        }
    )*};
}

structures! {
    Features = 1000483000 { pipeline_binaries: vk::Bool32 }
    BinaryCreateInfo = 1000483001 { keys_and_data: *const KeysAndData, pipeline: vk::Pipeline, info: *const PipelineInfo }
    BinaryInfo = 1000483002 { count: u32, binaries: *const Binary }
    Key = 1000483003 { size: u32, bytes: [u8; 32] }
    Properties = 1000483004 {
        internal_cache: vk::Bool32, internal_cache_control: vk::Bool32, prefers_internal_cache: vk::Bool32,
        precompiled_internal_cache: vk::Bool32, compressed_data: vk::Bool32
    }
    ReleaseInfo = 1000483005 { pipeline: vk::Pipeline }
    DataInfo = 1000483006 { binary: Binary }
    PipelineInfo = 1000483007 {}
    InternalCacheControl = 1000483008 { disable: vk::Bool32 }
    HandlesInfo = 1000483009 { count: u32, binaries: *mut Binary }
}

#[repr(C)]
pub struct Data {
    pub size: usize,
    pub bytes: *const u8,
}

#[repr(C)]
pub struct KeysAndData {
    pub count: u32,
    pub keys: *const Key,
    pub data: *const Data,
}

impl Key {
    pub fn new(key: &[u8]) -> Option<Self> {
        let mut new = Self { size: key.len() as u32, ..Self::default() };
        new.bytes.get_mut(..key.len())?.copy_from_slice(key);
        Some(new)
    }

    pub fn as_slice(&self) -> &[u8] {
        &self.bytes[..self.bytes.len().min(self.size as usize)]
    }
}

pub type Allocator<'a> = Option<&'a vk::AllocationCallbacks<'a>>;

pub struct Calls {
    pub get_key: unsafe extern "system" fn(vk::Device, Option<&PipelineInfo>, &mut Key) -> vk::Result,
    pub create: unsafe extern "system" fn(vk::Device, &BinaryCreateInfo, Allocator<'_>, &mut HandlesInfo) -> vk::Result,
    pub destroy: unsafe extern "system" fn(vk::Device, Binary, Allocator<'_>),
    pub get_data: unsafe extern "system" fn(vk::Device, &DataInfo, &mut Key, &mut usize, *mut u8) -> vk::Result,
    pub release: unsafe extern "system" fn(vk::Device, &ReleaseInfo, Allocator<'_>) -> vk::Result,
}

impl Calls {
    /// # Safety
    /// `device` belongs to `instance`.
    #[allow(clippy::missing_transmute_annotations, reason = "the fields have the types")]
    pub unsafe fn load(instance: &ash::Instance, device: vk::Device) -> Option<Self> {
        // SAFETY: each field has the signature that the specification gives its function.
        unsafe {
            let find = |name: &CStr| instance.get_device_proc_addr(device, name.as_ptr());
            Some(Self {
                get_key: transmute(find(c"vkGetPipelineKeyKHR")?),
                create: transmute(find(c"vkCreatePipelineBinariesKHR")?),
                destroy: transmute(find(c"vkDestroyPipelineBinaryKHR")?),
                get_data: transmute(find(c"vkGetPipelineBinaryDataKHR")?),
                release: transmute(find(c"vkReleaseCapturedPipelineDataKHR")?),
            })
        }
    }
}
