//! A pipeline's `VkPipelineBinaryKHR` objects.

use crate::entries::Part;
use crate::extension::*;
use ash::prelude::VkResult;
use ash::vk;
use std::ptr::null_mut;

/// They are destroyed when dropped.
pub struct Binaries<'a> {
    calls: &'a Calls,
    device: vk::Device,
    handles: Vec<Binary>,
}

impl<'a> Binaries<'a> {
    /// # Safety
    /// The device is valid for `'a`, and the parts are what [`Binaries::parts`] gave under the same global key.
    pub unsafe fn from_parts(calls: &'a Calls, device: vk::Device, parts: &[Part<Vec<u8>>]) -> Option<Self> {
        let keys: Vec<_> = parts.iter().map(|part| Key::new(&part.head)).collect::<Option<_>>()?;
        let data: Vec<_> = parts.iter().map(|part| Data { size: part.body.len(), bytes: part.body.as_ptr() }).collect();
        let both = KeysAndData { count: parts.len() as u32, keys: keys.as_ptr(), data: data.as_ptr() };
        let info = BinaryCreateInfo { keys_and_data: &both, ..Default::default() };
        // SAFETY: the caller's promise.
        unsafe { Self::create(calls, device, &info, both.count) }.ok()
    }

    /// # Safety
    /// The device is valid for `'a`, and the pipeline has its captured data.
    pub unsafe fn of_pipeline(calls: &'a Calls, device: vk::Device, pipeline: vk::Pipeline) -> VkResult<Self> {
        let (info, mut handles) = (BinaryCreateInfo { pipeline, ..Default::default() }, HandlesInfo::default());
        // SAFETY: the caller's promise.
        unsafe {
            (calls.create)(device, &info, None, &mut handles).result()?;
            Self::create(calls, device, &info, handles.count)
        }
    }

    unsafe fn create(calls: &'a Calls, device: vk::Device, info: &BinaryCreateInfo, count: u32) -> VkResult<Self> {
        // A call that fails may still have made some.
        let mut binaries = Self { calls, device, handles: vec![0; count as usize] };
        if count > 0 {
            let mut handles = HandlesInfo { count, binaries: binaries.handles.as_mut_ptr(), ..Default::default() };
            // SAFETY: the caller's promise, and there is room for `count`.
            unsafe { (calls.create)(device, info, None, &mut handles) }.result()?;
            binaries.handles.truncate(handles.count as usize);
        }
        Ok(binaries)
    }

    /// What makes a create info use these, for as long as they live.
    pub fn info(&self) -> BinaryInfo {
        BinaryInfo { count: self.handles.len() as u32, binaries: self.handles.as_ptr(), ..Default::default() }
    }

    /// Each one's key, as the head, and its data.
    pub fn parts(&self) -> VkResult<Vec<Part<Vec<u8>>>> {
        let part = |&binary: &Binary| {
            let (info, mut key, mut size) = (DataInfo { binary, ..Default::default() }, Key::default(), 0);
            // SAFETY: the handles are valid, and the buffer has the size that the driver asked for.
            unsafe {
                (self.calls.get_data)(self.device, &info, &mut key, &mut size, null_mut()).result()?;
                let mut body = crate::guest::buffer(size)?;
                (self.calls.get_data)(self.device, &info, &mut key, &mut size, body.as_mut_ptr()).result()?;
                body.truncate(size);
                Ok(Part { head: key.as_slice().into(), body })
            }
        };
        self.handles.iter().map(part).collect()
    }
}

impl Drop for Binaries<'_> {
    fn drop(&mut self) {
        for &binary in self.handles.iter().filter(|&&binary| binary != 0) {
            // SAFETY: the binary is ours, and no pipeline needs those that it was created from.
            unsafe { (self.calls.destroy)(self.device, binary, None) }
        }
    }
}
