//! The store at a glance.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::HumanCount;
use serde_json::{Value, json};
use shadercache_core::{Band, Counters, Group, Store, Summary};

use super::groups::{Groups, Row};
use crate::context::Context;
use crate::exec::uncached;
use crate::missing_packs::{describe_missing, missing_packs};
use crate::status::{CommandResult, Status};
use crate::terminal::chart::{Histogram, field, histograms};
use crate::terminal::{Bytes, Entries, FAINT, Span, Text, WARNING};

pub fn show(context: &Context) -> CommandResult {
    let store = context.store();
    let summary = store.summary()?;
    // A store that is off has nothing to list, and says so below.
    let uncached = if store.off().is_some() { BTreeMap::new() } else { uncached::counts(&store)? };
    let mut json = to_json(&store, &summary);
    json["uncached"] = json!(uncached);
    context.report(json, |out| {
        write_settings(out, &store, &summary)?;
        write_counters(out, &summary.counters)?;
        for (reason, &count) in &uncached {
            field(out, "Uncached", format_args!("{} by exec: {}", HumanCount(count), Text::new(reason)))?;
        }
        write_warnings(out, &store, &summary)?;
        groups(&summary.apps).draw(out, "Applications")?;
        groups(&summary.drivers).draw(out, "Drivers")?;
        let ages = Histogram::new("Time since last use", bands(&summary.ages), |age| {
            Span(Duration::from_secs(age)).to_string()
        });
        histograms(out, &[Histogram::of_sizes(bands(&summary.sizes)), ages])
    })?;
    Ok(Status::Done)
}

fn groups(groups: &[Group]) -> Groups {
    let rows = groups.iter().map(|group| Row {
        name: group.label.clone(),
        entries: group.entries,
        bytes: group.bytes,
        last_used: Some(group.last_used),
    });
    rows.collect()
}

fn bands(bands: &[Band]) -> impl Iterator<Item = (u64, u64)> {
    bands.iter().map(|band| (band.up_to, band.entries))
}

fn to_json(store: &Store, summary: &Summary) -> Value {
    let (settings, counters) = (store.settings(), &summary.counters);
    let histogram = |of: &[Band]| -> Value {
        let bands = bands(of).map(|(up_to, entries)| ((up_to < u64::MAX).then_some(up_to), entries));
        bands.map(|(up_to, entries)| json!({ "up_to": up_to, "entries": entries })).collect()
    };
    json!({
        "dir": settings.dir.value.to_string_lossy(),
        "dir_origin": settings.dir.origin.to_string(),
        "max_bytes": summary.max_bytes.value,
        "max_bytes_origin": summary.max_bytes.origin.to_string(),
        "packs": settings.packs.value.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        "packs_origin": settings.packs.origin.to_string(),
        "missing_packs": missing_packs(store).map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        "off": store.off().map(ToString::to_string),
        "unwritable": summary.unwritable.map(|why| why.to_string()),
        "entries": summary.entries,
        "disk_bytes": summary.disk_bytes,
        "hits": counters.hits,
        "misses": counters.misses(),
        "misses_by_reason": {
            "absent": counters.absent,
            "damaged": counters.damaged,
            "rejected": counters.rejected,
        },
        "misses_after_eviction": counters.evicted_misses,
        "puts": counters.puts,
        "dropped": counters.dropped,
        "evictions": counters.evictions,
        "saved_seconds": Duration::from_micros(counters.saved_micros).as_secs_f64(),
        "too_small": summary.too_small,
        "other_formats": summary.other_formats,
        "apps": groups(&summary.apps),
        "drivers": groups(&summary.drivers),
        "sizes": histogram(&summary.sizes),
        "ages": histogram(&summary.ages),
    })
}

fn write_settings(out: &mut dyn Write, store: &Store, summary: &Summary) -> io::Result<()> {
    let (settings, cap) = (store.settings(), &summary.max_bytes);
    field(
        out,
        "Folder",
        format_args!("{} {FAINT}({}){FAINT:#}", Text::path(&settings.dir.value), settings.dir.origin),
    )?;
    field(out, "Cap", format_args!("{} {FAINT}({}){FAINT:#}", Bytes(cap.value), cap.origin))?;
    for pack in settings.packs.value.iter().filter(|path| path.exists()) {
        field(out, "Packs", format_args!("{} {FAINT}({}){FAINT:#}", Text::path(pack), settings.packs.origin))?;
    }
    let (used, full) = (summary.disk_bytes, percent(summary.disk_bytes, cap.value));
    field(out, "Disk", format_args!("{} for {}, {full} of the cap", Bytes(used), Entries(summary.entries)))
}

fn write_counters(out: &mut dyn Write, counters: &Counters) -> io::Result<()> {
    let (hits, lookups) = (counters.hits, counters.hits + counters.misses());
    let rate = match lookups {
        0 => "no lookups yet".into(),
        _ => format!("{} of {} lookups", percent(hits, lookups), HumanCount(lookups)),
    };
    let saved = Span(Duration::from_micros(counters.saved_micros));
    let saved = if counters.saved_micros > 0 { format!(", which saved {saved} of compiling") } else { String::new() };
    field(out, "Hits", format_args!("{} ({rate}){saved}", HumanCount(hits)))?;
    let [misses, absent, after_eviction, damaged, rejected, puts, dropped, evictions] = [
        counters.misses(),
        counters.absent,
        counters.evicted_misses,
        counters.damaged,
        counters.rejected,
        counters.puts,
        counters.dropped,
        counters.evictions,
    ]
    .map(HumanCount);
    let reasons =
        format!("{absent} absent ({after_eviction} evicted), {damaged} damaged, {rejected} rejected by the driver");
    field(out, "Misses", format_args!("{misses}: {reasons}"))?;
    field(out, "Writes", format_args!("{puts} stored, {dropped} dropped, {evictions} evicted"))
}

fn write_warnings(out: &mut dyn Write, store: &Store, summary: &Summary) -> io::Result<()> {
    let mut warnings = Vec::from_iter(store.off().map(|why| format!("The cache is off: {why}")));
    warnings.extend(
        summary.unwritable.map(|why| format!("Nothing new is cached, since the folder cannot be written: {why}")),
    );
    warnings.extend(missing_packs(store).map(|pack| describe_missing(store, pack)));
    if summary.too_small {
        warnings.push("The cap is too small for what is being played: raise it with `shadercache limit`".into());
    }
    for format in &summary.other_formats {
        warnings.push(format!("{format} is from another version of shadercache, and is left alone"));
    }
    warnings.iter().try_for_each(|warning| writeln!(out, "{WARNING}{}{WARNING:#}", Text::new(warning)))
}

fn percent(part: u64, whole: u64) -> String {
    format!("{}%", u128::from(part) * 100 / u128::from(whole.max(1)))
}
