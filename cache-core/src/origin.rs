//! The source of a setting, which reports and errors name.

use std::fmt;

/// Where a setting came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// [`Options`](crate::Options).
    Argument,
    /// The named environment variable.
    Variable(&'static str),
    /// The store's own files.
    Store,
    /// Nowhere.
    Default,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Origin::Argument => "an argument",
            Origin::Variable(name) => name,
            Origin::Store => "the store",
            Origin::Default => "default",
        })
    }
}
