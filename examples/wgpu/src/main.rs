//! Keeps a wgpu pipeline cache in shadercache.
//!
//! ```sh
//! cargo run --manifest-path examples/wgpu/Cargo.toml
//! ```

use shadercache_core::programs::PipelineCache;
use shadercache_core::{Options, Store};
use std::error::Error;

const SQUARE: &str = "
    @group(0) @binding(0) var<storage, read_write> numbers: array<u32>;

    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        numbers[id.x] *= numbers[id.x];
    }
";

fn main() -> Result<(), Box<dyn Error>> {
    let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()));
    let adapter = adapter.map_err(|error| format!("no Vulkan driver: {error}"))?;
    let wanted = wgpu::DeviceDescriptor { required_features: wgpu::Features::PIPELINE_CACHE, ..Default::default() };
    let (device, _queue) = pollster::block_on(adapter.request_device(&wanted))?;

    let (store, info) = (Store::open(&Options::default()), adapter.get_info());
    let key = wgpu::util::pipeline_cache_key(&info).ok_or("this backend has no pipeline cache")?;
    let stored = PipelineCache::new(&store, &info.name, key.as_bytes());
    let blob = stored.load().ok();
    let from_blob = wgpu::PipelineCacheDescriptor { label: None, data: blob.as_deref(), fallback: true };
    // SAFETY: the blob is what `get_data` gave for this key, and the store has checked it.
    let cache = unsafe { device.create_pipeline_cache(&from_blob) };

    let source = wgpu::ShaderSource::Wgsl(SQUARE.into());
    let _pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: Some(&cache),
    });

    if let Some(Err(why)) = cache.get_data().map(|blob| stored.save(&blob)) {
        eprintln!("the pipeline cache was not saved: {why}");
    }
    let counters = store.counters();
    println!("{}: hits {}, misses {}", info.name, counters.hits, counters.misses());
    Ok(())
}
