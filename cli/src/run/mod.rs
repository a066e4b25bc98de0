//! `run`: an unmodified EGL or Vulkan program, with its driver caching here.

mod child;
mod hook;
mod layer;
mod report;

use std::env;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::{self, Command};

use anyhow::Context as _;
use shadercache_runtime::RunCounts;

use crate::context::Context;
use crate::status::CommandResult;
use crate::terminal::{BAD, Text};
pub use child::end_like;
use report::Report;

const BACKEND: &str = "MESA_DISK_CACHE_SHADERCACHE";

/// Run an EGL or Vulkan program with its driver caching here
///
/// The program keeps its arguments, streams, signals and exit status. When it has ended, one line on stderr
/// gives the hits and misses, or says why the cache was not used. With --json that line is an object.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shadercache run -- glmark2-es2
  shadercache run -- vkcube
  SHADERCACHE_APP=my-game shadercache run -- ./start.sh --windowed")]
pub struct Args {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND", value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(context: &Context, args: Args) -> CommandResult {
    let (program, arguments) = args.command.split_first().context("there is no command to run")?;
    let scratch =
        tempfile::Builder::new().prefix("shadercache-run").tempdir().context("cannot make a temporary folder")?;
    let counts_path = scratch.path().join("counts");
    let run_counts = RunCounts::create(&counts_path).context("cannot write a temporary file")?;

    let mut command = Command::new(program);
    let hook = hook::find(scratch.path())?;
    layer::turn_on(&mut command, &hook, scratch.path())?;
    command
        .args(arguments)
        .env("LD_PRELOAD", hook::preload_list(hook, scratch.path())?)
        .env(RunCounts::VARIABLE, counts_path);
    // A program built with AddressSanitizer refuses to start after any preload, lest it replace malloc.
    let mut sanitizer = OsString::from("verify_asan_link_order=0:");
    sanitizer.extend(env::var_os("ASAN_OPTIONS"));
    command.env("ASAN_OPTIONS", sanitizer);
    // A Mesa that has the backend then needs no callbacks, and caches here for GLX and Vulkan too.
    command.env(BACKEND, env::var_os(BACKEND).unwrap_or("1".into()));
    let store = context.store();
    if store.off().is_none() || context.dir.is_some() {
        // The program may change its working folder, or its home.
        command.env("SHADERCACHE_DIR", &store.settings().dir.value);
    }

    let ended = child::supervise(command);
    drop(scratch);
    match ended {
        Ok(status) => {
            Report::new(&run_counts, store.off()).print(context.json);
            child::end_like(status)
        }
        Err(error) => {
            anstream::eprintln!("{BAD}error:{BAD:#} cannot run {}: {error}", Text::path(program.as_ref()));
            // As a shell does, so that neither is taken for the program's own failure.
            process::exit(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
        }
    }
}
