//! The default folders on Windows. Asking the shell for them would load a dozen libraries into the host.

use super::{Origin, Setting, variable};
use std::path::PathBuf;

pub(super) fn cache() -> Option<Setting<PathBuf>> {
    let folder = PathBuf::from(variable("LOCALAPPDATA")?.value);
    folder.is_absolute().then(|| Setting::new(folder, Origin::Default))
}

/// Not `%ProgramData%`, where any user may make a folder. Nor the cache's, which people delete.
pub(super) fn data() -> Vec<PathBuf> {
    variable("APPDATA").map(|folder| folder.value.into()).into_iter().collect()
}
