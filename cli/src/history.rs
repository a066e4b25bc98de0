//! What something was last compiled from, so that `--explain` can name the change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Path};

use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Ingredients {
    /// The values of the compiler, options, defines and state, by what to call them.
    pub settings: BTreeMap<String, String>,
    /// The hashes of the files, by absolute path.
    pub files: BTreeMap<String, String>,
}

pub const NEVER_COMPILED: &str = "it has not been compiled here before";
pub const LOST: &str = "nothing changed, but its entry was evicted or purged";

impl Ingredients {
    /// One sentence for each difference.
    pub fn changes_to(&self, now: &Self) -> Vec<String> {
        let settings = differences(&self.settings, &now.settings).map(|(name, old, new)| match (old, new) {
            (Some(old), Some(new)) => format!("{name} changed from {old} to {new}"),
            (None, Some(new)) => format!("{name} is now {new}"),
            (_, None) => format!("{name} is no longer set"),
        });
        let here = std::env::current_dir().unwrap_or_default();
        let files = differences(&self.files, &now.files).map(|(path, old, new)| {
            let path = Path::new(path);
            let path = path.strip_prefix(&here).unwrap_or(path).display();
            match (old, new) {
                (Some(_), Some(_)) => format!("{path} changed"),
                (None, _) => format!("{path} is now used"),
                (_, None) => format!("{path} is no longer used"),
            }
        });
        settings.chain(files).collect()
    }
}

type Difference<'a> = (&'a str, Option<&'a String>, Option<&'a String>);

fn differences<'a>(
    old: &'a BTreeMap<String, String>,
    new: &'a BTreeMap<String, String>,
) -> impl Iterator<Item = Difference<'a>> {
    let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let rows = names.into_iter().map(|name| (name.as_str(), old.get(name), new.get(name)));
    rows.filter(|(_, old, new)| old != new)
}

pub fn absolute(path: &Path) -> String {
    path::absolute(path).as_deref().unwrap_or(path).display().to_string()
}
