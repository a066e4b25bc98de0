//! `list`

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::UNIX_EPOCH;

use anyhow::bail;
use shadercache_core::Entry;

use super::facts::EntryJson;
use super::listed::visit;
use crate::context::Context;
use crate::keys;
use crate::selection::{Selection, parse_key_prefix};
use crate::sorter::Sorter;
use crate::status::{CommandResult, Status, Usage};
use crate::terminal::{self, Ago, Bytes, HEADING, Text, unix_seconds};

/// List the entries of the store, a pack or a remote
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shadercache list --app my-game
  shadercache list --sort size --limit 20
  shadercache --json list --older-than 30d
  shadercache list my-game.pack
  shadercache list s3://builds/shaders --driver glslang")]
#[command(mut_arg("keys", |keys| keys
    .value_parser(clap::value_parser!(String))
    .value_name("KEY|PACK|URL")
    .help("Entries whose key starts with these hex digits; or a pack or a remote, to list instead of the store")))]
pub struct Args {
    /// The order
    #[arg(long, value_enum, default_value = "used", value_name = "BY")]
    sort: Order,
    /// Turn the order around
    #[arg(long, short)]
    reverse: bool,
    /// Show only the first N
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Order {
    /// Most recently used first
    Used,
    /// Largest first
    Size,
    Key,
    App,
    Driver,
}

/// Ends a line's sort key, which is hex digits. The row follows.
const ASCENDING_END: u8 = b' ';
const DESCENDING_END: u8 = b'~';

pub fn run(context: &Context, mut args: Args) -> CommandResult {
    let place = take_place(&mut args.selection)?;
    let mut sorter = Sorter::new(args.limit.unwrap_or(usize::MAX));
    let (mut line, mut result) = (Vec::new(), Ok(()));
    let whole = visit(context, place.as_deref(), &args.selection, &mut |entry, name| {
        line.clear();
        write_sort_key(&mut line, entry, &args);
        result = write_row(&mut line, entry, name.as_deref(), context.json).and_then(|()| sorter.push(&line));
        if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    result?;
    let mut rows = sorter.finish()?.map(|line| line.map(without_sort_key)).peekable();
    let mut out = if context.json { terminal::json_stdout() } else { terminal::stdout() };
    if context.json {
        write!(out, r#"{{"entries":["#)?;
    } else if rows.peek().is_some() {
        writeln!(
            out,
            "{HEADING}{:16} {:>9}  {:13}{:11}{:20} {:28} NAME{HEADING:#}",
            "KEY", "SIZE", "LAST USED", "KIND", "APP", "DRIVER"
        )?;
    }
    while let Some(row) = rows.next().filter(|_| !out.is_closed()) {
        out.write_all(&row?)?;
        out.write_all(if context.json && rows.peek().is_some() { b",\n" } else { b"\n" })?;
    }
    if context.json {
        writeln!(out, "]}}")?;
    }
    out.flush()?;
    Ok(Status::failed_if(!whole))
}

/// Takes the pack or the remote from among the keys.
fn take_place(selection: &mut Selection) -> anyhow::Result<Option<String>> {
    let places: Vec<_> = selection.keys.extract_if(.., |word| parse_key_prefix(word).is_err()).collect();
    match &places[..] {
        [] => Ok(None),
        [place] if !place.contains("://") && !Path::new(place).exists() => {
            bail!(Usage(format!("{place} is no key, pack or remote; for a name, use --app or --driver")))
        }
        [_] if selection.needs_times() => bail!(Usage("only the store knows when its entries were used".into())),
        [place] => Ok(Some(place.clone())),
        _ => bail!(Usage("list takes one pack or remote".into())),
    }
}

fn without_sort_key(mut line: Vec<u8>) -> Vec<u8> {
    let key_end = line.iter().position(|byte| !byte.is_ascii_hexdigit()).unwrap_or_default();
    line.drain(..=key_end);
    line
}

fn write_sort_key(line: &mut Vec<u8>, entry: &Entry, args: &Args) {
    let mut key = match args.sort {
        Order::Used => (!unix_seconds(entry.last_used)).to_be_bytes().to_vec(),
        Order::Size => (!entry.size).to_be_bytes().to_vec(),
        Order::Key => entry.key.clone(),
        Order::App => format!("{}\0", entry.apps.join(", ")).to_lowercase().into_bytes(),
        Order::Driver => format!("{}\0", entry.driver).to_lowercase().into_bytes(),
    };
    if args.reverse {
        key.iter_mut().for_each(|byte| *byte = !*byte);
    }
    line.resize(key.len() * 2, 0);
    hex::encode_to_slice(&key, line).expect("the line has two digits for each byte");
    line.push(if args.reverse { DESCENDING_END } else { ASCENDING_END });
}

fn write_row(line: &mut Vec<u8>, entry: &Entry, name: Option<&str>, json: bool) -> io::Result<()> {
    if json {
        return Ok(serde_json::to_writer(line, &EntryJson::new(entry, name))?);
    }
    write!(line, "{:16} {:>9}  ", keys::short(&entry.key), Bytes(entry.size))?;
    // Packs keep no times.
    match entry.last_used {
        time if time == UNIX_EPOCH => write!(line, "{:13}", "-")?,
        time => write!(line, "{:13}", Ago(time))?,
    }
    write!(line, "{:11}{:20} ", entry.space.name(), Text::new(&entry.apps.join(", ")))?;
    match name {
        Some(name) => write!(line, "{:28} {}", Text::new(&entry.driver), Text::new(name)),
        None => write!(line, "{}", Text::new(&entry.driver)),
    }
}
