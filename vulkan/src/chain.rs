//! Reading a `pNext` chain, and changing a copy of it. The caller's own may be in read-only memory.

use ash::vk::{self, TaggedStructure};
use std::ffi::c_void;
use std::{iter, ptr, slice};

type Node<'a> = vk::BaseInStructure<'a>;

/// # Safety
/// `head` is null, or the start of a chain that lasts for `'a`.
pub unsafe fn nodes<'a>(head: *const c_void) -> impl Iterator<Item = *const Node<'a>> {
    let present = |node: *const Node<'a>| (!node.is_null()).then_some(node);
    // SAFETY: the caller's promise.
    iter::successors(present(head.cast()), move |&node| present(unsafe { (*node).p_next }))
}

/// # Safety
/// As for [`nodes`].
pub unsafe fn find<'a, T: TaggedStructure>(head: *const c_void) -> Option<&'a T> {
    // SAFETY: the caller's promise, and a node has the type that it says.
    unsafe { nodes(head).find(|&node| (*node).s_type == T::STRUCTURE_TYPE).map(|node| &*node.cast()) }
}

/// An array that Vulkan gives as a count and a pointer, which may be null when the count is 0.
///
/// # Safety
/// `first` is valid for `count` items, for `'a`.
pub unsafe fn items<'a, T>(first: *const T, count: u32) -> &'a [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { slice::from_raw_parts(first, count as usize) } }
}

/// Holds the structures that have been added to a chain, or copied from it. They never move.
#[derive(Default)]
pub struct Copies(Vec<Vec<u64>>);

impl Copies {
    /// Puts `structure` at the start of a chain.
    pub fn prepend<T: TaggedStructure + Copy>(&mut self, head: &mut *const c_void, structure: T) {
        // SAFETY: the size is the structure's own, and it starts as a node does.
        unsafe {
            let node = self.copy((&raw const structure).cast(), size_of::<T>());
            (*node).p_next = head.cast();
            *head = node.cast();
        }
    }

    /// Replaces a chain's start by copies, as far as its `T`, and gives that to be changed.
    /// It gives `None` if a structure of unknown size is in the way. The chain then means what it did.
    ///
    /// # Safety
    /// As for [`nodes`].
    pub unsafe fn edit<T: TaggedStructure>(&mut self, head: &mut *const c_void) -> Option<&mut T> {
        let mut link: *mut *const Node<'_> = ptr::from_mut(head).cast();
        // SAFETY: the caller's promise; `link` is in `head` or in a copy; and each copy has its type's size.
        unsafe {
            loop {
                let s_type = (*link).as_ref()?.s_type;
                let is_wanted = s_type == T::STRUCTURE_TYPE;
                let node = self.copy(*link, if is_wanted { size_of::<T>() } else { size_of_structure(s_type)? });
                *link = node;
                if is_wanted {
                    return Some(&mut *node.cast());
                }
                link = &raw mut (*node).p_next;
            }
        }
    }

    unsafe fn copy<'a>(&mut self, node: *const Node<'a>, size: usize) -> *mut Node<'a> {
        let mut words = vec![0; size.div_ceil(size_of::<u64>())];
        let copy = words.as_mut_ptr().cast::<u8>();
        self.0.push(words);
        // SAFETY: the caller has `size` bytes at `node`.
        unsafe { copy.copy_from_nonoverlapping(node.cast(), size) };
        copy.cast()
    }
}

macro_rules! size_among {
    ($s_type:expr, $($name:ident)*) => {
        [$((vk::$name::STRUCTURE_TYPE, size_of::<vk::$name<'_>>())),*]
            .into_iter()
            .find_map(|(known, size)| (known == $s_type).then_some(size))
    };
}

/// The structures of a pipeline's create info that are understood here.
pub fn size_of_pipeline_structure(s_type: vk::StructureType) -> Option<usize> {
    size_among! { s_type,
        GraphicsPipelineLibraryCreateInfoEXT PipelineCreateFlags2CreateInfoKHR PipelineCreationFeedbackCreateInfo
        PipelineDiscardRectangleStateCreateInfoEXT PipelineFragmentShadingRateStateCreateInfoKHR
        PipelineLibraryCreateInfoKHR PipelineRenderingCreateInfo PipelineRobustnessCreateInfoEXT
        RenderingAttachmentLocationInfoKHR RenderingInputAttachmentIndexInfoKHR
    }
}

/// Those, and what programs most often put before `VkPhysicalDeviceVulkan13Features`.
fn size_of_structure(s_type: vk::StructureType) -> Option<usize> {
    const VULKAN_1_4_FEATURES: vk::StructureType = vk::StructureType::from_raw(55);
    match s_type {
        // A function's number, and a pointer.
        vk::StructureType::LOADER_DEVICE_CREATE_INFO => Some(size_of::<Node<'_>>() + 2 * size_of::<usize>()),
        VULKAN_1_4_FEATURES => Some(size_of::<Node<'_>>() + 21 * size_of::<vk::Bool32>()),
        _ => size_of_pipeline_structure(s_type).or(size_among! { s_type,
            DeviceGroupDeviceCreateInfo PhysicalDeviceFeatures2 PhysicalDeviceVulkan11Features
            PhysicalDeviceVulkan12Features PhysicalDeviceAccelerationStructureFeaturesKHR
            PhysicalDeviceDescriptorBufferFeaturesEXT PhysicalDeviceExtendedDynamicStateFeaturesEXT
            PhysicalDeviceExtendedDynamicState2FeaturesEXT PhysicalDeviceExtendedDynamicState3FeaturesEXT
            PhysicalDeviceFragmentShadingRateFeaturesKHR PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT
            PhysicalDeviceMaintenance5FeaturesKHR PhysicalDeviceMemoryPriorityFeaturesEXT
            PhysicalDeviceMeshShaderFeaturesEXT PhysicalDevicePresentIdFeaturesKHR PhysicalDevicePresentWaitFeaturesKHR
            PhysicalDeviceRayQueryFeaturesKHR PhysicalDeviceRayTracingPipelineFeaturesKHR
            PhysicalDeviceRobustness2FeaturesEXT PhysicalDeviceShaderModuleIdentifierFeaturesEXT
        }),
    }
}
