//! `verify`

use std::path::PathBuf;

use serde_json::json;
use shadercache_core::Verified;
use shadercache_mesa_formats::Survey;

use super::facts::{damage_json, write_damage};
use crate::context::Context;
use crate::source::Source;
use crate::status::{CommandResult, Status};
use crate::terminal::{BAD, Entries, GOOD, progress};

/// Check every entry of the store, a pack or a Mesa cache
///
/// The exit status is 1 if any is damaged. A damaged entry is never served: it misses, and the next
/// compile replaces it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shadercache verify
  shadercache verify my-game.pack
  shadercache verify ~/.cache/mesa_shader_cache")]
pub struct Args {
    /// A pack or a Mesa cache, instead of the store
    path: Option<PathBuf>,
}

pub fn run(context: &Context, args: Args) -> CommandResult {
    let mut mesa = Survey::default();
    let Verified { entries, damaged } = match args.path.as_deref().map(Source::open).transpose()? {
        None => context.usable_store()?.verify(&mut progress("Verifying"))?,
        Some(Source::Pack(pack)) => pack.verify(&mut progress("Verifying"))?,
        Some(Source::Mesa(cache)) => {
            mesa = cache.survey_with(&mut |entry| entry.verify(), &mut progress("Verifying"));
            Verified { entries: mesa.entries + mesa.damaged, damaged: mesa.damaged }
        }
    };
    context.report(json!({ "entries": entries, "damaged": damaged, "damage": damage_json(&mesa) }), |out| {
        write_damage(out, &mesa)?;
        match damaged {
            0 => writeln!(out, "Checked {}: {GOOD}none damaged{GOOD:#}", Entries(entries)),
            _ => writeln!(out, "Checked {}: {BAD}{damaged} damaged{BAD:#}", Entries(entries)),
        }
    })?;
    Ok(Status::failed_if(damaged > 0))
}
