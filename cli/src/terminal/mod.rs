//! Everything that knows it is talking to a terminal or a pipe.
//!
//! Reports go to [`stdout`] and messages to `anstream::eprintln!`. Both keep colour only where the
//! terminal and `NO_COLOR` allow it, and neither minds a closed pipe.

pub mod chart;
mod output;
mod progress;
mod text;
mod units;

use anstyle::{AnsiColor, Style};

pub use output::{json_stdout, print_json, stdout, warn};
pub use progress::{progress, progress_bar};
pub use text::Text;
pub use units::{Ago, Bytes, Entries, Span, unix_seconds};

// Used as `{BAD}text{BAD:#}`.
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const HEADING: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
