//! What several reports say in the same way.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};
use shadercache_core::{Entry, Imported, Store};
use shadercache_mesa_formats::Survey;

use crate::terminal::{BAD, Entries, Text, unix_seconds, warn};

#[derive(Serialize)]
pub struct EntryJson<'a> {
    key: String,
    name: Option<&'a str>,
    kind: &'static str,
    size: u64,
    stored_bytes: u64,
    compressed: bool,
    driver: &'a str,
    apps: &'a [String],
    last_used: u64,
}

impl<'a> EntryJson<'a> {
    pub fn new(entry: &'a Entry, name: Option<&'a str>) -> Self {
        Self {
            key: hex::encode(&entry.key),
            name,
            kind: entry.space.name(),
            size: entry.size,
            stored_bytes: entry.stored_bytes,
            compressed: entry.compressed,
            driver: &entry.driver,
            apps: &entry.apps,
            last_used: unix_seconds(entry.last_used),
        }
    }
}

pub fn damage_json(survey: &Survey) -> Value {
    let damage = survey.damage.iter().map(|damage| {
        json!({ "path": damage.path.to_string_lossy(), "record": damage.record, "fault": damage.fault.to_string() })
    });
    damage.collect()
}

pub fn write_damage(out: &mut dyn Write, survey: &Survey) -> io::Result<()> {
    for damage in &survey.damage {
        writeln!(out, "{BAD}damaged:{BAD:#} {}", Text::new(&damage.to_string()))?;
    }
    match survey.damaged - survey.damage.len() as u64 {
        0 => Ok(()),
        more => writeln!(out, "{BAD}damaged:{BAD:#} and {more} more"),
    }
}

pub fn imported_json(Imported { entries, present, damaged, refused }: &Imported) -> Value {
    json!({ "entries": entries, "present": present, "damaged": damaged, "refused": refused })
}

/// The lines that follow "Imported 12 entries".
pub fn write_left_out(out: &mut dyn Write, imported: &Imported) -> io::Result<()> {
    let reasons = [
        (imported.present, "Already in the store"),
        (imported.damaged, "Damaged, and left out"),
        (imported.refused, "Too large for the store's cap"),
    ];
    let mut reasons = reasons.into_iter().filter(|reason| reason.0 > 0);
    reasons.try_for_each(|(count, why)| writeln!(out, "{why}: {}", Entries(count)))
}

/// After a bulk load, which may have pushed out other entries or its own.
pub fn warn_of_evictions(store: &Store) {
    if let evicted @ 1.. = store.counters().evictions {
        warn(format_args!("making room evicted {}; `shadercache limit` raises the cap", Entries(evicted)));
    }
}
