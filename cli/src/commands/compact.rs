//! `compact`

use serde_json::json;

use crate::context::Context;
use crate::status::{CommandResult, Status};
use crate::terminal::{Bytes, progress};

/// Compress everything and reclaim space now
///
/// The store does this by itself as entries age. Running applications are not disturbed, and what
/// they use again is kept uncompressed once more.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  shadercache compact")]
pub struct Args {}

pub fn run(context: &Context, Args {}: Args) -> CommandResult {
    let store = context.usable_store()?;
    let before = store.summary()?.disk_bytes;
    let after = store.compact(&mut progress("Compacting"))?;
    context.report(json!({ "disk_bytes": after, "disk_bytes_before": before }), |out| {
        writeln!(out, "Compacted {} to {}", Bytes(before), Bytes(after))
    })?;
    Ok(Status::Done)
}
