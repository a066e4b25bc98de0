//! What each segment holds, worked out from the index. No such account is kept on disk, so none
//! can go wrong.

use super::Upkeep;
use crate::disk::{Budget, Disk, Ledger, SegmentId, Tier};
use crate::format::labels::DriverId;
use crate::os::Listed;
use crate::outcome::Trouble;
use rustc_hash::FxHashMap;

#[derive(Clone, Debug)]
pub(crate) struct SegmentUse {
    pub id: SegmentId,
    /// The file's length; zero if slots point to a file that is missing.
    pub len: u64,
    pub live_bytes: u64,
    /// The part of that which has earned the main tier.
    pub earned_bytes: u64,
    /// The part of that which is recipes.
    pub recipe_bytes: u64,
    /// The sum of each live byte's last use.
    weighted_use: u128,
}

impl SegmentUse {
    fn new(id: SegmentId, len: u64) -> SegmentUse {
        SegmentUse { id, len, live_bytes: 0, earned_bytes: 0, recipe_bytes: 0, weighted_use: 0 }
    }

    /// When the average byte was last used.
    pub fn mean_use(&self) -> u64 {
        (self.weighted_use / u128::from(self.live_bytes.max(1))) as u64
    }

    pub fn dead_bytes(&self) -> u64 {
        self.len.saturating_sub(self.live_bytes)
    }

    /// A large entry stays where it is, and counts as the tier that it would have gone to.
    pub fn standing(&self) -> Tier {
        match self.id.tier() {
            Tier::Large if self.earned_bytes > 0 => Tier::Main,
            Tier::Large => Tier::Probation,
            tier => tier,
        }
    }
}

pub(crate) struct Survey {
    pub ledger: Ledger,
    pub files: Vec<Listed>,
    /// In order of creation.
    pub segments: Vec<SegmentUse>,
    pub entries: u64,
    recipe_bytes: u64,
    /// The time after the scan.
    pub now: u64,
    drivers: Vec<bool>,
}

impl Upkeep<'_> {
    pub fn survey(&self) -> Result<Survey, Trouble> {
        // Listed under the lock and before the scan: a put into a segment that was sealed by
        // then has also published its slot, so a segment found empty really is.
        let mut writer = self.disk.lock(self.patience)?;
        let files = writer.recount()?;
        let ledger = writer.ledger.clone();
        drop(writer);

        let listed = files.iter().filter_map(|file| Some(SegmentUse::new(SegmentId::from_name(&file.name)?, file.len)));
        let mut by_id: FxHashMap<_, _> = listed.map(|segment| (segment.id, segment)).collect();
        let mut unlisted = FxHashMap::default();
        let (mut entries, mut drivers) = (0, vec![false; 1 << 16]);
        let start = ledger.now();
        self.disk.scan(|slot| {
            let (id, bytes) = (SegmentId::of(&slot), slot.stored_bytes());
            let segment =
                by_id.get_mut(&id).unwrap_or_else(|| unlisted.entry(id).or_insert_with(|| SegmentUse::new(id, 0)));
            let is_recipe = slot.tag.is_recipe();
            segment.live_bytes += bytes;
            segment.earned_bytes += if slot.usage.earned || is_recipe { bytes } else { 0 };
            segment.weighted_use +=
                u128::from(bytes) * u128::from(if is_recipe { start } else { slot.usage.last_use_as_of(start) });
            segment.recipe_bytes += if is_recipe { bytes } else { 0 };
            drivers[usize::from(slot.driver.0)] = true;
            entries += 1;
        })?;

        let mut segments: Vec<_> = by_id.into_values().collect();
        for segment in unlisted.into_values() {
            // If it exists, it was started during the scan.
            if !self.disk.has_segment(segment.id)? {
                segments.push(segment);
            }
        }
        segments.sort_unstable_by_key(|segment| segment.id);
        let recipe_bytes = segments.iter().map(|segment| segment.recipe_bytes).sum();
        Ok(Survey { now: ledger.now(), ledger, files, segments, entries, recipe_bytes, drivers })
    }
}

impl Survey {
    pub fn budget(&self) -> Budget {
        self.ledger.budget()
    }

    /// Recipes go last, for as long as they leave most of the store to other entries.
    pub fn spares_recipes(&self) -> bool {
        self.recipe_bytes < self.budget().cap / 4
    }

    pub fn has_driver(&self, driver: DriverId) -> bool {
        self.drivers[usize::from(driver.0)]
    }

    pub fn is_tail(&self, segment: &SegmentUse) -> bool {
        self.ledger.tails.contains(&Some(segment.id))
    }

    pub fn index_bytes(&self) -> u64 {
        Disk::index_bytes(&self.files)
    }

    pub fn in_tier(&self, tier: Tier) -> impl Iterator<Item = &SegmentUse> {
        self.segments.iter().filter(move |segment| segment.standing() == tier && segment.live_bytes > 0)
    }

    /// A tier's segments, least recently used first.
    pub fn stalest(&self, tier: Tier) -> Vec<&SegmentUse> {
        let mut segments: Vec<_> = self.in_tier(tier).collect();
        segments.sort_by_key(|segment| segment.mean_use());
        segments
    }

    pub fn main_share(&self) -> u64 {
        let segment_bytes: u64 = self.segments.iter().map(|segment| segment.len).sum();
        self.budget().main_share(self.ledger.used_bytes.saturating_sub(segment_bytes))
    }
}
