//! `list`

use std::io::{self, Write};
use std::ops::ControlFlow;

use shadercache_core::{Entry, Store};

use super::facts::EntryJson;
use crate::context::Context;
use crate::keys;
use crate::outcome::{Outcome, Status};
use crate::selection::Selection;
use crate::sorter::Sorter;
use crate::terminal::{self, Ago, Bytes, HEADING, Text, progress_bar, unix_seconds};

/// List entries
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shadercache list --app my-game
  shadercache list --sort size --limit 20
  shadercache --json list --older-than 30d")]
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

pub fn run(context: &Context, args: Args) -> Outcome {
    let store = context.usable_store()?;
    let mut rows = sorted_rows(&store, &args, context.json)?.peekable();
    if rows.peek().is_none() && args.limit != Some(0) {
        args.selection.explain_no_match(&store)?;
    }
    let mut out = if context.json { terminal::json_stdout() } else { terminal::stdout() };
    if context.json {
        write!(out, r#"{{"entries":["#)?;
    } else if rows.peek().is_some() {
        writeln!(
            out,
            "{HEADING}{:16} {:>9}  {:13}{:11}{:20} DRIVER{HEADING:#}",
            "KEY", "SIZE", "LAST USED", "KIND", "APP"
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
    Ok(Status::Done)
}

fn sorted_rows(
    store: &Store,
    args: &Args,
    json: bool,
) -> anyhow::Result<impl Iterator<Item = io::Result<Vec<u8>>> + use<>> {
    let bar = progress_bar("Reading", store.summary()?.entries);
    let mut sorter = Sorter::new(args.limit.unwrap_or(usize::MAX));
    let (mut line, mut result) = (Vec::new(), Ok(()));
    store.for_each(&args.selection.selector(store)?, &mut |entry| {
        bar.inc(1);
        line.clear();
        write_sort_key(&mut line, entry, args);
        result = write_row(&mut line, entry, json).and_then(|()| sorter.push(&line));
        if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    result?;
    Ok(sorter.finish()?.map(|line| {
        let mut line = line?;
        let key_end = line.iter().position(|byte| !byte.is_ascii_hexdigit()).unwrap_or_default();
        line.drain(..=key_end);
        Ok(line)
    }))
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

fn write_row(line: &mut Vec<u8>, entry: &Entry, json: bool) -> io::Result<()> {
    if json {
        return Ok(serde_json::to_writer(line, &EntryJson::from(entry))?);
    }
    write!(
        line,
        "{:16} {:>9}  {:13}{:11}{:20} {}",
        keys::short(&entry.key),
        Bytes(entry.size),
        Ago(entry.last_used),
        entry.space.name(),
        Text::new(&entry.apps.join(", ")),
        Text::new(&entry.driver)
    )
}
