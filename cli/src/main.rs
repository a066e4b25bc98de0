//! Compile shaders through the cache, and inspect, prune and share it.

mod args;
mod commands;
mod compile;
mod context;
mod exec;
mod history;
mod keys;
mod mesa_import;
mod missing_packs;
mod names;
mod outcome;
mod records;
mod run;
mod selection;
#[cfg(feature = "share")]
mod share;
mod sorter;
mod source;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use args::Cli;

fn main() -> ExitCode {
    let Cli { context, command } = Cli::try_parse().unwrap_or_else(|error| outcome::exit_unparsed(&error));
    outcome::exit_code(command.run(&context), context.json)
}
