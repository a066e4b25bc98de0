//! Mesa's variables, for code that came from its cache. Ours win where they are set.

use shadercache_core::{Options, Store};
use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

/// Mesa's own default.
const DEFAULT_CAP_BYTES: u64 = 1 << 30;

/// Opens the store that Mesa's variables describe, where neither `options` nor our variables say otherwise.
/// `built_in_cap` stands in for `MESA_SHADER_CACHE_MAX_SIZE` in a folder of Mesa's own.
pub fn open_as_mesa(mut options: Options, built_in_cap: Option<&str>) -> Store {
    if options.disabled.is_none() && variable("SHADERCACHE_DISABLE").is_none() {
        options.disabled = is_mesa_disabled().then_some(true);
    }
    let own_folder = own_folder().filter(|_| options.dir.is_none() && variable("SHADERCACHE_DIR").is_none());
    let cap = renamed("MAX_SIZE").and_then(|text| size(text.to_str()?));
    let cap = cap.filter(|_| options.initial_max_bytes.is_none() && variable("SHADERCACHE_MAX_SIZE").is_none());
    if own_folder.is_some() {
        options.dir = own_folder;
        options.max_bytes = cap;
        options.initial_max_bytes.get_or_insert(built_in_cap.and_then(size).unwrap_or(DEFAULT_CAP_BYTES));
        return Store::open(&options);
    }
    // Other software shares this store, so the variable can only enlarge it.
    options.initial_max_bytes = options.initial_max_bytes.or(cap);
    let store = Store::open(&options);
    match cap {
        Some(cap) if cap > store.limit() => Store::open(&Options { max_bytes: Some(cap), ..options }),
        _ => store,
    }
}

/// Prints a handle's counts when it is dropped, in Mesa's words, if `MESA_SHADER_CACHE_SHOW_STATS` asks for them.
pub struct MesaStatistics(Store);

impl MesaStatistics {
    /// None unless they are asked for, and the store is on.
    pub fn of(store: &Store) -> Option<Self> {
        (mesa_switch("MESA_SHADER_CACHE_SHOW_STATS") && store.off().is_none()).then(|| Self(store.clone()))
    }
}

impl Drop for MesaStatistics {
    fn drop(&mut self) {
        let counts = self.0.counters();
        let _ = writeln!(io::stderr(), "disk shader cache:  hits = {}, misses = {}", counts.hits, counts.misses());
    }
}

/// The store's folder, if Mesa's variables choose another than the one that all software shares.
fn own_folder() -> Option<PathBuf> {
    // Mesa takes a relative XDG_CACHE_HOME as it is. The XDG rules, and so the shared store, ignore one.
    let xdg = variable("XDG_CACHE_HOME").map(PathBuf::from);
    let root = renamed("DIR").map(PathBuf::from).or(xdg.clone().filter(|xdg| xdg.is_relative()))?;
    let shared_root =
        xdg.filter(|xdg| xdg.is_absolute()).or_else(|| Some(PathBuf::from(variable("HOME")?).join(".cache")));
    let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
    // Each of Mesa's formats has a folder in the root. This is one more.
    (shared_root.as_ref().map(real) != Some(real(&root))).then(|| root.join("shadercache"))
}

pub(crate) fn is_mesa_disabled() -> bool {
    renamed("DISABLE").as_ref().is_some_and(is_true) || mesa_switch("MESA_GLSL_DISABLE_IO_OPT")
}

/// Whether one of Mesa's switches is on.
pub(crate) fn mesa_switch(name: &str) -> bool {
    variable(name).as_ref().is_some_and(is_true)
}

pub(crate) fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// One of the three variables that have an older name too, which Steam still sets.
fn renamed(ending: &str) -> Option<OsString> {
    variable(&format!("MESA_SHADER_CACHE_{ending}")).or_else(|| variable(&format!("MESA_GLSL_CACHE_{ending}")))
}

fn is_true(value: &OsString) -> bool {
    ["1", "y", "yes", "t", "true"].iter().any(|yes| value.eq_ignore_ascii_case(yes))
}

/// As Mesa reads a size: digits, then K or M, and anything else means gibibytes.
fn size(text: &str) -> Option<u64> {
    let text = text.trim_start();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = text.strip_suffix(unit)?.parse::<u64>().ok().filter(|&number| number > 0)?;
    Some(number.saturating_mul(match unit.chars().next() {
        Some('K' | 'k') => 1 << 10,
        Some('M' | 'm') => 1 << 20,
        _ => 1 << 30,
    }))
}
