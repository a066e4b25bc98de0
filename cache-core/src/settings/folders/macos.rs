//! The default folders on macOS. In a sandbox, the home folder is the application's container.

use super::{Origin, Setting};
use std::path::PathBuf;

fn library(folder: &str) -> Option<PathBuf> {
    #[allow(deprecated, reason = "Rust 1.85 still warns of a fault on Windows that it has fixed")]
    std::env::home_dir().filter(|home| home.is_absolute()).map(|home| home.join("Library").join(folder))
}

pub(super) fn cache() -> Option<Setting<PathBuf>> {
    library("Caches").map(|caches| Setting::new(caches, Origin::Default))
}

pub(super) fn data() -> Vec<PathBuf> {
    library("Application Support").into_iter().chain(["/Library/Application Support".into()]).collect()
}
