//! What `compile` tells people and scripts.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{MAIN_SEPARATOR, PathBuf};
use std::time::Duration;

use serde::Serialize;
use shadercache_compilers::source::Found;
use shadercache_metadata::Key;

use super::depfile::Rule;
use crate::terminal::{BAD, FAINT, GOOD, Text, WARNING};

const KINDS_SHOWN: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Hit,
    Compiled,
    Failed,
}

/// How one program ended.
#[derive(Serialize)]
pub struct Finished {
    pub name: String,
    /// `None` if its sources could not be read.
    pub key: Option<Key>,
    pub status: Status,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub log: String,
    /// With `--explain`, why it missed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<String>,
    #[serde(skip)]
    pub rule: Option<Rule>,
}

impl Finished {
    pub fn new(found: &Found, key: Option<Key>, status: Status, log: String) -> Self {
        let name = found.name().to_string_lossy().replace(MAIN_SEPARATOR, "/");
        Self { name, key, status, log, reasons: Vec::new(), rule: None }
    }

    pub fn has_messages(&self) -> bool {
        self.status == Status::Failed || !self.log.is_empty() || !self.reasons.is_empty()
    }

    pub fn print_messages(&self) {
        let name = Text::new(&self.name);
        let mut text = String::new();
        for reason in &self.reasons {
            text += &format!("{name}: {FAINT}missed:{FAINT:#} {}\n", Text::new(reason));
        }
        for line in self.log.lines() {
            // A message with no place of its own gets the program's name.
            if ["error: ", "warning: ", "note: "].iter().any(|start| line.starts_with(start)) {
                text += &format!("{name}: ");
            }
            text += &highlight(&Text::lines(line).to_string());
            text.push('\n');
        }
        anstream::eprint!("{text}");
    }
}

fn highlight(line: &str) -> String {
    let styled = [("error:", BAD), ("warning:", WARNING)].into_iter().find_map(|(word, style)| {
        let (before, after) = line.split_once(word)?;
        Some(format!("{before}{style}{word}{style:#}{after}"))
    });
    styled.unwrap_or_else(|| line.into())
}

#[derive(Serialize)]
pub struct Report {
    programs: usize,
    hits: usize,
    compiled: usize,
    pub failed: usize,
    skipped: usize,
    #[serde(skip)]
    skipped_by_extension: BTreeMap<String, usize>,
    pub results: Vec<Finished>,
}

impl Report {
    pub fn new(results: Vec<Finished>, skipped: &[PathBuf]) -> Self {
        let mut skipped_by_extension = BTreeMap::new();
        for path in skipped {
            let extension = path.extension().map_or("with no extension".into(), |end| format!(".{}", end.display()));
            *skipped_by_extension.entry(extension).or_default() += 1;
        }
        let count = |status| results.iter().filter(|result| result.status == status).count();
        Self {
            programs: results.len(),
            hits: count(Status::Hit),
            compiled: count(Status::Compiled),
            failed: count(Status::Failed),
            skipped: skipped.len(),
            skipped_by_extension,
            results,
        }
    }

    pub fn print(&self, out: &mut dyn Write, took: Duration) -> io::Result<()> {
        for result in self.results.iter().filter(|result| result.status == Status::Failed) {
            writeln!(out, "{BAD}failed{BAD:#} {}", Text::new(&result.name))?;
        }
        let plural = |count| if count == 1 { "" } else { "s" };
        if self.skipped > 0 {
            let mut kinds = Vec::from_iter(&self.skipped_by_extension);
            kinds.sort_by_key(|&(_, count)| Reverse(count));
            let mut shown: Vec<_> =
                kinds.iter().take(KINDS_SHOWN).map(|(kind, count)| format!("{count} {kind}")).collect();
            shown.extend((kinds.len() > KINDS_SHOWN).then(|| "others".into()));
            let (files, kinds) = (self.skipped, shown.join(", "));
            writeln!(
                out,
                "skipped {files} file{} with no stage for this target: {}",
                plural(files),
                Text::new(&kinds)
            )?;
        }
        let style = if self.failed == 0 { GOOD } else { BAD };
        writeln!(
            out,
            "{style}{} program{}{style:#}: {} hit{}, {} compiled, {} failed {FAINT}in {took:.1?}{FAINT:#}",
            self.programs,
            plural(self.programs),
            self.hits,
            plural(self.hits),
            self.compiled,
            self.failed,
        )
    }
}
