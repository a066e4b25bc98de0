//! `import`

use std::path::PathBuf;

use anyhow::{Context as _, bail};
use shadercache_core::{Imported, Pack, Store};
use shadercache_mesa_formats::{Cache, DriverBuild};

use super::facts::{imported_json, warn_of_evictions, write_left_out};
use crate::context::Context;
use crate::mesa_import::{self, Reader};
use crate::selection::{Labels, Names};
use crate::source::{PackContents, Source};
use crate::status::{CommandResult, Status, Usage};
use crate::terminal::{Entries, Text, progress, warn};

/// Take in a pack or a Mesa cache
///
/// Mesa's entries then serve a Mesa that has the shadercache backend, and programs under `shadercache run`.
/// They are filed under the application that SHADERCACHE_APP names. Mesa's own files are only read.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shadercache import my-game.pack
  shadercache import ~/.cache --for backend
  shadercache import ~/.cache/mesa_shader_cache --driver radeonsi")]
pub struct Args {
    /// A pack, a cache of Mesa's, or a folder that holds such caches
    path: PathBuf,
    /// Keep Mesa's entries for only one of their two readers, which saves space
    #[arg(long = "for", value_name = "READER")]
    reader: Option<Reader>,
    #[command(flatten)]
    labels: Labels,
}

pub fn run(context: &Context, Args { path, reader, labels }: Args) -> CommandResult {
    let store = context.usable_store()?;
    let imported = match Source::open(&path)? {
        Source::Pack(_) if reader.is_some() => bail!(Usage("--for applies to a Mesa cache, and this is a pack".into())),
        Source::Pack(pack) => from_pack(&store, &pack, &labels)?,
        Source::Mesa(cache) => from_mesa(&store, &cache, reader, &labels)?,
    };
    warn_of_evictions(&store);
    context.report(imported_json(&imported), |out| {
        writeln!(out, "Imported {} from {}", Entries(imported.entries), Text::path(&path))?;
        write_left_out(out, &imported)
    })?;
    Ok(Status::failed_if(imported.damaged + imported.refused > 0))
}

fn from_pack(store: &Store, pack: &Pack, labels: &Labels) -> anyhow::Result<Imported> {
    let contents = if labels.is_empty() { PackContents::default() } else { PackContents::of(pack)? };
    let choices = Names::new(contents.apps.keys().map(String::as_str), contents.drivers.keys().map(String::as_str));
    let selector = labels.among(&choices);
    let imported = store.import(pack, &selector, &mut progress("Importing"))?;
    if imported == Imported::default() && !labels.is_empty() {
        choices.list_choices("The pack has");
    }
    Ok(imported)
}

fn from_mesa(store: &Store, cache: &Cache, reader: Option<Reader>, labels: &Labels) -> anyhow::Result<Imported> {
    if labels.names_an_app() {
        bail!(Usage("a Mesa cache does not record applications; to file it under one, set SHADERCACHE_APP".into()));
    }
    let builds = if labels.is_empty() { Default::default() } else { cache.survey(&mut progress("Reading")).builds };
    let drivers: Vec<_> = builds.keys().map(DriverBuild::label).collect();
    let choices = Names::new([], drivers.iter().map(String::as_str));
    let selector = labels.among(&choices);
    let wanted = |build: &DriverBuild| selector.matches_labels(&build.label(), &[""]);
    let (imported, survey) =
        mesa_import::import(store, cache, reader, wanted, &mut progress("Importing")).context("the import stopped")?;
    survey.damage.iter().for_each(warn);
    if imported == Imported::default() && !labels.is_empty() {
        choices.list_choices("The cache has");
    }
    Ok(imported)
}
