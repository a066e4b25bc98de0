//! Where a setting can come from.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

pub use crate::origin::Origin;

/// How to open a store. What is `None` comes from the environment, or else has its default.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The folder: `SHADERCACHE_DIR`, or `shadercache` in the user's cache folder. Android has no default.
    pub dir: Option<PathBuf>,
    /// The application's label: `SHADERCACHE_APP`, `SteamAppId`, `FLATPAK_ID`, or the program's name.
    pub app: Option<String>,
    /// Read-only packs, or folders of them: `SHADERCACHE_PACKS`, or `shadercache/packs` in the data folders.
    pub packs: Option<Vec<PathBuf>>,
    /// Bypass the cache: `SHADERCACHE_DISABLE`.
    pub disabled: Option<bool>,
    /// The cap, if this handle is the one to create the store. At least [`MIN_CAP_BYTES`](crate::MIN_CAP_BYTES) is used.
    pub initial_max_bytes: Option<u64>,
    /// A cap that replaces the store's, as `SHADERCACHE_MAX_SIZE` does. At least [`MIN_CAP_BYTES`](crate::MIN_CAP_BYTES) is used.
    pub max_bytes: Option<u64>,
    /// Start no thread. The host calls [`Store::upkeep`](crate::Store::upkeep) when it suits.
    pub no_thread: bool,
}

/// A value, and where it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting<T> {
    /// The value in force.
    pub value: T,
    /// Its source.
    pub origin: Origin,
}

impl<T> Setting<T> {
    pub(super) fn new(value: T, origin: Origin) -> Self {
        Setting { value, origin }
    }

    pub(super) fn argument(value: &Option<T>) -> Option<Self>
    where
        T: Clone,
    {
        value.clone().map(|value| Setting::new(value, Origin::Argument))
    }

    pub(super) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Setting<U> {
        Setting::new(convert(self.value), self.origin)
    }
}

/// An empty variable counts as unset.
pub(super) fn variable(name: &'static str) -> Option<Setting<OsString>> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| Setting::new(value, Origin::Variable(name)))
}

pub(super) fn split(list: OsString) -> Vec<PathBuf> {
    env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect()
}
