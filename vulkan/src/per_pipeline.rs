//! Caching pipelines one by one, under the keys that `VK_KHR_pipeline_binary` gives them.
//!
//! A pipeline is kept in one of two forms: its binaries, or the blob of a `VkPipelineCache` that holds it alone.
//! The blob needs no change to a create info, and the driver checks it against that. It serves wherever binaries
//! would be wrong, or would cost the program something: see [`PerPipeline::suits_binaries`].

use crate::binaries::Binaries;
use crate::blob;
use crate::cache::Cache;
use crate::chain::{Copies, find, nodes, size_of_pipeline_structure};
use crate::driver::{Driver, Gpu, Hints};
use crate::entries::{self, Entries, Key, Part};
use crate::extension::{self, Allocator, CAPTURE_DATA, Calls, PipelineInfo, ReleaseInfo};
use crate::features::{enables, has_cache_control};
use crate::guest::lock;
use crate::info::{CreateInfo, Device, Info};
use crate::program_cache::ProgramCache;
use crate::seeds::{Seeds, identify};
use ash::prelude::VkResult;
use ash::vk::{self, Handle, PipelineCreateFlags2KHR as Flags};
use shadercache_core::{Space, Store};
use shadercache_runtime::{Event, History, RunCounts};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

const NO_CACHE: vk::PipelineCache = vk::PipelineCache::null();

/// How many pipelines came from the store, and how many were compiled.
/// Where one blob holds them all, it counts as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Those that came from the store.
    pub hits: u64,
    /// Those that were compiled.
    pub misses: u64,
}

/// The cache of one device. Every `unsafe` method needs what the Vulkan call that it stands for needs.
pub struct PerPipeline {
    device: Device,
    calls: Calls,
    entries: Entries,
    global_key: Vec<u8>,
    cache_identity: Vec<u8>,
    is_mesa: bool,
    uses_binaries: bool,
    has_cache_control: bool,
    seeds: Option<Mutex<Seeds>>,
    hits: AtomicU64,
    misses: AtomicU64,
}

#[allow(clippy::missing_safety_doc, reason = "the type has it")]
impl PerPipeline {
    pub(crate) unsafe fn new(
        store: &Store,
        gpu: Gpu<'_>,
        driver: &Driver,
        device: &ash::Device,
        info: &vk::DeviceCreateInfo<'_>,
        hints: Hints,
        history: History,
    ) -> Option<Self> {
        // SAFETY: the device was made from `info`, with the extension.
        unsafe {
            let (calls, mut global_key) = (Calls::load(gpu.instance, device.handle())?, extension::Key::default());
            (calls.get_key)(device.handle(), None, &mut global_key).result().ok()?;
            let lists = store.bucket(Space::Pipelines, &driver.label);
            let bodies =
                store.bucket(if hints.is_compressed { Space::Compressed } else { Space::Pipelines }, &driver.label);
            // Mesa's other drivers write every binary that passes through them to their own cache, even when it is
            // disabled. They hint at that only while it is on, and a pipeline's form must not change with it.
            let wants_no_capture =
                if driver.is_mesa { driver.id != vk::DriverId::MESA_RADV } else { hints.prefers_own_cache };
            Some(Self {
                device: Device::new(gpu.instance, device),
                calls,
                entries: Entries::new(lists, bodies, history),
                global_key: global_key.as_slice().into(),
                cache_identity: driver.cache_identity.clone(),
                is_mesa: driver.is_mesa,
                // A module identifier needs a flag that binaries forbid.
                uses_binaries: !wants_no_capture && !enables(info, ash::ext::shader_module_identifier::NAME),
                has_cache_control: has_cache_control(info.p_next),
                seeds: (driver.is_mesa && driver.id != vk::DriverId::MESA_RADV).then(Mutex::default),
                hits: 0.into(),
                misses: 0.into(),
            })
        }
    }

    pub(crate) fn counts(&self) -> Counts {
        Counts { hits: self.hits.load(Relaxed), misses: self.misses.load(Relaxed) }
    }

    /// Whether the driver would have done a deferred operation's work at once, too.
    pub fn never_defers(&self) -> bool {
        self.is_mesa
    }

    /// As `vkCreateGraphicsPipelines` and its kin. `pipelines` is as long as `infos`.
    pub unsafe fn create_all<I: CreateInfo>(
        &self,
        theirs: Option<&ProgramCache>,
        infos: &[I],
        allocator: Allocator<'_>,
        pipelines: &mut [vk::Pipeline],
    ) -> vk::Result {
        pipelines.fill(vk::Pipeline::null());
        let mut result = vk::Result::SUCCESS;
        for (index, info) in infos.iter().enumerate() {
            let mut copies = Copies::default();
            // SAFETY: the caller's promise.
            unsafe {
                match self.create(theirs, &out_of_batch(*info, pipelines, &mut copies), allocator) {
                    Ok(pipeline) => pipelines[index] = pipeline,
                    Err(failure) => {
                        // The first error outranks any VK_PIPELINE_COMPILE_REQUIRED, which is positive.
                        result = if result.as_raw() < 0 { result } else { failure };
                        if info.all_flags().contains(Flags::EARLY_RETURN_ON_FAILURE) {
                            break;
                        }
                    }
                }
            }
        }
        result
    }

    unsafe fn create<I: Info>(
        &self,
        theirs: Option<&ProgramCache>,
        info: &I,
        allocator: Allocator<'_>,
    ) -> VkResult<vk::Pipeline> {
        // SAFETY: the caller's promise.
        unsafe {
            let untouched = || info.create(&self.device, theirs.map_or(NO_CACHE, |theirs| theirs.handle), allocator);
            let flags = info.all_flags();
            // A fast link has nothing to compile, and must not wait for a disk.
            let compiles =
                !info.stages().is_empty() || I::IS_RAY_TRACING || flags.contains(Flags::LINK_TIME_OPTIMIZATION_EXT);
            let is_fast_link = info.links_libraries() && !compiles;
            let has_own_binaries = flags.contains(CAPTURE_DATA) || find::<extension::BinaryInfo>(info.next()).is_some();
            if is_fast_link || has_own_binaries {
                return untouched();
            }
            let loaded = theirs.filter(|theirs| theirs.is_loaded.load(Relaxed));
            let asked = loaded.map(|theirs| self.create_if_cached(info, theirs.handle, allocator));
            if let Some(Some(Ok(pipeline))) = asked {
                RunCounts::count_in_run(Event::InProgramsCache);
                return Ok(pipeline);
            }
            let as_binaries = theirs.is_none() && self.suits_binaries(info);
            let Some(key) = self.key(info, as_binaries) else { return untouched() };
            let stored = self.entries.load(&key);
            if as_binaries {
                self.through_binaries(&key, stored, info, allocator)
            } else if stored.is_none() && asked == Some(None) {
                // The program's cache could not be asked, and may well have it.
                untouched()
            } else {
                self.through_blob(&key, stored, theirs, info, allocator).unwrap_or_else(untouched)
            }
        }
    }

    /// `None` if there is no way to ask without the risk of a compile.
    unsafe fn create_if_cached<I: Info>(
        &self,
        info: &I,
        cache: vk::PipelineCache,
        allocator: Allocator<'_>,
    ) -> Option<VkResult<vk::Pipeline>> {
        let mut copies = Copies::default();
        // SAFETY: the caller's promise, and the flag's feature is enabled.
        unsafe {
            let asking = info.with_flags(info.all_flags() | Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED, &mut copies)?;
            self.has_cache_control.then(|| asking.create(&self.device, cache, allocator))
        }
    }

    /// Binaries skip the driver's checks, so they are only for a pipeline that is understood in full.
    unsafe fn suits_binaries<I: Info>(&self, info: &I) -> bool {
        let understood = of_the_call()
            | Flags::DISABLE_OPTIMIZATION
            | Flags::DISPATCH_BASE
            | Flags::DESCRIPTOR_BUFFER_EXT
            | Flags::LIBRARY
            | Flags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT;
        // SAFETY: the caller's promise.
        unsafe {
            let flags = info.all_flags();
            // RADV's binaries lack what it needs to optimize a link of libraries, and a hit group's any-hit code.
            let is_incomplete = self.is_mesa && (I::IS_RAY_TRACING || flags.contains(Flags::LIBRARY));
            self.uses_binaries
                && !is_incomplete
                && !info.links_libraries()
                && understood.contains(flags)
                && nodes(info.next()).all(|node| size_of_pipeline_structure((*node).s_type).is_some())
        }
    }

    unsafe fn key<I: Info>(&self, info: &I, as_binaries: bool) -> Option<Key> {
        let (mut key, mut copies) = (extension::Key::default(), Copies::default());
        // SAFETY: the caller's promise.
        let flags = unsafe {
            let clean = info.without_garbage(&mut copies);
            let of = PipelineInfo { p_next: (&raw const clean).cast(), ..Default::default() };
            (self.calls.get_key)(self.device.core.handle(), Some(&of), &mut key).result().ok()?;
            // Mesa leaves some out of its key, though they change what a pipeline holds.
            (info.all_flags() & !of_the_call()).as_raw().to_le_bytes()
        };
        Some(match as_binaries {
            true => entries::key(&[b"binaries", &self.global_key, &flags, key.as_slice()]),
            // This is what the driver checks a blob by. ANV's global key can change from launch to launch, when it has not.
            false => entries::key(&[b"blob", &self.cache_identity, &flags, key.as_slice()]),
        })
    }

    unsafe fn through_binaries<I: Info>(
        &self,
        key: &Key,
        stored: Option<Vec<Part<Vec<u8>>>>,
        info: &I,
        allocator: Allocator<'_>,
    ) -> VkResult<vk::Pipeline> {
        let (device, start, mut copies) = (self.device.core.handle(), Instant::now(), Copies::default());
        // SAFETY: the caller's promise. The parts were stored under this pipeline's key and this global key.
        unsafe {
            let flags = info.all_flags();
            if let Some(parts) = stored {
                let load = |binaries: Binaries<'_>| {
                    // Binaries forbid the first flag. Validation wants chained flags not to be none, so a lone
                    // pipeline gets the second, which does nothing and needs the same feature.
                    let (forbidden, harmless) =
                        (Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED, Flags::EARLY_RETURN_ON_FAILURE);
                    let allowed = if flags == forbidden { harmless } else { flags & !forbidden };
                    let mut info = info.with_flags(allowed, &mut copies)?;
                    copies.prepend(info.common().next, binaries.info());
                    // It is an output, but validation reads it.
                    info.give_feedback(Duration::ZERO);
                    info.create(&self.device, NO_CACHE, allocator).ok()
                };
                if let Some(pipeline) = Binaries::from_parts(&self.calls, device, &parts).and_then(load) {
                    info.give_feedback(start.elapsed());
                    self.count_hit();
                    return Ok(pipeline);
                }
                self.entries.reject(key);
            }
            let Some(capturing) = info.with_flags(flags | CAPTURE_DATA, &mut copies) else {
                return info.create(&self.device, NO_CACHE, allocator);
            };
            let pipeline = capturing.create(&self.device, NO_CACHE, allocator)?;
            let took = start.elapsed();
            let parts = Binaries::of_pipeline(&self.calls, device, pipeline).and_then(|binaries| binaries.parts());
            let _ = (self.calls.release)(device, &ReleaseInfo { pipeline, ..Default::default() }, allocator);
            let parts = parts.unwrap_or_default();
            self.save(
                key,
                &Vec::from_iter(parts.iter().map(|part| Part { head: &part.head[..], body: &part.body[..] })),
                took,
            );
            Ok(pipeline)
        }
    }

    /// `None` if the driver will not make a cache.
    unsafe fn through_blob<I: Info>(
        &self,
        key: &Key,
        stored: Option<Vec<Part<Vec<u8>>>>,
        theirs: Option<&ProgramCache>,
        info: &I,
        allocator: Allocator<'_>,
    ) -> Option<VkResult<vk::Pipeline>> {
        let (device, start, parts) = (&self.device.core, Instant::now(), stored.unwrap_or_default());
        // SAFETY: the caller's promise. The blob was this driver's data.
        unsafe {
            let seeds = self.seeds.as_ref().filter(|_| parts.is_empty());
            let stages = seeds.map_or(Vec::new(), |_| info.stages().iter().map(|stage| identify(stage)).collect());
            let seed = seeds.and_then(|seeds| lock(seeds).blob_for(&stages));
            let is_seeded = seed.is_some();
            let cache = Cache::new(device, &seed.or_else(|| blob::join(&parts))?).ok()?;
            let size_before = cache.size();
            let pipeline = match info.create(&self.device, cache.handle, allocator) {
                Ok(pipeline) => pipeline,
                Err(failure) => return Some(Err(failure)),
            };
            // A compile adds a shader to the cache. Without one, only the padding between its objects can change.
            if is_seeded || cache.size() > size_before + 8 * parts.len() + 32 {
                if !parts.is_empty() {
                    self.entries.reject(key);
                }
                let (took, data) = (start.elapsed(), cache.data().unwrap_or_default());
                if let Some(seeds) = seeds.filter(|_| !stages.is_empty() && blob::is_understood(&data)) {
                    lock(seeds).learn(&stages, &data);
                }
                let parts = match data.as_slice() {
                    [] => Vec::new(),
                    data if self.is_mesa => blob::split(data),
                    data => vec![Part { head: &[][..], body: data }],
                };
                self.save(key, &parts, took);
            } else if !parts.is_empty() {
                self.count_hit();
            }
            if !theirs.is_some_and(|theirs| theirs.adopt(device, *key, cache)) {
                info.deny_cache_hit();
            }
            Some(Ok(pipeline))
        }
    }

    fn count_hit(&self) {
        self.hits.fetch_add(1, Relaxed);
        RunCounts::count_in_run(Event::Hit);
    }

    /// Counts a compile, and stores its result. There are no parts if the driver would not give them.
    fn save(&self, key: &Key, parts: &[Part<&[u8]>], took: Duration) {
        self.misses.fetch_add(1, Relaxed);
        RunCounts::count_in_run(Event::Miss);
        let is_stored = !parts.is_empty() && self.entries.save(key, parts, took).is_ok();
        RunCounts::count_in_run(if is_stored { Event::Stored } else { Event::Dropped });
    }
}

/// The flags that say how to create a pipeline, and nothing about the pipeline.
fn of_the_call() -> Flags {
    Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED
        | Flags::EARLY_RETURN_ON_FAILURE
        | Flags::ALLOW_DERIVATIVES
        | Flags::DERIVATIVE
}

/// A derivative may name its base by its place in the batch, and is now created alone.
unsafe fn out_of_batch<I: Info>(mut info: I, created: &[vk::Pipeline], copies: &mut Copies) -> I {
    // SAFETY: the caller's promise.
    let flags = unsafe { info.all_flags() };
    let common = info.common();
    let base = usize::try_from(*common.base_index).ok().and_then(|index| created.get(index));
    let Some(&base) = base.filter(|_| flags.contains(Flags::DERIVATIVE) && common.base.is_null()) else { return info };
    (*common.base, *common.base_index) = (base, -1);
    // SAFETY: the caller's promise.
    if base.is_null() { unsafe { info.with_flags(flags & !Flags::DERIVATIVE, copies) }.unwrap_or(info) } else { info }
}
