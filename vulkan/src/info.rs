//! The three kinds of create info, as one.

use crate::chain::{Copies, find, items};
use crate::extension::{Allocator, CAPTURE_DATA};
use ash::prelude::VkResult;
use ash::vk::{self, PipelineCreateFlags2KHR as Flags, PipelineCreationFeedbackFlags as Feedback};
use std::ffi::c_void;
use std::time::Duration;
use std::{ptr, slice};

/// `VkGraphicsPipelineCreateInfo`, `VkComputePipelineCreateInfo` or `VkRayTracingPipelineCreateInfoKHR`.
pub trait CreateInfo: Info {}

impl<I: Info> CreateInfo for I {}

/// A device, with the calls that create pipelines.
#[derive(Clone)]
pub struct Device {
    pub core: ash::Device,
    ray_tracing: vk::PFN_vkCreateRayTracingPipelinesKHR,
}

impl Device {
    pub fn new(instance: &ash::Instance, device: &ash::Device) -> Self {
        let ray_tracing = ash::khr::ray_tracing_pipeline::Device::new(instance, device);
        Self { core: device.clone(), ray_tracing: ray_tracing.fp().create_ray_tracing_pipelines_khr }
    }
}

/// The fields that every kind has.
pub struct Common<'a> {
    pub next: &'a mut *const c_void,
    pub flags: &'a mut vk::PipelineCreateFlags,
    pub base: &'a mut vk::Pipeline,
    pub base_index: &'a mut i32,
}

/// Every `unsafe` method needs create infos that are valid for the device.
pub trait Info: Copy {
    const IS_RAY_TRACING: bool = false;

    fn common(&mut self) -> Common<'_>;

    unsafe fn stages(&self) -> &[vk::PipelineShaderStageCreateInfo<'_>];

    /// The driver's own call. `pipelines` is as long as `infos`.
    unsafe fn create_all(
        device: &Device,
        cache: vk::PipelineCache,
        infos: &[Self],
        allocator: Allocator<'_>,
        pipelines: &mut [vk::Pipeline],
    ) -> vk::Result;

    unsafe fn create(
        &self,
        device: &Device,
        cache: vk::PipelineCache,
        allocator: Allocator<'_>,
    ) -> VkResult<vk::Pipeline> {
        let mut pipeline = [vk::Pipeline::null()];
        // SAFETY: the caller's promise.
        unsafe { Self::create_all(device, cache, slice::from_ref(self), allocator, &mut pipeline) }.result()?;
        Ok(pipeline[0])
    }

    fn next(mut self) -> *const c_void {
        *self.common().next
    }

    unsafe fn links_libraries(&self) -> bool {
        // SAFETY: the caller's promise.
        unsafe { find::<vk::PipelineLibraryCreateInfoKHR<'_>>(self.next()) }
            .is_some_and(|links| links.library_count > 0)
    }

    /// The same info, cleared of garbage in fields that creation ignores. Validation reads them when asked for a key.
    unsafe fn without_garbage(self, _copies: &mut Copies) -> Self {
        self
    }

    /// Those in the chain take the place of the structure's own.
    unsafe fn all_flags(mut self) -> Flags {
        // SAFETY: the caller's promise.
        let chained = unsafe { find::<vk::PipelineCreateFlags2CreateInfoKHR<'_>>(self.next()) };
        chained.map_or(Flags::from_raw(self.common().flags.as_raw().into()), |chained| chained.flags)
    }

    /// The same info with other flags, which is valid while `copies` lives. `None` if its chain cannot be copied.
    unsafe fn with_flags(mut self, flags: Flags, copies: &mut Copies) -> Option<Self> {
        type Chained<'a> = vk::PipelineCreateFlags2CreateInfoKHR<'a>;
        let common = self.common();
        // SAFETY: the caller's promise.
        unsafe {
            if find::<Chained<'_>>(*common.next).is_some() {
                copies.edit::<Chained<'_>>(common.next)?.flags = flags;
                return Some(self);
            }
        }
        *common.flags = vk::PipelineCreateFlags::from_raw((flags & !CAPTURE_DATA).as_raw() as u32);
        if flags.contains(CAPTURE_DATA) {
            copies.prepend(common.next, Chained::default().flags(flags));
        }
        Some(self)
    }

    /// Gives `change` the creation feedback of the pipeline, then that of each stage.
    unsafe fn each_feedback(&self, mut change: impl FnMut(*mut vk::PipelineCreationFeedback, bool)) {
        // SAFETY: the caller's promise.
        let Some(feedback) = (unsafe { find::<vk::PipelineCreationFeedbackCreateInfo<'_>>(self.next()) }) else {
            return;
        };
        change(feedback.p_pipeline_creation_feedback, true);
        for stage in 0..feedback.pipeline_stage_creation_feedback_count as usize {
            change(feedback.p_pipeline_stage_creation_feedbacks.wrapping_add(stage), false);
        }
    }

    /// For a pipeline that was made from binaries, of which RADV writes no feedback.
    unsafe fn give_feedback(&self, took: Duration) {
        let of = |is_whole| vk::PipelineCreationFeedback {
            flags: Feedback::VALID,
            duration: if is_whole { took.as_nanos() as u64 } else { 0 },
        };
        // SAFETY: the caller's promise, and these are the call's outputs.
        unsafe { self.each_feedback(|feedback, is_whole| feedback.write(of(is_whole))) }
    }

    /// For a pipeline that was found in a cache which is not the program's.
    unsafe fn deny_cache_hit(&self) {
        // SAFETY: as above, and the driver has written them.
        unsafe { self.each_feedback(|feedback, _| (*feedback).flags &= !Feedback::APPLICATION_PIPELINE_CACHE_HIT) }
    }
}

macro_rules! common_methods {
    ($device:ident => $create:expr $(, $deferred:expr)?) => {
        fn common(&mut self) -> Common<'_> {
            let Self { p_next: next, flags, base_pipeline_handle: base, base_pipeline_index: base_index, .. } = self;
            Common { next, flags, base, base_index }
        }

        unsafe fn create_all(
            $device: &Device,
            cache: vk::PipelineCache,
            infos: &[Self],
            allocator: Allocator<'_>,
            pipelines: &mut [vk::Pipeline],
        ) -> vk::Result {
            let (count, allocator) = (infos.len() as u32, allocator.map_or(ptr::null(), ptr::from_ref));
            // SAFETY: the caller's promise.
            unsafe { $create($device.core.handle(), $($deferred,)? cache, count, infos.as_ptr(), allocator, pipelines.as_mut_ptr()) }
        }
    };
}

impl Info for vk::GraphicsPipelineCreateInfo<'_> {
    common_methods!(device => device.core.fp_v1_0().create_graphics_pipelines);

    unsafe fn stages(&self) -> &[vk::PipelineShaderStageCreateInfo<'_>] {
        // SAFETY: the caller's promise.
        unsafe { items(self.p_stages, self.stage_count) }
    }

    unsafe fn without_garbage(mut self, copies: &mut Copies) -> Self {
        type Rendering<'a> = vk::PipelineRenderingCreateInfo<'a>;
        // SAFETY: the caller's promise.
        unsafe {
            let has_output = match find::<vk::GraphicsPipelineLibraryCreateInfoEXT<'_>>(self.p_next) {
                Some(parts) => parts.flags.contains(vk::GraphicsPipelineLibraryFlagsEXT::FRAGMENT_OUTPUT_INTERFACE),
                None => !self.all_flags().contains(Flags::LIBRARY) && !self.links_libraries(),
            };
            let ignores_formats = !has_output || self.render_pass != vk::RenderPass::null();
            let is_wanted = ignores_formats && find::<Rendering<'_>>(self.p_next).is_some();
            if let Some(rendering) = is_wanted.then(|| copies.edit::<Rendering<'_>>(&mut self.p_next)).flatten() {
                (rendering.color_attachment_count, rendering.p_color_attachment_formats) = (0, ptr::null());
            }
        }
        self
    }
}

impl Info for vk::ComputePipelineCreateInfo<'_> {
    common_methods!(device => device.core.fp_v1_0().create_compute_pipelines);

    unsafe fn stages(&self) -> &[vk::PipelineShaderStageCreateInfo<'_>] {
        slice::from_ref(&self.stage)
    }
}

impl Info for vk::RayTracingPipelineCreateInfoKHR<'_> {
    const IS_RAY_TRACING: bool = true;

    common_methods!(device => device.ray_tracing, vk::DeferredOperationKHR::null());

    unsafe fn stages(&self) -> &[vk::PipelineShaderStageCreateInfo<'_>] {
        // SAFETY: the caller's promise.
        unsafe { items(self.p_stages, self.stage_count) }
    }

    unsafe fn links_libraries(&self) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.p_library_info.as_ref() }.is_some_and(|links| links.library_count > 0)
    }
}
