//! `run`: an unmodified EGL program, with its driver caching here.

use crate::context::Context;
use crate::outcome::Outcome;

/// Run an EGL program with its driver caching here
#[derive(clap::Args)]
pub struct Args {
    /// The program and its arguments
    #[arg(required = true, last = true, value_name = "COMMAND")]
    command: Vec<std::ffi::OsString>,
}

pub fn run(_context: &Context, _args: Args) -> Outcome {
    anyhow::bail!("`run` is not written yet")
}
