//! Keeping the file of labels in step with the slots that name them.

use super::Writer;
use crate::disk::names;
use crate::format::labels::{AppsId, Labels};
use crate::format::slot::{Slot, Usage};
use crate::outcome::Trouble;
use rustc_hash::FxHashSet;

impl Writer<'_> {
    /// Runs `look_up`, and stores any label that it adds.
    pub fn with_labels<T>(&mut self, look_up: impl FnOnce(&mut Labels) -> T) -> Result<T, Trouble> {
        let mut labels = match self.memory.labels.take() {
            Some((version, labels)) if version == self.ledger.labels_version => labels,
            _ => self.disk.labels()?,
        };
        let result = look_up(&mut labels);
        let added = labels.take_unsaved();
        if !added.is_empty() {
            self.ledger.labels_version = self.ledger.labels_version.wrapping_add(1);
            self.charge(added.len() as u64)?;
            let file = self.disk.folder.open_or_create(names::LABELS)?;
            file.write_at(file.len()?, [&added])?;
        }
        self.memory.labels = Some((self.ledger.labels_version, labels));
        Ok(result)
    }

    /// Makes an entry's applications those of `base`, plus `more`.
    pub fn set_apps(&mut self, seen: &Slot, base: AppsId, more: &[impl AsRef<str>]) -> Result<(), Trouble> {
        let apps = self.with_labels(|labels| labels.with_apps(base, more))?;
        self.edit(seen, |slot| Some(Slot { usage: Usage { apps, ..slot.usage }, ..slot })).map(drop)
    }

    /// Whether the file has doubled since unused labels were last dropped.
    pub fn has_untidy_labels(&self) -> Result<bool, Trouble> {
        let len = self.disk.folder.describe(names::LABELS)?.map_or(0, |file| file.len);
        Ok(len > 2 * self.ledger.tidy_labels_bytes + self.ledger.budget().uses())
    }

    pub fn drop_unused_labels(&mut self) -> Result<(), Trouble> {
        let mut used = FxHashSet::default();
        self.disk.scan(|slot| _ = used.insert((slot.driver, slot.usage.apps)))?;
        let file = self.disk.labels()?.file_for(&used);
        self.ledger.labels_version = self.ledger.labels_version.wrapping_add(1);
        self.ledger.tidy_labels_bytes = file.len() as u64;
        self.save()?;
        self.prepare(&file, true)?;
        self.install(names::LABELS)
    }
}
