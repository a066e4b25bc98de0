//! The names behind the small numbers in a slot: its driver, and the applications that use it.
//!
//! A set of applications is a smaller set plus one name, so a shader that a thousand programs
//! share costs a thousand labels. Numbers come from the content: if a label is lost, its entries
//! become nameless instead of passing to whoever is named next.

use crate::format::{checksum, frame, shortened, split_words};
use rustc_hash::FxHashMap;

/// With this many labels, new names go unrecorded.
const MAX_LABELS: usize = 400_000;
pub(crate) const MAX_FILE_BYTES: u64 = 256 << 20;

/// Zero is "no driver".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct DriverId(pub u16);

/// Nineteen bits. Zero is the empty set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct AppsId(pub u32);

/// Drivers' numbers lie above those of the sets.
const DRIVERS: u32 = 1 << 19;

#[derive(Default)]
pub(crate) struct Labels {
    /// The smaller set and the name. A driver's "smaller set" is [`DRIVERS`].
    by_number: FxHashMap<u32, (u32, Box<str>)>,
    /// By the hash of both; a match is confirmed in `by_number`.
    by_content: FxHashMap<u64, u32>,
    /// Frames that are not in the file yet.
    unsaved: Vec<u8>,
}

impl Labels {
    pub fn parse(file: &[u8]) -> Labels {
        let mut labels = Labels::default();
        for ([numbers], name) in frame::intact(file).filter_map(split_words) {
            if labels.by_number.len() < MAX_LABELS {
                labels.insert(numbers as u32, (numbers >> 32) as u32, shortened(&String::from_utf8_lossy(name)));
            }
        }
        labels
    }

    fn insert(&mut self, number: u32, parent: u32, name: &str) {
        self.by_content.insert(checksum(parent.into(), name.as_bytes()), number);
        self.by_number.insert(number, (parent, name.into()));
    }

    fn intern(&mut self, parent: u32, name: &str) -> Option<u32> {
        let name = shortened(name);
        let hash = checksum(parent.into(), name.as_bytes());
        let is_it =
            |number: &&u32| self.by_number.get(number).is_some_and(|label| (label.0, &*label.1) == (parent, name));
        if let Some(&number) = self.by_content.get(&hash).filter(is_it) {
            return Some(number);
        }
        if name.is_empty() || self.by_number.len() >= MAX_LABELS {
            return None;
        }
        let (base, count) = if parent == DRIVERS { (DRIVERS, 1 << 16) } else { (0, DRIVERS) };
        let mut candidates = (0..count).map(|step| base + (hash as u32).wrapping_add(step) % count);
        let number = candidates.find(|number| *number != base && !self.by_number.contains_key(number))?;
        self.insert(number, parent, name);
        self.unsaved.extend(encode(number, parent, name));
        Some(number)
    }

    pub fn take_unsaved(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.unsaved)
    }

    pub fn driver_id(&mut self, name: &str) -> DriverId {
        DriverId(self.intern(DRIVERS, name).unwrap_or(0) as u16)
    }

    pub fn driver(&self, id: DriverId) -> &str {
        self.by_number.get(&(DRIVERS + u32::from(id.0))).map_or("", |label| &label.1)
    }

    /// The name of the set and of each smaller set that it was built from. Damage cannot make this endless.
    fn chain(&self, set: AppsId) -> impl Iterator<Item = &str> {
        let mut next = set.0;
        let step = move || {
            let (parent, name) = self.by_number.get(&next)?;
            next = *parent;
            Some(&**name)
        };
        std::iter::from_fn(step).take(self.by_number.len())
    }

    /// The names in a set, sorted.
    pub fn apps(&self, set: AppsId) -> Vec<&str> {
        let mut names: Vec<_> = self.chain(set).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The set of these applications, which must all differ.
    pub fn apps_id(&mut self, apps: &[&str]) -> AppsId {
        AppsId(apps.iter().fold(0, |set, app| self.intern(set, app).unwrap_or(set)))
    }
}

fn encode(number: u32, parent: u32, name: &str) -> Vec<u8> {
    frame::twice(&[&number.to_le_bytes()[..], &parent.to_le_bytes(), name.as_bytes()].concat())
}
