//! Totals over a whole cache.

use std::collections::BTreeMap;

use crate::{Cache, Damage, DriverBuild, Entry, Fault};

const MAX_EXAMPLES: usize = 20;

/// What a cache holds.
#[derive(Debug, Default)]
pub struct Survey {
    /// Intact entries.
    pub entries: u64,
    /// Their size once decompressed.
    pub bytes: u64,
    /// Intact entries by decompressed size, which is rounded up to a power of four from 1 KiB.
    pub sizes: BTreeMap<u64, u64>,
    /// Intact entries by the driver that wrote them.
    pub builds: BTreeMap<DriverBuild, BuildTotal>,
    /// Damaged entries. A file whose header is damaged counts as one.
    pub damaged: u64,
    /// The first 20 of them.
    pub damage: Vec<Damage>,
}

/// One driver build's share of a cache.
#[derive(Debug, Default)]
pub struct BuildTotal {
    /// Its entries.
    pub entries: u64,
    /// Their size as stored.
    pub stored_bytes: u64,
}

impl Cache {
    /// Reads every entry and checks its checksums and lengths.
    pub fn survey(&self, progress: &mut dyn FnMut(u64, u64)) -> Survey {
        self.survey_with(&mut |_| Ok(()), progress)
    }

    /// As [`survey`](Self::survey), where an entry is intact only if `check` agrees:
    /// [`Entry::verify`], for one.
    pub fn survey_with(
        &self,
        check: &mut dyn FnMut(&Entry<'_>) -> Result<(), Fault>,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Survey {
        let mut survey = Survey::default();
        let (mut damaged, mut damage) = (0, Vec::new());
        self.for_each(
            &mut |entry| check(entry).map(|()| survey.add(entry)),
            &mut |found| {
                damaged += 1;
                if damage.len() < MAX_EXAMPLES {
                    damage.push(found);
                }
            },
            progress,
        );
        Survey { damaged, damage, ..survey }
    }
}

impl Survey {
    fn add(&mut self, entry: &Entry<'_>) {
        self.entries += 1;
        self.bytes += u64::from(entry.size);
        let bits = u64::from(entry.size).max(1024).next_power_of_two().ilog2();
        *self.sizes.entry(1 << bits.next_multiple_of(2)).or_default() += 1;
        let build = self.builds.entry(entry.driver.clone()).or_default();
        build.entries += 1;
        build.stored_bytes += entry.stored_bytes;
    }
}
