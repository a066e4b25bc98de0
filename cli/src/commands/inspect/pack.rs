//! A pack at a glance.

use std::path::Path;

use serde_json::json;
use shadercache_core::Pack;

use super::groups::{Groups, Row};
use crate::context::Context;
use crate::source::{PackContents, Totals};
use crate::status::{CommandResult, Status};
use crate::terminal::chart::field;
use crate::terminal::{Bytes, Entries, Text};

pub fn show(context: &Context, path: &Path, pack: &Pack) -> CommandResult {
    let contents = PackContents::of(pack)?;
    let (apps, drivers) = (groups(contents.apps), groups(contents.drivers));
    let (disk_bytes, lost) = (path.metadata()?.len(), pack.len().saturating_sub(contents.entries));
    let json = json!({
        "entries": pack.len(),
        "bytes": contents.bytes,
        "disk_bytes": disk_bytes,
        "apps": apps,
        "drivers": drivers,
        "damaged": lost,
        "cut_off": pack.is_cut_off(),
    });
    context.report(json, |out| {
        field(out, "Pack", Text::path(path))?;
        field(out, "Holds", format_args!("{}, {} decompressed", Entries(pack.len()), Bytes(contents.bytes)))?;
        field(out, "Disk", format_args!("{}{}", Bytes(disk_bytes), if pack.is_cut_off() { ", cut off" } else { "" }))?;
        if lost > 0 {
            field(out, "Damaged", format_args!("at least {}; `shadercache verify` checks all", Entries(lost)))?;
        }
        apps.draw(out, "Applications")?;
        drivers.draw(out, "Drivers")
    })?;
    Ok(Status::failed_if(lost > 0 || pack.is_cut_off()))
}

fn groups(totals: Totals) -> Groups {
    totals.into_iter().map(|(name, (entries, bytes))| Row { name, entries, bytes, last_used: None }).collect()
}
