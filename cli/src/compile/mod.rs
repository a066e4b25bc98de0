//! `compile`: shaders in, cached programs out.

use crate::context::Context;
use crate::outcome::Outcome;

/// Compile shaders, or load them from the cache
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_context: &Context, _args: Args) -> Outcome {
    anyhow::bail!("`compile` is not written yet")
}

pub fn worker() -> Outcome {
    anyhow::bail!("`compile` is not written yet")
}
