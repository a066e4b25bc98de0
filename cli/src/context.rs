//! The options that every command shares.

use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Context {
    /// The store's folder [default: $SHADERCACHE_DIR, or shadercache in the XDG cache folder]
    #[arg(long, global = true, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub dir: Option<PathBuf>,
    /// Print one JSON object on stdout
    #[arg(long, global = true)]
    pub json: bool,
}
