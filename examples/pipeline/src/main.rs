//! Creates a Vulkan pipeline through shadercache, and runs its compute shader.
//!
//! ```sh
//! shadercache compile --target vulkan1.0 examples/pipeline/square.comp -o target/shaders
//! cargo run -p shadercache-example-pipeline -- target/shaders/square.comp.spv
//! ```

mod gpu;

use std::error::Error;
use std::fs::File;
use std::process::ExitCode;

use shadercache_core::{Options, Store};

use gpu::Gpu;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("give the path of square.comp.spv")?;
    let mut file = File::open(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    let spirv = ash::util::read_spv(&mut file)?;
    let store = Store::open(&Options::default());
    let gpu = Gpu::open(&store).map_err(|error| format!("no Vulkan driver ({error}); install mesa-vulkan-drivers"))?;
    let pipeline = gpu.create_pipeline(&spirv)?;

    let mut numbers: Vec<u32> = (0..1024).collect();
    gpu.dispatch(&pipeline, &mut numbers)?;
    if !numbers.iter().copied().eq((0..1024).map(|n| n * n)) {
        return Err("the shader gave the wrong squares".into());
    }
    println!("{} squared {} numbers", gpu.name(), numbers.len());
    let counts = gpu.close();
    println!("hits {}, misses {}", counts.hits, counts.misses);
    Ok(())
}
