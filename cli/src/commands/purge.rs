//! `purge`

use anyhow::bail;
use serde_json::json;

use crate::context::Context;
use crate::keys;
use crate::selection::Selection;
use crate::status::{CommandResult, Status, Usage};
use crate::terminal::{Bytes, Entries, progress};

/// Remove entries and give their space back
///
/// Applications may keep running. With --app, an entry that another application also uses stays.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shadercache purge --app my-game --dry-run
  shadercache purge --driver 'Mesa 22.3.6'
  shadercache purge --older-than 30d
  shadercache purge --to-size 500M
  shadercache purge 3f2a91c0
  shadercache purge --all")]
pub struct Args {
    /// Tell what would be removed, and remove nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(context: &Context, Args { dry_run, selection }: Args) -> CommandResult {
    if selection.is_empty() {
        bail!(Usage("say what to purge: --all, --app, --driver, --kind, --older-than, --to-size, or keys".into()));
    }
    let store = context.usable_store()?;
    // Refuses a mistyped, short prefix, which would take a slice of the whole store.
    keys::find_each(&store, &selection.keys)?;
    let purged = store.purge(&selection.selector(&store)?, dry_run, &mut progress("Purging"))?;
    if purged.removed + purged.shared == 0 {
        selection.explain_no_match(&store)?;
    }
    let json = json!({
        "removed": purged.removed,
        "freed_bytes": purged.freed_bytes,
        "held_bytes": purged.held_bytes,
        "shared": purged.shared,
        "dry_run": dry_run,
    });
    context.report(json, |out| {
        let (removed, freed) = if dry_run { ("Would remove", "free") } else { ("Removed", "freed") };
        writeln!(out, "{removed} {} and {freed} {}", Entries(purged.removed), Bytes(purged.freed_bytes))?;
        if purged.shared > 0 {
            writeln!(out, "Kept for other applications: {}", Entries(purged.shared))?;
        }
        if purged.held_bytes > 0 {
            writeln!(out, "Running applications still hold {}, and will let go of it soon", Bytes(purged.held_bytes))?;
        }
        Ok(())
    })?;
    Ok(Status::Done)
}
