//! `push`

use serde_json::json;

use crate::context::Context;
use crate::selection::Selection;
use crate::share::{self, Catalog, REMOTE_HELP, Remote};
use crate::status::{CommandResult, Status};
use crate::terminal::{Bytes, Entries, Text, progress_bar};

/// Send the entries that a bucket or shared folder lacks
///
/// Many machines may push at once. An interrupted push leaves nothing half done, and the next one
/// sends the rest.
#[derive(clap::Args)]
#[command(after_help = format!("Examples:
  shadercache push s3://builds/shaders
  shadercache push /mnt/share/shaders --app my-game

{REMOTE_HELP}"))]
pub struct Args {
    /// Where to send them
    url: String,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(context: &Context, Args { url, selection }: Args) -> CommandResult {
    let store = context.usable_store()?;
    let remote = Remote::open(&url, true)?;
    let catalog = Catalog::load(&remote)?;
    let selector = selection.selector(&store)?;
    let bar = progress_bar("Pushing", store.summary()?.entries);
    let pushed = share::push(&store, &selector, &remote, &catalog, || bar.inc(1))?;
    drop(bar);
    let is_empty = pushed.entries + pushed.present == 0;
    if is_empty {
        selection.explain_no_match(&store)?;
    }
    context.report(json!({ "entries": pushed.entries, "bytes": pushed.bytes, "present": pushed.present }), |out| {
        writeln!(out, "Pushed {} ({}) to {}", Entries(pushed.entries), Bytes(pushed.bytes), Text::new(remote.name()))?;
        if pushed.present > 0 {
            writeln!(out, "Already there: {}", Entries(pushed.present))?;
        }
        Ok(())
    })?;
    Ok(Status::failed_if(is_empty && selection.narrows()))
}
