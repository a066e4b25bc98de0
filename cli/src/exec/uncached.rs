//! Counts the commands that `exec` could not cache.
//!
//! Each leaves a note of its own, so that the jobs of a parallel build need no lock to be counted.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::{SystemTime, UNIX_EPOCH};

use shadercache_core::{Error, Selector, Space, Store};

/// Why a command is not cached. It names no file, so that runs add up.
pub type Reason = String;

/// A note's key is this, the reason, a NUL, and what sets the run apart.
const PREFIX: &str = "\u{7f}uncached ";

pub(super) fn count(store: &Store, reason: &str) {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let key = format!("{PREFIX}{reason}\0{:x}.{:x}", std::process::id(), now.as_nanos());
    // A lost note costs only a count.
    let _ = store.bucket(Space::Notes, "").patient().put(key.as_bytes(), &[]);
}

/// How many runs each reason has had.
pub fn counts(store: &Store) -> Result<BTreeMap<Reason, u64>, Error> {
    let selector =
        Selector { spaces: vec![Space::Notes], key_prefixes: vec![hex::encode(PREFIX)], ..Selector::default() };
    let mut counts = BTreeMap::new();
    store.for_each(&selector, &mut |note| {
        let reason = note.key[PREFIX.len()..].split(|&byte| byte == 0).next().unwrap_or_default();
        *counts.entry(String::from_utf8_lossy(reason).into()).or_default() += 1;
        ControlFlow::Continue(())
    })?;
    Ok(counts)
}
