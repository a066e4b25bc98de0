//! Holds shadercache's metadata against a GL driver's own answers, over `.shader_test` files.

mod driver_target;
mod live;
mod opengl_target;
mod pool;
mod queries;
mod tally;
mod worker;

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use shadercache_compilers::driver::SystemDriver;
use shadercache_compilers::source::{Grouping, find};

/// Compares metadata with the answers of the system's GL driver.
///
/// Exits with 1 if any disagreement has no known reason.
#[derive(Parser)]
struct Arguments {
    /// Whose metadata to check
    #[arg(long)]
    target: Target,
    /// Worker processes [default: one for each core]
    #[arg(short, long)]
    jobs: Option<NonZero<usize>>,
    /// The address space of each worker, in GiB
    #[arg(long, default_value_t = 6)]
    memory: u64,
    /// The time for each program, in seconds
    #[arg(long, default_value_t = 60)]
    timeout: u32,
    /// Also list the disagreements that have a reason
    #[arg(short, long)]
    verbose: bool,
    #[arg(long, hide = true)]
    worker: bool,
    /// Files, or folders to search
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    /// Every query must get the driver's answer from the stored metadata
    Driver,
    /// glslang's metadata must agree wherever the GL specification fixes the answer
    Opengl,
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

fn run(arguments: &Arguments) -> Result<bool, Box<dyn std::error::Error>> {
    // The search is sorted, so the workers find the same list and a position names a program.
    let programs = find(&arguments.paths, Grouping::Linked)?;
    if arguments.worker {
        return worker::serve(arguments, &programs).map(|()| true);
    }
    println!("{} programs, against {}", programs.len(), SystemDriver::open()?.identity().label());
    let jobs = arguments.jobs.map_or_else(std::thread::available_parallelism, Ok)?;
    let tally = pool::sweep(&programs, jobs.get())?;
    tally.print(arguments.verbose);
    Ok(tally.is_clean())
}
