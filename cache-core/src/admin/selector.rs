//! Choosing entries.

use super::hex;
use crate::Space;
use crate::disk::Disk;
use crate::format::labels::{AppsId, DriverId, Labels, shortened};
use crate::format::record;
use crate::format::slot::{Slot, Tag};
use rustc_hash::FxHashMap;
use std::io;
use std::time::Duration;

/// Which entries a call is about. An entry must match every field that is set, and any one item
/// of a list. The default matches everything.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    /// Applications' labels, exactly.
    pub apps: Vec<String>,
    /// Drivers' labels, exactly.
    pub drivers: Vec<String>,
    /// Key spaces. [`Space::Notes`] are listed and counted only when named here.
    pub spaces: Vec<Space>,
    /// How keys begin, in hexadecimal.
    pub key_prefixes: Vec<String>,
    /// Not used for at least this long.
    pub older_than: Option<Duration>,
    /// The least recently used entries that must go for the store to take no more than this.
    pub to_size: Option<u64>,
}

impl Selector {
    /// Whether the applications and drivers that are asked for include these.
    pub fn matches_labels(&self, driver: &str, apps: &[impl AsRef<str>]) -> bool {
        (self.drivers.is_empty() || self.drivers.iter().any(|wanted| shortened(wanted) == driver))
            && (self.apps.is_empty() || apps.iter().any(|app| self.names_app(app.as_ref())))
    }

    /// Whether this counts as an entry in what the selector lists and reports.
    pub(crate) fn counts(&self, tag: Tag) -> bool {
        tag.is_counted() || !tag.is_mark() && !self.spaces.is_empty()
    }

    pub(crate) fn names_app(&self, app: &str) -> bool {
        self.apps.iter().any(|wanted| shortened(wanted) == app)
    }
}

/// A [`Selector`], prepared for one set of labels.
pub(crate) struct Filter<'a> {
    pub selector: &'a Selector,
    pub labels: &'a Labels,
    now: u64,
    by_labels: FxHashMap<(DriverId, AppsId), bool>,
    /// Lower case, sorted, and none a prefix of another.
    prefixes: Vec<String>,
    /// The first bytes that those allow.
    first_bytes: [bool; 256],
    /// For `to_size`: what was last used before this time, and so many bytes of what was used at it.
    pub cutoff: Option<(u64, u64)>,
}

impl<'a> Filter<'a> {
    pub fn new(selector: &'a Selector, labels: &'a Labels, now: u64) -> Filter<'a> {
        let mut prefixes: Vec<_> = selector.key_prefixes.iter().map(|prefix| prefix.to_ascii_lowercase()).collect();
        prefixes.sort_unstable();
        prefixes.dedup_by(|longer, shorter| longer.starts_with(&**shorter));
        let allows = |byte: usize| {
            let digits = hex(&[byte as u8]);
            prefixes.iter().any(|prefix| prefix.starts_with(&digits) || digits.starts_with(prefix))
        };
        let first_bytes = if prefixes.is_empty() { [true; 256] } else { std::array::from_fn(allows) };
        Filter { selector, labels, now, first_bytes, by_labels: FxHashMap::default(), prefixes, cutoff: None }
    }

    pub fn last_use(&self, slot: &Slot) -> u64 {
        slot.usage.last_use_as_of(self.now)
    }

    /// All that can be told without the key. With `to_size`, ask once for each slot, in scan order.
    pub fn accepts_slot(&mut self, slot: &Slot) -> bool {
        let Filter { selector, labels, .. } = *self;
        let age = Duration::from_millis(self.now.saturating_sub(self.last_use(slot)));
        let matches_labels = || selector.matches_labels(labels.driver(slot.driver), &labels.apps(slot.usage.apps));
        self.first_bytes[usize::from(slot.tag.first_key_byte())]
            && (selector.spaces.is_empty() || slot.tag.space().is_some_and(|space| selector.spaces.contains(&space)))
            && selector.older_than.is_none_or(|limit| age >= limit)
            && (selector.apps.is_empty() && selector.drivers.is_empty()
                || *self.by_labels.entry((slot.driver, slot.usage.apps)).or_insert_with(matches_labels))
            && self.is_before_cutoff(slot)
    }

    fn is_before_cutoff(&mut self, slot: &Slot) -> bool {
        let last_use = self.last_use(slot);
        match &mut self.cutoff {
            Some((time, bytes)) if last_use == *time => {
                std::mem::replace(bytes, bytes.saturating_sub(slot.stored_bytes())) > 0
            }
            Some((time, _)) => last_use < *time,
            None => true,
        }
    }

    pub fn accepts_stored_key(&self, disk: &Disk, slot: &Slot) -> io::Result<bool> {
        let record = || record::if_intact(disk.follow(*slot, |slot| disk.record_suffix(slot)));
        Ok(self.prefixes.is_empty() || record()?.flatten().is_some_and(|record| self.accepts_key(record.key())))
    }

    pub fn accepts_key(&self, key: &[u8]) -> bool {
        if self.prefixes.is_empty() {
            return true;
        }
        let key = hex(key);
        self.prefixes[..self.prefixes.partition_point(|prefix| *prefix <= key)]
            .last()
            .is_some_and(|prefix| key.starts_with(prefix))
    }
}
