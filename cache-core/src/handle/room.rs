//! Keeping puts under the cap, with no lock and no shared account.
//!
//! A writer takes an inventory of the folder, and may then add a small part of what was free before
//! it looks again. What it has reserved is the length of its segment, which others see.

use crate::disk::Disk;
use crate::disk::claim::Claim;
use crate::disk::index::LONG_WAIT;
use crate::disk::inventory::Inventory;
use crate::disk::state::{self, State};
use crate::errors::Failure;
use crate::policy::{self, Budget};
use crate::{Settings, host, maintenance};
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

/// In nanoseconds. The cap may have been lowered since.
const INVENTORY_LIFE: u64 = 100_000_000;

/// Whether a caller would rather wait than have entries given up for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Patience {
    /// A host is waiting.
    Host,
    /// A bulk load.
    Bulk,
}

impl Patience {
    /// How long to wait for a shard's lock before going on without it.
    pub(super) fn for_lock(self) -> Duration {
        if self == Patience::Host { Duration::from_millis(3) } else { LONG_WAIT }
    }
}

pub(super) struct Room {
    settings: Arc<Settings>,
    has_imposed_cap: bool,
    pub inventory: Inventory,
    budget: Budget,
    credit: u64,
    valid_until: u64,
    /// An inventory has shown that maintenance is due.
    pub wants_maintenance: bool,
    /// The store's clock, as far as this handle knows and has moved it.
    pub clock: u64,
    /// The clock when this handle first read it.
    pub run_start: u64,
}

impl Room {
    pub fn new(settings: &Arc<Settings>) -> Room {
        Room {
            settings: settings.clone(),
            has_imposed_cap: false,
            inventory: Inventory::default(),
            budget: Budget::new(settings.initial_cap.value),
            credit: 0,
            valid_until: 0,
            wants_maintenance: false,
            clock: 0,
            run_start: 0,
        }
    }

    pub fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    /// Brings this handle's clock and the store's to the later of the two.
    pub fn synchronize(&mut self, state: &mut State) {
        self.clock = self.clock.max(state.clock);
        state.clock = self.clock;
        if self.run_start == 0 {
            self.run_start = self.clock + 1;
        }
    }

    /// The next call takes a new inventory.
    pub fn forget(&mut self) {
        self.valid_until = 0;
    }

    #[inline]
    fn is_fresh(&self) -> bool {
        host::nanos() < self.valid_until
    }

    /// Makes the folder and writes down its cap, if need be.
    #[inline]
    pub fn budget(&mut self, disk: &Disk) -> Result<Budget, Failure> {
        if !self.is_fresh() {
            self.refresh(disk)?;
        }
        Ok(self.budget)
    }

    #[cold]
    fn refresh(&mut self, disk: &Disk) -> Result<(), Failure> {
        let mut inventory = disk.inventory()?;
        let imposed = self.settings.imposed_cap.as_ref().filter(|_| !self.has_imposed_cap).map(|cap| cap.value);
        let cap = imposed.or(inventory.cap).unwrap_or(self.settings.initial_cap.value);
        if !inventory.has_cap_file {
            // Now, so that the wait for its first lease passes while the other files are made.
            let chain = disk.index.chains.list()?;
            if chain.table_count() == 0 {
                disk.index.grow(&chain, Budget::new(cap).shards_for(0))?;
            }
            inventory = disk.inventory()?;
        }
        if !inventory.has_cap_file || inventory.cap != Some(cap) {
            state::write_cap(&disk.folder, cap)?;
        }
        if self.clock > inventory.state.clock {
            State::update(&disk.folder, |state| {
                self.synchronize(state);
                Ok(())
            })?;
        }
        self.synchronize(&mut inventory.state);
        (self.has_imposed_cap, self.budget) = (true, Budget::new(cap));
        self.wants_maintenance |= maintenance::is_due(&inventory, &self.budget);
        self.credit = self.budget.credit(inventory.used).min(inventory.spare / 4);
        (self.inventory, self.valid_until) = (inventory, host::nanos() + INVENTORY_LIFE);
        Ok(())
    }

    /// Sees to it that the store may grow by `bytes`.
    pub fn reserve(&mut self, disk: &Disk, bytes: u64, patience: Patience) -> Result<(), Failure> {
        if bytes >= self.credit || !self.is_fresh() {
            self.refresh(disk)?;
        }
        if bytes > self.inventory.spare {
            return Err(ErrorKind::StorageFull.into());
        }
        // A store that is far over a lowered cap need only not grow. Maintenance does the rest.
        let lacking =
            (self.inventory.used + bytes).saturating_sub(self.budget.ceiling).min(bytes + self.budget.segment);
        match patience {
            _ if lacking == 0 => {}
            Patience::Bulk => return Err(Failure::NeedsRoom(bytes)),
            Patience::Host => self.give_up(disk, lacking)?,
        }
        self.credit = self.credit.saturating_sub(bytes);
        Ok(())
    }

    /// Deletes whole segments. Nothing is copied or synced, and their slots stay behind as ghosts.
    fn give_up(&mut self, disk: &Disk, mut lacking: u64) -> Result<(), Failure> {
        let favourites = state::read_favourites(&disk.folder)?;
        self.inventory.segments.sort_unstable_by_key(|file| policy::give_up_order(file.id, file.modified, &favourites));
        for file in &self.inventory.segments {
            if lacking == 0 {
                break;
            }
            match Claim::take(&disk.folder, file.id)? {
                Some(claim) => claim.delete(&disk.folder)?,
                None if disk.folder.has_segment(file.id) => continue,
                None => {}
            }
            lacking = lacking.saturating_sub(file.bytes);
        }
        self.wants_maintenance = true;
        if lacking == 0 { Ok(()) } else { Err(Failure::Busy) }
    }
}
