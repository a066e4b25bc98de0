//! A store at a glance, from its index alone.

use super::look::catalog;
use crate::disk::catalog::Seen;
use crate::disk::folder::FORMAT_1;
use crate::entry::time;
use crate::errors::Failure;
use crate::format::slot::Label;
use crate::handle::Session;
use crate::{Counters, Origin, Setting, vfs};
use rustc_hash::FxHashMap;
use std::io::ErrorKind;
use std::ops::ControlFlow;
use std::time::SystemTime;

const SIZES: [u64; 8] = [1 << 8, 1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20, u64::MAX];
const DAY: u64 = 24 * 3600;
const AGES: [u64; 6] = [3600, DAY, 7 * DAY, 30 * DAY, 365 * DAY, u64::MAX];

/// What a store holds and how it has fared. Marks and notes are not among its entries.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// The number of entries.
    pub entries: u64,
    /// Disk use, as `du` gives it.
    pub disk_bytes: u64,
    /// The cap.
    pub max_bytes: Setting<u64>,
    /// Counted over all processes, since the store was made.
    pub counters: Counters,
    /// By application, largest first. A shared entry counts for each of its applications.
    pub apps: Vec<Group>,
    /// By driver, largest first.
    pub drivers: Vec<Group>,
    /// By the bytes that a record takes.
    pub sizes: Vec<Band>,
    /// By seconds since the last use.
    pub ages: Vec<Band>,
    /// In the past week, entries were evicted and then wanted again within a week of their last use.
    pub too_small: bool,
    /// Why this user cannot write to the folder, if so.
    pub unwritable: Option<ErrorKind>,
    /// Subfolders of other format versions, which this release leaves alone.
    pub other_formats: Vec<String>,
}

/// The entries with one label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// Empty if unknown.
    pub label: String,
    /// How many.
    pub entries: u64,
    /// The room that their records take.
    pub bytes: u64,
    /// The latest use of any of them, by anybody.
    pub last_used: SystemTime,
}

/// A bar of a histogram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Band {
    /// The upper bound, inclusive; `u64::MAX` for the last band.
    pub up_to: u64,
    /// How many entries lie above the previous band's bound and within this one.
    pub entries: u64,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    entries: u64,
    bytes: u64,
    last_use: (u32, u64),
}

impl Totals {
    #[inline]
    fn add(&mut self, other: Totals) {
        self.entries += other.entries;
        self.bytes += other.bytes;
        self.last_use = self.last_use.max(other.last_use);
    }
}

pub(crate) fn summary(session: &Session) -> Result<Summary, Failure> {
    let (settings, folder) = (&session.settings, &session.disk.folder);
    let bands = |bounds: &[u64]| bounds.iter().map(|&up_to| Band { up_to, entries: 0 }).collect();
    let mut summary = Summary {
        entries: 0,
        disk_bytes: 0,
        max_bytes: settings.initial_cap.clone(),
        counters: Counters::default(),
        apps: Vec::new(),
        drivers: Vec::new(),
        sizes: Vec::new(),
        ages: Vec::new(),
        too_small: false,
        unwritable: vfs::why_unwritable(&settings.dir.value).map(|error| error.kind()),
        other_formats: folder.other_formats().unwrap_or_default(),
    };
    let catalog = match catalog(session) {
        Ok(None) | Err(Failure::Off(_)) => return Ok(summary),
        Ok(Some(catalog)) => catalog,
        Err(failure) => return Err(failure),
    };
    let (inventory, today) = (&catalog.inventory, catalog.today);
    summary.other_formats.retain(|format| format != FORMAT_1 || !inventory.awaits_migration);
    summary.counters = inventory.state.counters.plus_change(&Counters::default(), &catalog.old.counters);
    summary.too_small = inventory.state.is_too_small(today);
    let stored_cap = inventory.cap.map(|value| Setting { value, origin: Origin::Store });
    summary.max_bytes = settings.imposed_cap.clone().or(stored_cap).unwrap_or(summary.max_bytes);
    (summary.disk_bytes, summary.sizes, summary.ages) = (folder.footprint()?, bands(&SIZES), bands(&AGES));

    let (mut by_label, mut apps) =
        (FxHashMap::<(Label, bool), Totals>::default(), FxHashMap::<&str, Totals>::default());
    let band = |bounds: &[u64], value: u64| bounds.iter().filter(|bound| value > **bound).count();
    catalog.scan(|seen| {
        match seen {
            Seen::Entry(slot) if slot.tag.is_counted() => {
                let (bytes, date) = (slot.stored_bytes(), slot.usage.date(today));
                let totals = Totals { entries: 1, bytes, last_use: (date, slot.usage.tick(inventory.state.clock)) };
                let mut sharers = catalog.sharers(&slot).peekable();
                // An entry whose own label is lost is not nameless if others use it.
                let is_shared = sharers.peek().is_some();
                sharers.for_each(|app| apps.entry(app).or_default().add(totals));
                by_label.entry((slot.label, is_shared)).or_default().add(totals);
                summary.entries += 1;
                summary.sizes[band(&SIZES, bytes)].entries += 1;
                summary.ages[band(&AGES, (today - date).into())].entries += 1;
            }
            Seen::Ghost(slot) => {
                summary.counters.evictions = summary.counters.evictions.saturating_add(slot.tag.is_counted().into())
            }
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    })?;
    let mut drivers = FxHashMap::<&str, Totals>::default();
    for ((label, is_shared), totals) in by_label {
        drivers.entry(catalog.names.driver(label)).or_default().add(totals);
        if !is_shared || !catalog.names.app(label).is_empty() {
            apps.entry(catalog.names.app(label)).or_default().add(totals);
        }
    }
    Ok(Summary { drivers: largest_first(drivers), apps: largest_first(apps), ..summary })
}

fn largest_first(totals: FxHashMap<&str, Totals>) -> Vec<Group> {
    let group = |(label, Totals { entries, bytes, last_use }): (&str, Totals)| Group {
        label: label.to_owned(),
        entries,
        bytes,
        last_used: time(last_use.0, last_use.1),
    };
    let mut groups: Vec<_> = totals.into_iter().map(group).collect();
    groups.sort_unstable_by(|a, b| (b.bytes, &a.label).cmp(&(a.bytes, &b.label)));
    groups
}
