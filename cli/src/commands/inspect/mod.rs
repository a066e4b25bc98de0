//! `inspect`

mod entry;
mod groups;
mod mesa;
mod pack;
mod store;

use std::path::PathBuf;

use anyhow::bail;

use crate::context::Context;
use crate::keys;
use crate::selection::parse_key_prefix;
use crate::source::Source;
use crate::status::CommandResult;

/// Show the store at a glance, one entry, a pack or a Mesa cache
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shadercache inspect
  shadercache inspect 3f2a91c0
  shadercache inspect my-game.pack
  shadercache inspect ~/.cache/mesa_shader_cache")]
pub struct Args {
    /// The start of a key, in hex; or the path of a pack or a Mesa cache
    #[arg(value_name = "KEY|PATH")]
    what: Option<PathBuf>,
}

pub fn run(context: &Context, args: Args) -> CommandResult {
    let Some(path) = args.what else { return store::show(context) };
    if let Some(prefix) = path.to_str().and_then(|text| parse_key_prefix(text).ok()) {
        let store = context.usable_store()?;
        match keys::find_each(&store, std::slice::from_ref(&prefix))?.pop() {
            Some(entry) => return entry::show(context, &store, &entry),
            None if path.exists() => {}
            None => bail!("no key starts with {prefix}; `shadercache list` shows the keys"),
        }
    }
    match Source::open(&path)? {
        Source::Pack(pack) => pack::show(context, &path, &pack),
        Source::Mesa(cache) => mesa::show(context, &path, &cache),
    }
}
