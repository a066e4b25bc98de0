//! `pull`

use serde_json::json;

use super::facts::{imported_json, warn_of_evictions, write_left_out};
use crate::context::Context;
use crate::selection::{Labels, Names};
use crate::share::{self, Catalog, Pulled, REMOTE_HELP, Remote};
use crate::status::{CommandResult, Status};
use crate::terminal::{Bytes, Entries, Text, progress, warn};

/// Fetch the entries that the store lacks from a bucket or shared folder
///
/// Entries are code that a driver will run, so pull only from where you trust every writer.
#[derive(clap::Args)]
#[command(after_help = format!("Examples:
  shadercache pull s3://builds/shaders
  shadercache pull /mnt/share/shaders --app my-game --driver glslang

{REMOTE_HELP}"))]
pub struct Args {
    /// Where they were pushed
    url: String,
    #[command(flatten)]
    labels: Labels,
}

pub fn run(context: &Context, Args { url, labels }: Args) -> CommandResult {
    let store = context.usable_store()?;
    let remote = Remote::open(&url, false)?;
    let catalog = Catalog::load(&remote)?;
    let choices = Names::new(catalog.apps(), catalog.drivers());
    let selector = labels.among(&choices);
    let Pulled { imported, bytes, damaged_objects } =
        share::pull(&store, &selector, &remote, &catalog, &mut progress("Pulling"))?;

    warn_of_evictions(&store);
    for path in &damaged_objects {
        warn(format_args!("{path} is damaged: delete it from the remote, and push again"));
    }
    let failed = !damaged_objects.is_empty() || imported.damaged + imported.refused > 0;
    let is_empty = imported.entries + imported.present == 0;
    if !failed && catalog.drivers().is_empty() {
        anstream::eprintln!("Nothing has been pushed there.");
    } else if !failed && is_empty {
        choices.list_choices("The remote has");
    }
    let mut json = imported_json(&imported);
    json["bytes"] = json!(bytes);
    json["damaged_objects"] = json!(damaged_objects);
    context.report(json, |out| {
        writeln!(out, "Pulled {} ({}) from {}", Entries(imported.entries), Bytes(bytes), Text::new(remote.name()))?;
        write_left_out(out, &imported)
    })?;
    Ok(Status::failed_if(failed || is_empty && !labels.is_empty()))
}
