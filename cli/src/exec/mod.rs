//! `exec`: runs another shader compiler through the cache.
//!
//! On a miss the compiler is watched, and each question that it asks of the file system becomes a probe. The probes are
//! the command's [record](crate::records), and the result is stored under their answers.

mod call;
mod entries;
mod explain;
mod invocation;
mod places;
mod probe;
mod recording;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
mod tools;
pub mod uncached;
#[cfg_attr(target_os = "linux", path = "linux/watch.rs")]
#[cfg_attr(windows, path = "windows/watch.rs")]
mod watch;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::{self, Command, ExitStatus};
use std::time::Instant;

use shadercache_core::{Options, Store};

use crate::context::Context;
use crate::missing_packs::{describe_missing, missing_packs};
use crate::status::CommandResult;
use crate::terminal::{BAD, Text};
use entries::{Entries, print_streams};
use explain::History;
use invocation::Invocation;
use probe::Prober;
use recording::Recording;
use uncached::Reason;

/// Run glslc, glslangValidator, slangc or dxc, or repeat what it did from the cache
///
/// The outputs, the messages and the exit status are the compiler's. A command that is not fully
/// understood runs uncached, and `inspect` counts it with the reason.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shadercache exec -- glslc -O -MD sky.frag -o sky.frag.spv
  shadercache exec --explain -- slangc sky.slang -target spirv -o sky.spv")]
pub struct Args {
    /// Say why the command missed, or ran uncached
    #[arg(long)]
    explain: bool,
    /// The compiler and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND", value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(context: &Context, args: Args) -> CommandResult {
    let store = Store::open(&Options { no_thread: true, ..context.options() });
    let ended = through_cache(&store, &args).inspect_err(|reason| leave_uncached(&store, &args, reason));
    drop(store);
    if let Ok(status) = ended {
        system::end_like(status);
    }
    let error = system::hand_over_to(Command::new(&args.command[0]).args(&args.command[1..]));
    anstream::eprintln!("{BAD}error:{BAD:#} cannot run {}: {error}", Text::path(args.command[0].as_ref()));
    // As a shell does.
    process::exit(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
}

/// An error means that the compiler has not run.
fn through_cache(store: &Store, args: &Args) -> Result<ExitStatus, Reason> {
    if store.off().is_some() {
        return Err("the cache is off".into());
    }
    let invocation = Invocation::parse(&args.command)?;
    let mut prober = Prober::new(store, &invocation.places);
    let entries = Entries::new(store, &invocation, &mut prober);
    let miss = match entries.find(&mut prober) {
        // Where an output cannot be written, the compiler has its own words for that.
        Ok(result) => return result.replay(&invocation).map(|()| ExitStatus::default()).map_err(unwritable),
        Err(miss) => miss,
    };

    let start = Instant::now();
    let mut recording = Recording::new(&invocation, prober.afresh());
    let output = watch::run(&invocation, &mut |call| recording.note(call))
        .map_err(|error| format!("the compiler cannot be watched here: {error}"))?;
    let took = start.elapsed();
    let history = History::new(store, &invocation, entries.label(), recording.files());
    if args.explain {
        let packs = missing_packs(store).map(|pack| describe_missing(store, pack));
        history
            .explain(miss)
            .into_iter()
            .chain(packs)
            .for_each(|reason| explain::say(&invocation.name, "missed", &reason));
    }
    if !print_streams(&output.stdout, &output.stderr) && output.status.success() {
        return Ok(system::failure());
    }
    if output.status.success() {
        let kept = recording.finish(&output).and_then(|(answers, result)| entries.put(&answers, &result, took));
        match kept {
            Ok(()) => history.record(),
            Err(reason) => leave_uncached(store, args, &reason),
        }
    }
    Ok(output.status)
}

fn unwritable(_: io::Error) -> Reason {
    "an output cannot be written".into()
}

fn leave_uncached(store: &Store, args: &Args, reason: &str) {
    uncached::count(store, reason);
    if args.explain {
        explain::say(&args.command[0].to_string_lossy(), "not cached", reason);
    }
}
