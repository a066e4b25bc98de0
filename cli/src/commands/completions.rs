//! `completions`

use clap_complete::Shell;

use crate::context::Context;
use crate::status::{CommandResult, Status};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shadercache completions bash > ~/.local/share/bash-completion/completions/shadercache
  shadercache completions fish > ~/.config/fish/completions/shadercache.fish")]
pub struct Args {
    shell: Shell,
}

pub fn run(context: &Context, args: Args, all: clap::Command) -> CommandResult {
    // The generators would offer hidden commands too.
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("shadercache")
        .version(env!("CARGO_PKG_VERSION"))
        .args(all.get_arguments())
        .subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "shadercache", &mut script);
    let script = String::from_utf8(script)?;
    context.report(serde_json::json!({ "script": script }), |out| out.write_all(script.as_bytes()))?;
    Ok(Status::Done)
}
