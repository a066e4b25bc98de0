//! Compile shaders through the cache, and inspect, prune and share it.

mod args;
mod commands;
mod compile;
mod context;
mod exec;
mod history;
#[cfg(windows)]
mod job;
mod keys;
mod mesa_import;
mod missing_packs;
mod names;
mod records;
#[cfg(target_os = "linux")]
mod run;
mod selection;
#[cfg(feature = "share")]
mod share;
mod sorter;
mod source;
mod status;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use args::Cli;

fn main() -> ExitCode {
    // Windows's shells leave patterns such as *.frag to the program.
    let Cli { context, command } =
        Cli::try_parse_from(wild::args_os()).unwrap_or_else(|error| status::exit_unparsed(&error));
    status::exit_code(command.run(&context), context.json)
}
