//! Compile shaders through the cache, and inspect, prune and share it.

mod args;
mod compile;
mod context;
mod outcome;
mod run;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use args::{Cli, Command};
use context::Context;
use outcome::Outcome;

fn main() -> ExitCode {
    let Cli { context, command } = Cli::parse();
    outcome::exit_code(dispatch(&context, command), context.json)
}

fn dispatch(context: &Context, command: Command) -> Outcome {
    match command {
        Command::Compile(args) => compile::run(context, args),
        Command::CompileWorker => compile::worker(),
        Command::Run(args) => run::run(context, args),
    }
}
