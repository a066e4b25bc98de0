//! The list of commands. Each command declares its own arguments and help.

use clap::{Parser, Subcommand};

use crate::context::Context;
use crate::{compile, run};

/// Compile shaders through the cache, and inspect, prune and share it
#[derive(Parser)]
#[command(name = "shadercache", version)]
pub struct Cli {
    #[command(flatten)]
    pub context: Context,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    Compile(compile::Args),
    #[command(hide = true)]
    CompileWorker,
    Run(run::Args),
}
