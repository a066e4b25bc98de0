//! How a command ends, and the exit status that follows.

use std::fmt;
use std::process::ExitCode;

use shadercache_core::{Error, Off};

use crate::terminal::{self, BAD, Text};

/// `Ok` when the command has printed its report. An `Err` is printed by [`exit_code`].
pub type CommandResult = anyhow::Result<Status>;

#[derive(Clone, Copy)]
pub enum Status {
    Done = 0,
    /// Something failed to compile, is damaged, or could not be done.
    Failed = 1,
    WrongUsage = 2,
}

impl Status {
    pub fn failed_if(failed: bool) -> Self {
        if failed { Self::Failed } else { Self::Done }
    }
}

/// An error in the command's arguments: `bail!(Usage(message))`.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Ends a run whose arguments were wrong, or only asked for help.
pub fn exit_unparsed(error: &clap::Error) -> ! {
    let mut options = std::env::args_os().take_while(|arg| arg != "--");
    if error.use_stderr() && options.any(|arg| arg == "--json") {
        let message = error.to_string();
        print_json_error(message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: "));
    }
    error.exit()
}

fn print_json_error(message: &str) {
    // Stderr gets the message as well, so nothing is lost if this fails.
    let _ = terminal::print_json(&serde_json::json!({ "error": message }));
}

pub fn exit_code(result: CommandResult, json: bool) -> ExitCode {
    let status = result.unwrap_or_else(|error| {
        let message = format!("{error:#}");
        anstream::eprintln!("{BAD}error:{BAD:#} {}", Text::lines(&message));
        if json {
            print_json_error(&message);
        }
        let bad_size = matches!(error.downcast_ref(), Some(Error::Size(_) | Error::Off(Off::BadCap(_))));
        if bad_size || error.is::<Usage>() { Status::WrongUsage } else { Status::Failed }
    });
    ExitCode::from(status as u8)
}
