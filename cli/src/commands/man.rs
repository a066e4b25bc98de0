//! `man`

use std::fs;
use std::path::PathBuf;

use anyhow::Context as _;
use serde_json::json;

use crate::context::Context;
use crate::status::{CommandResult, Status};
use crate::terminal::Text;

/// Print the man page, or write the pages of all commands
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  shadercache man | man -l -\n  shadercache man ~/.local/share/man/man1")]
pub struct Args {
    /// Where to write shadercache.1 and a page for each command
    folder: Option<PathBuf>,
}

pub fn run(context: &Context, args: Args, all: clap::Command) -> CommandResult {
    let command = all.disable_help_subcommand(true);
    if let Some(folder) = args.folder {
        fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(command, &folder))
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        context.report(json!({ "folder": folder.to_string_lossy() }), |out| {
            writeln!(out, "Wrote the man pages to {}", Text::path(&folder))
        })?;
    } else {
        let mut page = Vec::new();
        clap_mangen::Man::new(command).render(&mut page)?;
        context.report(json!({ "page": String::from_utf8_lossy(&page) }), |out| out.write_all(&page))?;
    }
    Ok(Status::Done)
}
