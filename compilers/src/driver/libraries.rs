//! The code that this process has loaded.

use std::collections::BTreeSet;

/// The paths of its files. One that has been replaced or removed since ends in ` (deleted)`.
pub fn loaded() -> Option<BTreeSet<String>> {
    let maps = std::fs::read("/proc/self/maps").ok()?;
    let maps = String::from_utf8_lossy(&maps);
    let code = maps.lines().filter(|line| line.contains(" r-xp "));
    Some(code.filter_map(|line| Some(line[line.find('/')?..].to_owned())).collect())
}
