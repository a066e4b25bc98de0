//! Keys as people type and read them.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use anyhow::bail;
use shadercache_core::{Entry, Selector, Store};

use crate::status::Usage;

const SHORT_BYTES: usize = 8;
const CANDIDATES_SHOWN: usize = 8;

/// The start of a hash, or the whole of any other key, whose start may tell nothing.
pub fn short(key: &[u8]) -> String {
    let hash = key.strip_suffix(crate::records::KEY_END).unwrap_or(key);
    hex::encode(if matches!(hash.len(), 20 | 32) { &key[..SHORT_BYTES] } else { key })
}

/// The one entry that each prefix names, where it names any. A key that others merely extend, as
/// a program's variants do, counts as that one.
pub fn find_each(store: &Store, prefixes: &[String]) -> anyhow::Result<Vec<Entry>> {
    if prefixes.is_empty() {
        return Ok(Vec::new());
    }
    let mut found: BTreeMap<&str, Vec<Entry>> = prefixes.iter().map(|prefix| (prefix.as_str(), Vec::new())).collect();
    let selector = Selector { key_prefixes: prefixes.into(), ..Selector::default() };
    store.for_each(&selector, &mut |entry| {
        let key = hex::encode(&entry.key);
        for len in 1..=key.len() {
            let Some(shortest) = found.get_mut(&key[..len]) else { continue };
            if !shortest.iter().any(|known| entry.key.starts_with(&known.key)) {
                shortest.retain(|known| !known.key.starts_with(&entry.key));
                shortest.push(entry.clone());
            }
            if shortest.len() == CANDIDATES_SHOWN {
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    })?;
    if let Some((prefix, entries)) = found.iter().find(|(_, entries)| entries.len() > 1) {
        let keys: String = entries.iter().map(|entry| format!("\n  {}", hex::encode(&entry.key))).collect();
        bail!(Usage(format!("more than one key starts with {prefix}, among them:{keys}")));
    }
    Ok(found.into_values().flatten().collect())
}
