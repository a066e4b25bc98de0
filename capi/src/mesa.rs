//! Mesa's variables, for code that came from its cache. Ours win where they are set.

use shadercache_core::Options;
use std::env;
use std::ffi::OsString;
use std::path::Path;

pub fn apply_variables(options: &mut Options) {
    if options.dir.is_none() && variable("SHADERCACHE_DIR").is_none() {
        // Mesa's variable names a root, in which each of its formats has a folder. This is one more.
        options.dir = variable("MESA_SHADER_CACHE_DIR").map(|root| Path::new(&root).join("shadercache"));
    }
    if options.disabled.is_none() && variable("SHADERCACHE_DISABLE").is_none() {
        let is_true =
            |value: OsString| ["1", "y", "yes", "t", "true"].iter().any(|yes| value.eq_ignore_ascii_case(yes));
        options.disabled = variable("MESA_SHADER_CACHE_DISABLE").map(is_true);
    }
    let cap = || size(variable("MESA_SHADER_CACHE_MAX_SIZE")?.to_str()?);
    options.initial_max_bytes = options.initial_max_bytes.or_else(cap);
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// As Mesa reads a size: digits, then K or M, and anything else means gibibytes.
fn size(text: &str) -> Option<u64> {
    let text = text.trim_start();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = text.strip_suffix(unit)?.parse::<u64>().ok().filter(|&number| number > 0)?;
    number.checked_mul(match unit.chars().next() {
        Some('K' | 'k') => 1 << 10,
        Some('M' | 'm') => 1 << 20,
        _ => 1 << 30,
    })
}
