//! Which application this process is.

use super::{Options, Origin, Setting, variable};
use std::env;
use std::path::Path;

pub(super) fn label(options: &Options) -> Setting<String> {
    // Steam gives the id 0 to everything that is not one of its games.
    let steam = || variable("SteamAppId").filter(|id| id.value != "0");
    Setting::argument(&options.app).unwrap_or_else(|| {
        let executable = || env::current_exe().ok().as_deref().and_then(Path::file_name).unwrap_or_default().to_owned();
        let name = variable("SHADERCACHE_APP").or_else(steam).or_else(|| variable("FLATPAK_ID"));
        let name = name.unwrap_or_else(|| Setting::new(executable(), Origin::Default));
        name.map(|name| name.to_string_lossy().into_owned())
    })
}
