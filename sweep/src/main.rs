//! Holds shadercache's metadata against a GL driver's own answers, over `.shader_test` files.

mod arguments;
mod driver_target;
mod live;
mod message;
mod opengl_target;
mod pool;
mod queries;
mod tally;
mod worker;

use std::process::ExitCode;

use clap::Parser;
use shadercache_compilers::driver::SystemDriver;
use shadercache_compilers::source::{Grouping, find};

use arguments::Arguments;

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
