//! A store at a glance, from its index alone.

use super::entry::time;
use crate::disk::{Disk, Ledger};
use crate::format::labels::{AppsId, DriverId, Labels};
use crate::format::slot::SHARDS;
use crate::os::{self, Folder};
use crate::session::Patience;
use crate::{Counters, Error, Origin, Setting, Store};
use rustc_hash::FxHashMap;
use std::io::{self, ErrorKind};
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
    last_use: u64,
}

impl Totals {
    #[inline]
    fn add(&mut self, other: Totals) {
        self.entries += other.entries;
        self.bytes += other.bytes;
        self.last_use = self.last_use.max(other.last_use);
    }
}

impl Store {
    /// Describes the store. One that is off or does not exist yet is empty.
    pub fn summary(&self) -> Result<Summary, Error> {
        let settings = self.settings();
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
            unwritable: Folder::why_unwritable(&settings.dir.value).map(|error| error.kind()),
            other_formats: Disk::other_formats(&settings.dir.value).unwrap_or_default(),
        };
        let Ok(Some(disk)) = self.disk_to_read(Patience::Operator) else { return Ok(summary) };
        let ledger = disk.peek_ledger()?;
        let now = ledger.as_ref().map_or_else(os::now_millis, Ledger::now);
        if let Some(ledger) = ledger {
            summary.counters = ledger.counters;
            summary.too_small = ledger.is_too_small(now);
            summary.max_bytes =
                settings.imposed_cap.clone().unwrap_or(Setting { value: ledger.cap, origin: Origin::Store });
        }
        summary.disk_bytes = disk.footprint()?;
        let is_large = Disk::index_bytes(&disk.files()?) > 2 << 20;
        let census = if is_large && !settings.no_thread {
            Census::take_on_two_threads(&disk, now)?
        } else {
            Census::take(&disk, 0..SHARDS, now)?
        };
        summary.add_census(census, &disk.labels()?);
        Ok(summary)
    }
}

/// What some of the shards hold.
#[derive(Default)]
struct Census {
    by_labels: FxHashMap<(DriverId, AppsId), Totals>,
    sizes: [u64; SIZES.len()],
    ages: [u64; AGES.len()],
}

impl Census {
    fn take(disk: &Disk, shards: impl Iterator<Item = usize>, now: u64) -> io::Result<Census> {
        let mut census = Census::default();
        let band = |bounds: &[u64], value: u64| bounds.iter().filter(|bound| value > **bound).count();
        disk.scan_shards(shards, |slot| {
            if slot.tag.is_counted() {
                let (bytes, last_use) = (slot.stored_bytes(), slot.usage.last_use_as_of(now));
                let totals = census.by_labels.entry((slot.driver, slot.usage.apps)).or_default();
                totals.add(Totals { entries: 1, bytes, last_use });
                census.sizes[band(&SIZES, bytes)] += 1;
                census.ages[band(&AGES, now.saturating_sub(last_use) / 1000)] += 1;
            }
        })?;
        Ok(census)
    }

    fn take_on_two_threads(disk: &Disk, now: u64) -> io::Result<Census> {
        std::thread::scope(|scope| {
            let second_half = || Census::take(disk, SHARDS / 2..SHARDS, now);
            let helper = std::thread::Builder::new().spawn_scoped(scope, second_half)?;
            let mut census = Census::take(disk, 0..SHARDS / 2, now)?;
            let other = helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            other
                .by_labels
                .into_iter()
                .for_each(|(labels, totals)| census.by_labels.entry(labels).or_default().add(totals));
            let counts = census.sizes.iter_mut().chain(&mut census.ages);
            counts.zip(other.sizes.iter().chain(&other.ages)).for_each(|(count, more)| *count += more);
            Ok(census)
        })
    }
}

impl Summary {
    fn add_census(&mut self, Census { by_labels, sizes, ages }: Census, labels: &Labels) {
        let bands = |bounds: &[u64], counts: &[u64]| {
            bounds.iter().zip(counts).map(|(&up_to, &entries)| Band { up_to, entries }).collect()
        };
        (self.entries, self.sizes, self.ages) = (sizes.iter().sum(), bands(&SIZES, &sizes), bands(&AGES, &ages));
        self.name_groups(&by_labels, labels);
    }

    fn name_groups(&mut self, by_labels: &FxHashMap<(DriverId, AppsId), Totals>, labels: &Labels) {
        let (mut drivers, mut apps) = (FxHashMap::<&str, Totals>::default(), FxHashMap::<&str, Totals>::default());
        for (&(driver, set), &totals) in by_labels {
            drivers.entry(labels.driver(driver)).or_default().add(totals);
            let names = labels.apps(set);
            for name in if names.is_empty() { vec![""] } else { names } {
                apps.entry(name).or_default().add(totals);
            }
        }
        (self.drivers, self.apps) = (largest_first(drivers), largest_first(apps));
    }
}

fn largest_first(totals: FxHashMap<&str, Totals>) -> Vec<Group> {
    let group = |(label, Totals { entries, bytes, last_use }): (&str, Totals)| Group {
        label: label.to_owned(),
        entries,
        bytes,
        last_used: time(last_use),
    };
    let mut groups: Vec<_> = totals.into_iter().map(group).collect();
    groups.sort_unstable_by(|a, b| (b.bytes, &a.label).cmp(&(a.bytes, &b.label)));
    groups
}
