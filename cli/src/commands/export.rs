//! `export`

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context as _, bail};
use serde_json::json;
use shadercache_core::{Error, Pack};

use crate::context::Context;
use crate::selection::Selection;
use crate::status::{CommandResult, Status};
use crate::terminal::{Bytes, Entries, Text, progress};

/// Write entries to a pack, to ship with an application
///
/// A pack is one compressed, checksummed file, and the same entries always give the same bytes.
/// Name it in SHADERCACHE_PACKS to use it in place, or merge it with `import`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shadercache export everything.pack
  shadercache export my-game.pack --app my-game")]
pub struct Args {
    /// The pack to write or replace
    file: PathBuf,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(context: &Context, Args { file, selection }: Args) -> CommandResult {
    if file.metadata().is_ok_and(|file| file.len() > 0) && matches!(Pack::open(&file), Err(Error::NotAPack)) {
        bail!("{} is not a pack, so it is left as it is", file.display());
    }
    let store = context.usable_store()?;
    let selector = selection.selector(&store)?;
    // A mistyped selector must not replace a good pack with an empty one.
    let mut matches = false;
    store.for_each(&selector, &mut |_| {
        matches = true;
        ControlFlow::Break(())
    })?;
    if !matches {
        selection.explain_no_match(&store)?;
        bail!("there is nothing to export, so {} is left as it is", file.display());
    }
    let entries = store
        .export(&selector, &file, &mut progress("Exporting"))
        .with_context(|| format!("cannot export to {}", file.display()))?;
    let bytes = file.metadata()?.len();
    context.report(json!({ "entries": entries, "bytes": bytes }), |out| {
        writeln!(out, "Exported {} to {} ({})", Entries(entries), Text::path(&file), Bytes(bytes))
    })?;
    Ok(Status::Done)
}
