//! Options, the environment and the defaults, in that order.

pub(crate) mod application;
#[cfg_attr(windows, path = "folders/windows.rs")]
#[cfg_attr(target_vendor = "apple", path = "folders/macos.rs")]
#[cfg_attr(target_os = "android", path = "folders/android.rs")]
#[cfg_attr(not(any(windows, target_vendor = "apple", target_os = "android")), path = "folders/xdg.rs")]
mod folders;
mod sources;

pub use sources::{Options, Origin, Setting};
use sources::{split, variable};

use crate::size::check_cap;
use crate::{MIN_CAP_BYTES, Off, host, parse_size};
use std::ffi::OsString;
use std::path::PathBuf;

/// The cap of a store that nobody has given one: 4 GiB.
pub const DEFAULT_CAP_BYTES: u64 = 4 << 30;
const MAX_SIZE: &str = "SHADERCACHE_MAX_SIZE";

/// What a handle was opened with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The folder, as an absolute path. Empty if there is no home to default to.
    pub dir: Setting<PathBuf>,
    /// The application's label.
    pub app: Setting<String>,
    /// Where packs are looked for.
    pub packs: Setting<Vec<PathBuf>>,
    /// A cap that replaces the store's.
    pub(crate) imposed_cap: Option<Setting<u64>>,
    /// The cap of a new store.
    pub(crate) initial_cap: Setting<u64>,
    pub(crate) no_thread: bool,
    pub(crate) log: bool,
    pub(crate) off: Option<Off>,
}

impl Settings {
    pub(crate) fn resolve(options: &Options) -> Settings {
        let dir = dir(options);
        let cap = variable(MAX_SIZE).map(|text| parse_size(&text.value.to_string_lossy()).and_then(check_cap));
        let disabled = Setting::argument(&options.disabled).or_else(|| switch("SHADERCACHE_DISABLE"));
        let set_id = host::is_set_id();
        let off = match (disabled, &cap, &dir) {
            _ if set_id => Some(Off::SetId),
            (Some(Setting { value: true, origin }), ..) => Some(Off::Disabled(origin)),
            (_, Some(Err(error)), _) => Some(Off::BadCap(error.clone())),
            (.., None) => Some(Off::NoHome),
            _ => None,
        };
        let argument = |cap: Option<u64>| Setting::argument(&cap.map(|cap| check_cap(cap).unwrap_or(MIN_CAP_BYTES)));
        let imposed_cap = argument(options.max_bytes)
            .or(cap.and_then(Result::ok).map(|bytes| Setting::new(bytes, Origin::Variable(MAX_SIZE))));
        let suggested_cap = argument(options.initial_max_bytes);
        Settings {
            dir: dir.unwrap_or(Setting::new(PathBuf::new(), Origin::Default)),
            app: application::label(options),
            packs: packs(options),
            initial_cap: imposed_cap
                .clone()
                .or(suggested_cap)
                .unwrap_or(Setting::new(DEFAULT_CAP_BYTES, Origin::Default)),
            imposed_cap,
            no_thread: options.no_thread,
            log: !set_id && switch("SHADERCACHE_LOG").is_some_and(|log| log.value),
            off,
        }
    }
}

fn switch(name: &'static str) -> Option<Setting<bool>> {
    let is_on =
        |value: OsString| !["0", "n", "no", "f", "false", "off"].iter().any(|no| value.eq_ignore_ascii_case(no));
    Some(variable(name)?.map(is_on))
}

fn dir(options: &Options) -> Option<Setting<PathBuf>> {
    let dir = Setting::argument(&options.dir)
        .or_else(|| Some(variable("SHADERCACHE_DIR")?.map(PathBuf::from)))
        .or_else(|| Some(folders::cache()?.map(|cache| cache.join("shadercache"))))?;
    Some(dir.map(absolute))
}

/// The host may change its working folder later.
fn absolute(path: PathBuf) -> PathBuf {
    if path.is_absolute() { path } else { std::path::absolute(&path).unwrap_or(path) }
}

fn packs(options: &Options) -> Setting<Vec<PathBuf>> {
    let named = Setting::argument(&options.packs).or_else(|| Some(variable("SHADERCACHE_PACKS")?.map(split)));
    named.map(|packs| packs.map(|paths| paths.into_iter().map(absolute).collect())).unwrap_or_else(|| {
        let folders = folders::data().into_iter().filter(|data| data.is_absolute());
        Setting::new(folders.map(|data| data.join("shadercache").join("packs")).collect(), Origin::Default)
    })
}
