//! The selectors that `list`, `purge`, `export`, `import`, `push` and `pull` share.

use std::time::Duration;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use shadercache_core::{Group, Selector, Space, Store, Summary, parse_size};

use crate::terminal::{Entries, Text};

/// Selects by who uses an entry.
#[derive(clap::Args)]
#[command(next_help_heading = "Selectors")]
pub struct Labels {
    /// Entries of this application, as `inspect` names it
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    app: Vec<String>,
    /// Entries of this driver: its whole name, or some words of it
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    driver: Vec<String>,
}

impl Labels {
    /// Looks the names up among those that exist.
    pub fn among(&self, names: &Names) -> Selector {
        Selector {
            apps: resolve(&self.app, &names.apps, |label, name| label == name),
            drivers: resolve(&self.driver, &names.drivers, has_words),
            ..Selector::default()
        }
    }

    pub fn names_an_app(&self) -> bool {
        !self.app.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.app.is_empty() && self.driver.is_empty()
    }
}

/// Selects entries of the store. Different selectors must all match; a repeated one means "or".
#[derive(clap::Args)]
#[command(next_help_heading = "Selectors")]
pub struct Selection {
    /// Entries whose key starts with these hex digits
    #[arg(value_name = "KEY", value_parser = parse_key_prefix)]
    pub keys: Vec<String>,
    /// Every entry
    #[arg(long, conflicts_with_all = ["keys", "app", "driver", "kind", "older_than", "to_size"])]
    all: bool,
    /// Entries of this kind
    #[arg(long, value_parser = kind_parser())]
    kind: Vec<Space>,
    /// Entries unused for this long, such as 12h, 30d or 1year
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    older_than: Option<Duration>,
    /// The least recently used entries, until the rest fit in this size, such as 500M
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    to_size: Option<u64>,
    #[command(flatten)]
    labels: Labels,
}

impl Selection {
    /// Whether no selector was given, not even `--all`.
    pub fn is_empty(&self) -> bool {
        !self.all && !self.narrows()
    }

    /// Whether a selector other than `--all` was given.
    pub fn narrows(&self) -> bool {
        let Self { keys, all: _, kind, older_than, to_size, labels } = self;
        !(keys.is_empty() && kind.is_empty() && older_than.is_none() && to_size.is_none() && labels.is_empty())
    }

    pub fn selector(&self, store: &Store) -> anyhow::Result<Selector> {
        if self.labels.is_empty() {
            return Ok(self.among(&Names::default()));
        }
        Ok(self.among(&Names::of(&store.summary()?)))
    }

    /// Looks the names up among those that exist.
    pub fn among(&self, names: &Names) -> Selector {
        Selector {
            key_prefixes: self.keys.clone(),
            spaces: self.kind.clone(),
            older_than: self.older_than,
            to_size: self.to_size,
            ..self.labels.among(names)
        }
    }

    /// Whether it goes by when entries were used, which only a store knows.
    pub fn needs_times(&self) -> bool {
        self.older_than.is_some() || self.to_size.is_some()
    }

    /// For a selection that turned out empty: says so, and lists what could be selected.
    pub fn explain_no_match(&self, store: &Store) -> anyhow::Result<()> {
        let summary = store.summary()?;
        if summary.entries == 0 {
            anstream::eprintln!("Nothing matches: the store is empty.");
        } else if self.narrows() {
            Names::of(&summary).list_choices(&format!("The store has {} under", Entries(summary.entries)));
        }
        Ok(())
    }
}

/// The names that `--app` and `--driver` can take in a store, a pack or a remote.
#[derive(Default)]
pub struct Names<'a> {
    apps: Vec<&'a str>,
    drivers: Vec<&'a str>,
}

impl<'a> Names<'a> {
    pub fn new(apps: impl IntoIterator<Item = &'a str>, drivers: impl IntoIterator<Item = &'a str>) -> Self {
        Self { apps: Vec::from_iter(apps), drivers: Vec::from_iter(drivers) }
    }

    fn of(summary: &'a Summary) -> Self {
        let label = |group: &'a Group| group.label.as_str();
        Self::new(summary.apps.iter().map(label), summary.drivers.iter().map(label))
    }

    /// Tells stderr that nothing matched, and what could.
    pub fn list_choices(&self, who_has: &str) {
        anstream::eprintln!("Nothing matches. {who_has} these names:");
        for (option, names) in [("--app", &self.apps), ("--driver", &self.drivers)] {
            names.iter().for_each(|name| anstream::eprintln!("  {option:8} {}", Text::new(name)));
        }
    }
}

pub fn parse_key_prefix(text: &str) -> Result<String, &'static str> {
    let is_hex = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_hex { Ok(text.to_ascii_lowercase()) } else { Err("a key is hex digits; for a name, use --app or --driver") }
}

fn kind_parser() -> impl TypedValueParser<Value = Space> {
    let kinds = || Space::ALL.into_iter().filter(|&kind| kind != Space::Notes);
    PossibleValuesParser::new(kinds().map(Space::name))
        .try_map(move |name| kinds().find(|kind| kind.name() == name).ok_or("unknown kind"))
}

/// An exact name means only itself. Any other also means each label that `is_like` it, in lower
/// case and as printed. It stays in the list, since an empty list would select everything.
fn resolve(names: &[String], labels: &[&str], is_like: fn(&str, &str) -> bool) -> Vec<String> {
    let plain = |text: &str| Text::new(text).to_string().to_lowercase();
    let mut resolved = names.to_vec();
    for name in names.iter().filter(|name| !labels.contains(&name.as_str())) {
        resolved.extend(labels.iter().copied().filter(|label| is_like(&plain(label), &plain(name))).map(String::from));
    }
    resolved
}

/// Whole words only, so that `gpu1` does not select `gpu10`.
fn has_words(label: &str, name: &str) -> bool {
    fn words(text: &str) -> Vec<&str> {
        text.split([' ', '(', ')', ',', ':', '/']).filter(|word| !word.is_empty()).collect()
    }
    let (have, wanted) = (words(label), words(name));
    !wanted.is_empty() && wanted.iter().all(|word| have.contains(word))
}
