//! The options that every command shares.

use std::io::{self, Write};
use std::path::PathBuf;

use shadercache_core::{Error, Options, Store};

use crate::terminal;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Context {
    /// The store's folder, instead of SHADERCACHE_DIR
    #[arg(long, global = true, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub dir: Option<PathBuf>,
    /// Print one JSON object on stdout
    #[arg(long, global = true)]
    pub json: bool,
}

impl Context {
    pub fn options(&self) -> Options {
        // Without its ".exe", so that one `--app` selects what this command has compiled on any system.
        let has_no_label = cfg!(windows) && std::env::var_os("SHADERCACHE_APP").is_none_or(|app| app.is_empty());
        Options { dir: self.dir.clone(), app: has_no_label.then(|| "shadercache".into()), ..Options::default() }
    }

    pub fn store(&self) -> Store {
        Store::open(&self.options())
    }

    /// The store, for a command that would mislead if it took one that is off for an empty one.
    pub fn usable_store(&self) -> Result<Store, Error> {
        let store = self.store();
        match store.off() {
            Some(why) => Err(Error::Off(why.clone())),
            None => Ok(store),
        }
    }

    /// Prints a command's report, in the form that was asked for.
    pub fn report(
        &self,
        json: impl serde::Serialize,
        for_people: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.json {
            return terminal::print_json(&json);
        }
        let mut out = terminal::stdout();
        for_people(&mut out)?;
        out.flush()
    }
}
