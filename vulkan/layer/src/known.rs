//! What the layer knows of each instance and device.

use ash::vk;
use shadercache_vulkan::for_layer::{PerPipeline, ProgramCache};
use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

pub static INSTANCES: Registry<Instance> = Registry::new();

pub struct Instance {
    /// The calls of what is below this layer.
    pub below: ash::Instance,
    pub api_version: u32,
    pub get_proc_addr: vk::PFN_vkGetInstanceProcAddr,
}

pub static DEVICES: Registry<Device> = Registry::new();

pub struct Device {
    /// The calls of what is below this layer.
    pub below: ash::Device,
    pub get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    /// `None` if the layer stands aside.
    pub cache: Option<PerPipeline>,
    pub program_caches: RwLock<HashMap<vk::PipelineCache, Arc<ProgramCache>>>,
    /// A program may take a function for the sign that it has enabled an extension.
    pub hidden_calls: Vec<&'static str>,
}

pub struct Registry<T>(RwLock<Vec<(usize, Arc<T>)>>);

/// A dispatchable handle points to the address of the loader's table, which an object shares with its children.
unsafe fn table_of(handle: impl vk::Handle) -> usize {
    // SAFETY: the caller has a dispatchable handle that is valid or null.
    unsafe { (handle.as_raw() as *const usize).as_ref() }.copied().unwrap_or(0)
}

/// Each method needs a dispatchable handle that is valid or null.
impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self(RwLock::new(Vec::new()))
    }

    pub unsafe fn insert(&self, handle: impl vk::Handle, value: T) {
        // SAFETY: the caller's promise.
        let table = unsafe { table_of(handle) };
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        // A layer above may have failed after this one, and never destroyed its object.
        all.retain(|(other, _)| *other != table);
        all.push((table, Arc::new(value)));
    }

    pub unsafe fn get(&self, handle: impl vk::Handle) -> Option<Arc<T>> {
        // SAFETY: the caller's promise.
        let table = unsafe { table_of(handle) };
        let all = self.0.read().unwrap_or_else(PoisonError::into_inner);
        all.iter().find(|(other, _)| *other == table).map(|(_, value)| value.clone())
    }

    pub unsafe fn remove(&self, handle: impl vk::Handle) -> Option<Arc<T>> {
        // SAFETY: the caller's promise.
        let table = unsafe { table_of(handle) };
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let index = all.iter().position(|(other, _)| *other == table)?;
        Some(all.swap_remove(index).1)
    }
}
