//! The least Vulkan that runs one compute shader on one buffer.
//!
//! The program ends after one dispatch, so its Vulkan objects are left to the end of the process.
#![allow(unsafe_code)]

use std::error::Error;

use ash::prelude::VkResult;
use ash::vk;
use shadercache_core::Store;
use shadercache_vulkan::{Counts, Pipelines};

/// `local_size_x` in `square.comp`.
const WORKGROUP: u32 = 64;

pub struct Gpu {
    /// Keeps the Vulkan loader loaded.
    _entry: ash::Entry,
    device: ash::Device,
    pipelines: Pipelines,
    family: u32,
    properties: vk::PhysicalDeviceProperties,
    memory: vk::PhysicalDeviceMemoryProperties,
}

pub struct Pipeline {
    handle: vk::Pipeline,
    layout: vk::PipelineLayout,
    set_layouts: [vk::DescriptorSetLayout; 1],
}

impl Gpu {
    /// The first device with a compute queue.
    pub fn open(store: &Store) -> Result<Self, Box<dyn Error>> {
        // SAFETY: this loads the system's Vulkan, and passes each call handles from the ones before.
        unsafe {
            let entry = ash::Entry::load()?;
            let api_version = vk::API_VERSION_1_1;
            let application = vk::ApplicationInfo::default().api_version(api_version);
            let instance =
                entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let compute_family = |physical| {
                let families = instance.get_physical_device_queue_family_properties(physical);
                let family = families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE))?;
                Some((physical, family as u32))
            };
            let (physical, family) =
                instance.enumerate_physical_devices()?.into_iter().find_map(compute_family).ok_or("no device")?;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let gpu = shadercache_vulkan::Gpu { instance: &instance, api_version, physical_device: physical };
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            let (device, pipelines) = Pipelines::create_device(store, gpu, &info, None)?;
            Ok(Self {
                device,
                pipelines,
                family,
                properties: instance.get_physical_device_properties(physical),
                memory: instance.get_physical_device_memory_properties(physical),
                _entry: entry,
            })
        }
    }

    pub fn name(&self) -> String {
        self.properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into()
    }

    /// Stores what is not stored yet.
    pub fn close(self) -> Counts {
        let counts = self.pipelines.counts();
        // SAFETY: the device is still there.
        unsafe { self.pipelines.destroy() };
        counts
    }

    pub fn create_pipeline(&self, spirv: &[u32]) -> VkResult<Pipeline> {
        let device = &self.device;
        let bindings = [vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
            .descriptor_count(1)
            .stage_flags(vk::ShaderStageFlags::COMPUTE)];
        // SAFETY: the layout is the one that `square.comp` declares.
        unsafe {
            let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(spirv), None)?;
            let set_layouts = [device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )?];
            let layout = device
                .create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module)
                .name(c"main");
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            Ok(Pipeline { handle: self.pipelines.create(&info, None)?, layout, set_layouts })
        }
    }

    /// Runs the shader on each whole workgroup of `numbers`.
    pub fn dispatch(&self, pipeline: &Pipeline, numbers: &mut [u32]) -> VkResult<()> {
        let (buffer, mapped) = self.mapped_buffer(size_of_val(numbers) as u64)?;
        let set = self.descriptor_set(pipeline, buffer)?;
        let device = &self.device;
        let to_host = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        // SAFETY: the mapping holds `numbers`, and the host leaves it alone while the queue runs.
        unsafe {
            mapped.copy_from(numbers.as_ptr(), numbers.len());
            let pool = device
                .create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(self.family), None)?;
            let commands = device.allocate_command_buffers(
                &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
            )?[0];
            device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline.handle);
            device.cmd_bind_descriptor_sets(commands, vk::PipelineBindPoint::COMPUTE, pipeline.layout, 0, &[set], &[]);
            device.cmd_dispatch(commands, numbers.len() as u32 / WORKGROUP, 1, 1);
            let (from, to) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::PipelineStageFlags::HOST);
            device.cmd_pipeline_barrier(commands, from, to, vk::DependencyFlags::empty(), &[to_host], &[], &[]);
            device.end_command_buffer(commands)?;
            let queue = device.get_device_queue(self.family, 0);
            device.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&[commands])], vk::Fence::null())?;
            device.queue_wait_idle(queue)?;
            mapped.copy_to(numbers.as_mut_ptr(), numbers.len());
        }
        Ok(())
    }

    fn mapped_buffer(&self, size: u64) -> VkResult<(vk::Buffer, *mut u32)> {
        let device = &self.device;
        let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the memory is of a type and size that the buffer asks for, and the host can map it.
        unsafe {
            let buffer = device.create_buffer(
                &vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::STORAGE_BUFFER),
                None,
            )?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let index = (0..self.memory.memory_type_count)
                .find(|&i| {
                    needs.memory_type_bits >> i & 1 == 1
                        && self.memory.memory_types[i as usize].property_flags.contains(visible)
                })
                .ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED)?;
            let memory = device.allocate_memory(
                &vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index),
                None,
            )?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            Ok((buffer, device.map_memory(memory, 0, size, vk::MemoryMapFlags::empty())?.cast()))
        }
    }

    fn descriptor_set(&self, pipeline: &Pipeline, buffer: vk::Buffer) -> VkResult<vk::DescriptorSet> {
        let device = &self.device;
        let storage = vk::DescriptorType::STORAGE_BUFFER;
        let sizes = [vk::DescriptorPoolSize::default().ty(storage).descriptor_count(1)];
        let buffers = [vk::DescriptorBufferInfo::default().buffer(buffer).range(vk::WHOLE_SIZE)];
        // SAFETY: the pool has room for the one set, whose one binding is a storage buffer.
        unsafe {
            let pool = device.create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes),
                None,
            )?;
            let set = device.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&pipeline.set_layouts),
            )?[0];
            device.update_descriptor_sets(
                &[vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(storage).buffer_info(&buffers)],
                &[],
            );
            Ok(set)
        }
    }
}
