//! What the program's driver did with the cache.

use std::fmt;
use std::io::Write;

use shadercache_core::Off;
use shadercache_runtime::{Event, RunCounts};

use crate::terminal::Text;

#[derive(serde::Serialize)]
pub struct Report {
    hits: u64,
    misses: u64,
    stored: u64,
    dropped: u64,
    too_large: u64,
    /// Why the cache was not used.
    unused: Option<String>,
}

impl Report {
    pub fn new(run_counts: &RunCounts, off: Option<&Off>) -> Self {
        let counts =
            [Event::Hit, Event::Miss, Event::Stored, Event::Dropped, Event::TooLarge].map(|e| run_counts.count(e));
        let [hits, misses, stored, dropped, too_large] = counts;
        let unused = (counts == [0; 5]).then(|| off.map_or_else(|| why_unused(run_counts).into(), Off::to_string));
        Self { hits, misses, stored, dropped, too_large, unused }
    }

    /// Stdout is the program's alone. Nothing here may change the exit status, so a failure goes unsaid.
    pub fn print(&self, json: bool) {
        let line = if json { serde_json::json!(self).to_string() } else { format!("shadercache: {self}") };
        let _ = writeln!(std::io::stderr(), "{line}");
    }
}

fn why_unused(run_counts: &RunCounts) -> &'static str {
    let unseen =
        "no EGL context or Vulkan device was seen: the program made none, or is static, set-id, 32-bit or sandboxed";
    Event::REASONS.into_iter().find(|(event, _)| run_counts.count(*event) > 0).map_or(unseen, |(_, reason)| reason)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { hits, misses, stored, dropped, too_large, unused } = self;
        if let Some(reason) = unused {
            return write!(f, "the cache was not used: {}", Text::new(reason));
        }
        let (s, es) = (if *hits == 1 { "" } else { "s" }, if *misses == 1 { "" } else { "es" });
        write!(f, "{hits} hit{s}, {misses} miss{es}, {stored} stored")?;
        if *dropped > 0 {
            write!(f, ", {dropped} not stored (SHADERCACHE_LOG=1 says why)")?;
        }
        if *too_large > 0 {
            write!(
                f,
                ", {too_large} too large for the driver to take back (over 64 KiB), so from now on it keeps its own cache"
            )?;
        }
        Ok(())
    }
}
