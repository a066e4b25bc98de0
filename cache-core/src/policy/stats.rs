//! What the policy is told of a store.

use super::budget::Budget;
use crate::format::slot::{SegmentId, Slot, Tier};

#[derive(Clone, Debug, Default)]
pub(crate) struct SegmentStats {
    pub id: SegmentId,
    pub len: u64,
    /// Somebody else has claimed it.
    pub is_busy: bool,
    pub entries: u64,
    pub live_bytes: u64,
    pub dead_bytes: u64,
    pub protected_bytes: u64,
    pub recipe_bytes: u64,
    /// The sums of each live byte's last use.
    ticks: u128,
    dates: u128,
}

impl SegmentStats {
    pub fn new(id: SegmentId, len: u64) -> SegmentStats {
        SegmentStats { id, len, dead_bytes: len, ..SegmentStats::default() }
    }

    #[inline]
    pub fn add(&mut self, slot: &Slot, clock: u64, today: u32) {
        let bytes = slot.stored_bytes();
        self.entries += 1;
        self.live_bytes += bytes;
        self.dead_bytes = self.dead_bytes.saturating_sub(bytes);
        self.protected_bytes += if slot.is_protected() { bytes } else { 0 };
        self.recipe_bytes += if slot.tag.is_recipe() { bytes } else { 0 };
        self.ticks += u128::from(bytes) * u128::from(slot.usage.tick(clock));
        self.dates += u128::from(bytes) * u128::from(slot.usage.date(today));
    }

    /// When the average byte was last used. One much-used entry cannot pin a segment.
    pub fn tick(&self) -> u64 {
        (self.ticks / u128::from(self.live_bytes.max(1))) as u64
    }

    pub fn date(&self) -> u64 {
        (self.dates / u128::from(self.live_bytes.max(1))) as u64
    }

    /// A large entry stays where it is, and counts as the tier that it would have gone to.
    pub fn standing(&self) -> Tier {
        match self.id.tier() {
            Tier::Large if self.protected_bytes > 0 => Tier::Main,
            Tier::Large => Tier::Probation,
            tier => tier,
        }
    }
}

pub(crate) struct Stats {
    pub budget: Budget,
    /// Disk use, with the index and the other files.
    pub used: u64,
    pub segments: Vec<SegmentStats>,
}

impl Stats {
    pub fn total(&self, bytes: impl Fn(&SegmentStats) -> u64) -> u64 {
        self.segments.iter().map(bytes).sum()
    }

    pub fn in_tier(&self, tier: Tier) -> impl Iterator<Item = &SegmentStats> {
        self.segments.iter().filter(move |segment| segment.standing() == tier)
    }

    pub fn bytes_in(&self, tier: Tier) -> u64 {
        self.in_tier(tier).map(|segment| segment.len).sum()
    }

    pub fn hot_share(&self) -> u64 {
        self.budget.hot_share(self.used, self.bytes_in(Tier::Hot))
    }

    /// Until the compressed tiers take a quarter of the cap, quick reading counts for more than density.
    pub fn has_room_to_spare(&self) -> bool {
        self.bytes_in(Tier::Probation) + self.bytes_in(Tier::Main) < self.budget.cap / 4
    }

    /// What the main tier may take. Probation has the rest.
    pub fn main_share(&self) -> u64 {
        let overhead = self.used.saturating_sub(self.total(|segment| segment.len));
        self.budget.high_water.saturating_sub(self.budget.least_hot + self.budget.least_probation + overhead)
    }
}
