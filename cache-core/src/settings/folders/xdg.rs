//! The default folders on Linux, by the XDG rules.

use super::{Origin, Setting, split, variable};
use std::path::PathBuf;

/// The rules have relative paths ignored.
fn home(name: &'static str, in_home: &str) -> Option<Setting<PathBuf>> {
    let named = variable(name).map(|path| path.map(PathBuf::from));
    #[allow(deprecated, reason = "Rust 1.85 still warns of a fault on Windows that it has fixed")]
    let default = || std::env::home_dir().map(|home| Setting::new(home.join(in_home), Origin::Default));
    let absolute = |path: &Setting<PathBuf>| path.value.is_absolute();
    named.filter(absolute).or_else(default).filter(absolute)
}

pub(super) fn cache() -> Option<Setting<PathBuf>> {
    home("XDG_CACHE_HOME", ".cache")
}

pub(super) fn data() -> Vec<PathBuf> {
    let own = home("XDG_DATA_HOME", ".local/share").map(|data| data.value);
    let system = split(variable("XDG_DATA_DIRS").map_or("/usr/local/share:/usr/share".into(), |dirs| dirs.value));
    own.into_iter().chain(system).collect()
}
