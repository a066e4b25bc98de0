//! The list of commands. Each command declares its own arguments and help.

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{compact, completions, export, import, inspect, limit, list, man, purge, verify};
#[cfg(feature = "share")]
use crate::commands::{pull, push};
use crate::context::Context;
use crate::status::CommandResult;
use crate::{compile, exec};

#[cfg(windows)]
const EXAMPLES: &str = "Examples:
  shadercache compile --target vulkan1.3 shaders -o build
  shadercache exec -- dxc -T ps_6_0 -Fo sky.dxil sky.hlsl
  shadercache inspect
  shadercache purge --older-than 30d";
#[cfg(not(windows))]
const EXAMPLES: &str = "Examples:
  shadercache compile --target vulkan1.3 shaders -o build
  shadercache exec -- glslc -O sky.frag -o sky.frag.spv
  shadercache run -- my-game
  shadercache inspect
  shadercache purge --older-than 30d";

const REFERENCE: &str = "Environment:
  SHADERCACHE_DIR       The store's folder (default: ~/.cache/shadercache, or on Windows
                        %LOCALAPPDATA%\\shadercache)
  SHADERCACHE_MAX_SIZE  Sets the store's cap, such as 512M or 1.5G
  SHADERCACHE_APP       The application that entries are filed under
  SHADERCACHE_PACKS     Read-only packs, or folders of them, separated as in PATH
  SHADERCACHE_DISABLE   Bypass the cache, and delete nothing
  SHADERCACHE_LOG       Tell stderr of hits and misses
  NO_COLOR              Print no colour

Exit status:
  0 done; 1 something failed or is damaged; 2 wrong usage";

/// Compile shaders through the cache, and inspect, prune and share it
#[derive(Parser)]
#[command(name = "shadercache", version)]
#[command(after_help = EXAMPLES, after_long_help = format!("{EXAMPLES}\n\n{REFERENCE}"))]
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
    Exec(exec::Args),
    #[cfg(target_os = "linux")]
    Run(crate::run::Args),
    Inspect(inspect::Args),
    List(list::Args),
    Purge(purge::Args),
    Verify(verify::Args),
    Compact(compact::Args),
    Limit(limit::Args),
    Export(export::Args),
    Import(import::Args),
    #[cfg(feature = "share")]
    Push(push::Args),
    #[cfg(feature = "share")]
    Pull(pull::Args),
    Completions(completions::Args),
    Man(man::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> CommandResult {
        match self {
            Self::Compile(args) => compile::run(context, args),
            Self::CompileWorker => compile::worker(),
            Self::Exec(args) => exec::run(context, args),
            #[cfg(target_os = "linux")]
            Self::Run(args) => crate::run::run(context, args),
            Self::Inspect(args) => inspect::run(context, args),
            Self::List(args) => list::run(context, args),
            Self::Purge(args) => purge::run(context, args),
            Self::Verify(args) => verify::run(context, args),
            Self::Compact(args) => compact::run(context, args),
            Self::Limit(args) => limit::run(context, args),
            Self::Export(args) => export::run(context, args),
            Self::Import(args) => import::run(context, args),
            #[cfg(feature = "share")]
            Self::Push(args) => push::run(context, args),
            #[cfg(feature = "share")]
            Self::Pull(args) => pull::run(context, args),
            Self::Completions(args) => completions::run(context, args, Cli::command()),
            Self::Man(args) => man::run(context, args, Cli::command()),
        }
    }
}
