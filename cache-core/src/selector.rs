//! Choosing entries.

use crate::Space;
use crate::disk::catalog::Catalog;
use crate::errors::Failure;
use crate::format::record;
use crate::format::slot::{Place, Slot};
use crate::format::tag::Tag;
use crate::format::{hex, shortened};
use crate::host;
use std::io;
use std::ops::ControlFlow;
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

/// A [`Selector`], prepared for many entries.
pub(crate) struct Filter<'a> {
    pub selector: &'a Selector,
    /// Lower case, sorted, and none a prefix of another.
    prefixes: Vec<String>,
    /// The first bytes that those allow.
    first_bytes: [bool; 256],
}

impl<'a> Filter<'a> {
    pub fn new(selector: &'a Selector) -> Filter<'a> {
        let mut prefixes: Vec<_> = selector.key_prefixes.iter().map(|prefix| prefix.to_ascii_lowercase()).collect();
        prefixes.sort_unstable();
        prefixes.dedup_by(|longer, shorter| longer.starts_with(&**shorter));
        let allows = |byte: usize| {
            let digits = hex(&[byte as u8]);
            prefixes.iter().any(|prefix| prefix.starts_with(&digits) || digits.starts_with(prefix))
        };
        let first_bytes = if prefixes.is_empty() { [true; 256] } else { std::array::from_fn(allows) };
        Filter { selector, first_bytes, prefixes }
    }

    /// All that can be told without the key and the last use.
    pub fn accepts<'l>(&self, tag: Tag, driver: &str, apps: impl FnOnce() -> Vec<&'l str>) -> bool {
        let selector = self.selector;
        self.first_bytes[usize::from(tag.first_key_byte())]
            && (selector.spaces.is_empty() || tag.space().is_some_and(|space| selector.spaces.contains(&space)))
            && selector.matches_labels(driver, &if selector.apps.is_empty() { Vec::new() } else { apps() })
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

/// The entries of a store that a [`Selector`] chooses.
pub(crate) struct Selection<'a> {
    pub catalog: &'a Catalog<'a>,
    pub filter: Filter<'a>,
    /// For `to_size`: only what comes before this in the order of use.
    cutoff: Option<Recency>,
}

type Recency = (u64, Place);

impl<'a> Selection<'a> {
    pub fn new(catalog: &'a Catalog<'a>, selector: &'a Selector) -> Result<Selection<'a>, Failure> {
        let mut selection = Selection { catalog, filter: Filter::new(selector), cutoff: None };
        selection.cutoff = selector.to_size.map(|size| selection.find_cutoff(size)).transpose()?;
        Ok(selection)
    }

    fn recency(&self, slot: &Slot) -> Recency {
        (slot.usage.tick(self.catalog.inventory.state.clock), slot.place)
    }

    /// All that can be told without the key.
    pub fn accepts_slot(&self, slot: &Slot) -> bool {
        let catalog = self.catalog;
        let age = Duration::from_secs((catalog.today - slot.usage.date(catalog.today)).into());
        self.filter.selector.older_than.is_none_or(|limit| age >= limit)
            && self.cutoff.is_none_or(|cutoff| self.recency(slot) < cutoff)
            && self.filter.accepts(slot.tag, catalog.names.driver(slot.label), || catalog.apps(slot))
    }

    pub fn accepts_stored_key(&self, slot: &Slot) -> io::Result<bool> {
        let disk = self.catalog.disk;
        let record = || record::if_intact(disk.follow(*slot, |slot| disk.segments.suffix(slot)));
        Ok(self.filter.prefixes.is_empty() || record()?.is_some_and(|record| self.filter.accepts_key(record.key())))
    }

    /// Who else uses an entry that was selected for its applications.
    pub fn other_apps(&self, slot: &Slot) -> Vec<&'a str> {
        let selector = self.filter.selector;
        let mut apps = if selector.apps.is_empty() { Vec::new() } else { self.catalog.apps(slot) };
        apps.retain(|app| !selector.names_app(app));
        apps
    }

    fn find_cutoff(&self, size: u64) -> Result<Recency, Failure> {
        /// Rewritten segments end in partly filled blocks.
        const ROUNDING: u64 = 16 << 10;
        let footprint = self.catalog.disk.folder.footprint()?;
        let (mut candidates, mut live_bytes) = (Vec::new(), 0);
        let is_candidate = |slot: &Slot| {
            live_bytes += slot.stored_bytes();
            footprint > size && self.accepts_slot(slot) && self.other_apps(slot).is_empty()
        };
        self.catalog.for_each(is_candidate, |slot| {
            Ok(ControlFlow::Continue(host::push(&mut candidates, (self.recency(&slot), slot.stored_bytes()))?))
        })?;
        let segment_bytes: u64 = self.catalog.inventory.segments.iter().map(|file| file.len).sum();
        let mut excess = (footprint + ROUNDING + live_bytes).saturating_sub(segment_bytes + size);
        candidates.sort_unstable();
        let first_kept = candidates.iter().find(|(_, bytes)| {
            let left = excess.saturating_sub(*bytes);
            std::mem::replace(&mut excess, left) == 0
        });
        let all_or_none = (if footprint > size { u64::MAX } else { 0 }, Place::default());
        Ok(first_kept.map_or(all_or_none, |(recency, _)| *recency))
    }
}
