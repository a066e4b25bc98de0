//! One entry, and the program in it.

use anyhow::anyhow;
use serde::Serialize;
use shadercache_core::{Entry, Space, Store};
use shadercache_metadata::Program;

use crate::commands::facts::EntryJson;
use crate::context::Context;
use crate::names;
use crate::status::{CommandResult, Status};
use crate::terminal::chart::field;
use crate::terminal::{Ago, Bytes, Text};

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    entry: EntryJson<'a>,
    program: Option<&'a Program>,
}

pub fn show(context: &Context, store: &Store, entry: &Entry) -> CommandResult {
    let key = hex::encode(&entry.key);
    let value = store.read(entry).map_err(|miss| anyhow!("cannot read {key}: {miss}"))?;
    let name = names::of(entry, || Ok(value.clone()));
    let program = (entry.space == Space::Programs).then(|| Program::decode(value, &entry.key)).transpose();
    let mut program = program.map_err(|error| anyhow!("cannot decode the program {key}: {error}"))?;
    program.as_mut().and_then(names::take);
    context.report(Report { entry: EntryJson::new(entry, name.as_deref()), program: program.as_ref() }, |out| {
        let form = if entry.compressed { "compressed" } else { "uncompressed" };
        field(out, "Key", &key)?;
        name.iter().try_for_each(|name| field(out, "Name", Text::new(name)))?;
        field(out, "Kind", entry.space.name())?;
        field(out, "Size", format_args!("{}, stored {form} in {}", Bytes(entry.size), Bytes(entry.stored_bytes)))?;
        field(out, "Driver", Text::new(&entry.driver))?;
        field(out, "Used by", format_args!("{}, {}", Text::new(&entry.apps.join(", ")), Ago(entry.last_used)))?;
        program.iter().try_for_each(|program| write!(out, "\n{}", Text::lines(&program.to_string())))
    })?;
    Ok(Status::Done)
}
