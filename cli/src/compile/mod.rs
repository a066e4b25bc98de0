//! `compile`: shaders in, cached programs out.

mod args;
mod backend;
mod batch;
#[cfg_attr(target_os = "linux", path = "confine/linux.rs")]
#[cfg_attr(windows, path = "confine/windows.rs")]
mod confine;
mod depfile;
mod explain;
mod outputs;
mod parallel;
mod protocol;
mod report;
mod supervisor;
mod worker;

use std::time::Instant;

use shadercache_compilers::driver::replacing_variable;
use shadercache_compilers::source::{self, Search};
use shadercache_core::{Options, Store};

pub use args::Args;
pub use worker::worker;

use crate::context::Context;
use crate::missing_packs::{describe_missing, missing_packs};
use crate::status::{CommandResult, Status, Usage};
use crate::terminal::warn;
use args::Target;
use batch::{Batch, PROGRAMS_PER_THREAD};
use report::Report;

pub fn run(context: &Context, args: Args) -> CommandResult {
    let start = Instant::now();
    args.check()?;
    let Search { programs, skipped } =
        source::search(&args.paths()?, args.target.grouping()).map_err(|error| Usage(error.to_string()))?;
    if programs.is_empty() {
        warn("no shader files were found; their names end in .vert, .frag and so on");
    }
    if let Some(output) = &args.output {
        outputs::check_distinct(output, &programs)?;
    }
    let mut options = context.options();
    if let Some(variable) = replacing_variable().filter(|_| args.target == Target::Driver) {
        warn(format!("{variable} has the driver replace shaders, so the cache is not used"));
        options.disabled = Some(true);
    }

    // In a short run, upkeep can wait for the store to close, which saves starting its thread.
    let store = Store::open(&Options { no_thread: programs.len() < PROGRAMS_PER_THREAD, ..options.clone() });
    missing_packs(&store).for_each(|pack| warn(describe_missing(&store, pack)));
    let batch = Batch::new(&args, &store)?;
    let report = Report::new(batch.run(&programs), &skipped);
    if let Some(dropped) = batch.dropped.get().filter(|_| options.disabled.is_none()) {
        let why = store.off().map_or(dropped.to_string(), |off| off.to_string());
        warn(format!("not everything was cached: {why}"));
    }
    // After a failure the old rules must stay, or Make would take a stale output for current.
    if let (Some(path), 0) = (&args.depfile, report.failed) {
        let rules = report.results.iter().filter_map(|result| result.rule.as_ref());
        outputs::write_if_changed(path, &depfile::render(rules, args.depfile_target.as_deref())?)?;
    }

    context.report(&report, |out| report.print(out, start.elapsed()))?;
    Ok(Status::failed_if(report.failed > 0))
}
