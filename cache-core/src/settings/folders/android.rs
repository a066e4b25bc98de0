//! Android has no default folders. An application learns its own from `Context.getCodeCacheDir()`, and passes it in.

use super::Setting;
use std::path::PathBuf;

pub(super) fn cache() -> Option<Setting<PathBuf>> {
    None
}

pub(super) fn data() -> Vec<PathBuf> {
    Vec::new()
}
