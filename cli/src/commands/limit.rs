//! `limit`

use serde_json::json;
use shadercache_core::{Origin, parse_size};

use crate::context::Context;
use crate::status::{CommandResult, Status};
use crate::terminal::{Bytes, warn};

/// Show or set the cap on disk use
///
/// The cap belongs to the store, and holds for every application that uses it. Lowering it evicts
/// what no longer fits.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  shadercache limit\n  shadercache limit 1.5G")]
pub struct Args {
    /// The new cap, in binary units: 512M, 1.5G, 2GiB
    #[arg(value_parser = parse_size)]
    size: Option<u64>,
}

pub fn run(context: &Context, args: Args) -> CommandResult {
    let store = context.usable_store()?;
    if let Some(size) = args.size {
        if let Origin::Variable(variable) = store.summary()?.max_bytes.origin {
            warn(format_args!("{variable} is set, and will set the cap again"));
        }
        store.set_limit(size)?;
    }
    let summary = store.summary()?;
    let (cap, origin) = (summary.max_bytes.value, summary.max_bytes.origin.to_string());
    context.report(json!({ "max_bytes": cap, "origin": origin, "disk_bytes": summary.disk_bytes }), |out| {
        writeln!(out, "The cap is {} ({origin}), and {} is in use", Bytes(cap), Bytes(summary.disk_bytes))
    })?;
    Ok(Status::Done)
}
