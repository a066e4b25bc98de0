//! A Mesa cache at a glance.

use std::path::Path;

use serde_json::json;
use shadercache_mesa_formats::Cache;

use super::groups::{Groups, Row};
use crate::commands::facts::{damage_json, write_damage};
use crate::context::Context;
use crate::status::{CommandResult, Status};
use crate::terminal::chart::{Histogram, field, histograms};
use crate::terminal::{Bytes, Entries, Text, progress};

pub fn show(context: &Context, path: &Path, cache: &Cache) -> CommandResult {
    let survey = cache.survey(&mut progress("Reading"));
    let (entries, disk_bytes) = (survey.entries + survey.damaged, cache.disk_bytes());
    let formats: Vec<_> = cache.formats().iter().map(ToString::to_string).collect();
    let builds = survey.builds.iter().map(|(build, total)| Row {
        name: build.label(),
        entries: total.entries,
        bytes: total.stored_bytes,
        last_used: None,
    });
    let builds: Groups = builds.collect();
    let json = json!({
        "formats": formats,
        "entries": entries,
        "bytes": survey.bytes,
        "disk_bytes": disk_bytes,
        "drivers": builds,
        "damaged": survey.damaged,
        "damage": damage_json(&survey),
    });
    context.report(json, |out| {
        let formats = if formats.is_empty() { "empty".into() } else { formats.join(", ") };
        field(out, "Cache", format_args!("{} (Mesa, {formats})", Text::path(path)))?;
        field(out, "Holds", format_args!("{}, {} decompressed", Entries(entries), Bytes(survey.bytes)))?;
        field(out, "Disk", Bytes(disk_bytes))?;
        field(out, "Damaged", survey.damaged)?;
        write_damage(out, &survey)?;
        builds.draw(out, "Driver builds")?;
        histograms(out, &[Histogram::of_sizes(survey.sizes.clone())])
    })?;
    Ok(Status::failed_if(survey.damaged > 0))
}
