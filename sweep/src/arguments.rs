//! The command line.

use std::num::NonZero;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};

/// Compares metadata with the answers of the system's GL driver.
///
/// Exits with 1 if any disagreement has no known reason.
#[derive(Parser)]
pub struct Arguments {
    /// Whose metadata to check
    #[arg(long)]
    pub target: Target,
    /// Worker processes [default: one for each core]
    #[arg(short, long)]
    pub jobs: Option<NonZero<usize>>,
    /// The address space of each worker, in GiB
    #[arg(long, default_value_t = 6)]
    pub memory: u64,
    /// The time for each program, in seconds
    #[arg(long, default_value_t = 60)]
    pub timeout: u32,
    /// Also list the disagreements that have a reason
    #[arg(short, long)]
    pub verbose: bool,
    #[arg(long, hide = true)]
    pub worker: bool,
    /// Files, or folders to search
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Target {
    /// Every query must get the driver's answer from the stored metadata
    Driver,
    /// glslang's metadata must agree wherever the GL specification fixes the answer
    Opengl,
}
