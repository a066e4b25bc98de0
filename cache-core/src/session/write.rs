//! Puts and removals: waiting for the lock, and for room.

use super::Session;
use crate::counters::add;
use crate::disk::{Disk, Item, Put, Writer};
use crate::format::slot::{Tag, TaggedKey};
use crate::outcome::Trouble;
use crate::{Dropped, os};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// How long to wait for another process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Patience {
    /// A host is waiting: 20 ms, or not at all if the last wait timed out.
    Host,
    /// A person asked for this.
    Operator,
}

impl Session {
    pub fn wait_limit(&self, patience: Patience) -> Duration {
        match patience {
            Patience::Host if self.impatient.load(Relaxed) => Duration::ZERO,
            Patience::Host => Duration::from_millis(20),
            Patience::Operator => Duration::from_secs(10),
        }
    }

    pub fn put(self: &Arc<Self>, item: &Item<'_>, patience: Patience) -> Result<(), Trouble> {
        let _in_order = self.queue.supersede(item.key);
        let put = self.put_now(item, patience);
        self.count_put(item.key, put.as_ref().copied().map_err(Dropped::from));
        self.keep_working();
        put.map(drop)
    }

    pub(super) fn count_put(&self, key: TaggedKey<'_>, put: Result<Put, Dropped>) {
        match put {
            Ok(Put::Unchanged) | Err(Dropped::Off) => {}
            Ok(_) => add(&self.tally.puts, key.tag.is_counted().into()),
            Err(why) => {
                add(&self.tally.dropped, key.tag.is_counted().into());
                self.log_key(key, format_args!("not stored ({why})"));
            }
        }
    }

    pub(super) fn put_now(&self, item: &Item<'_>, patience: Patience) -> Result<Put, Trouble> {
        self.write_entries(patience, |writer| {
            let put = writer.put(item)?;
            self.note_put(item.key.tag, put, writer.ledger.counters.evictions > 0);
            Ok(put)
        })
    }

    /// Puts many entries, the new ones in batches. Returns how many of those that count were too large.
    pub fn put_all(self: &Arc<Self>, mut items: &[Item<'_>]) -> Result<u64, Trouble> {
        self.drain_queue();
        let mut refused = 0;
        while let [first, rest @ ..] = items {
            let left = items.len();
            let batch = self.write_entries(Patience::Operator, |writer| {
                let has_evicted = writer.ledger.counters.evictions > 0;
                writer.add_some(items, |item| {
                    self.note_put(item.key.tag, Put::New, has_evicted);
                    self.count_put(item.key, Ok(Put::New));
                    items = &items[1..];
                })
            });
            match batch {
                Ok(()) | Err(Trouble::TooLarge) if items.len() < left => self.keep_working(),
                Ok(()) | Err(Trouble::TooLarge) => {
                    match self.put(first, Patience::Operator) {
                        Err(Trouble::TooLarge) => refused += u64::from(first.key.tag.is_counted()),
                        other => other?,
                    }
                    items = rest;
                }
                Err(trouble) => return Err(trouble),
            }
        }
        Ok(refused)
    }

    fn write_entries<T>(
        &self,
        patience: Patience,
        mut change: impl FnMut(&mut Writer<'_>) -> Result<T, Trouble>,
    ) -> Result<T, Trouble> {
        self.write(patience, |writer| {
            self.start_run(writer)?;
            let changed = change(writer)?;
            if writer.ledger.is_pressed() {
                self.chores.want();
            }
            Ok(changed)
        })
    }

    fn note_put(&self, tag: Tag, put: Put, may_have_ghost: bool) {
        match put {
            Put::Unchanged => _ = self.note_hit(tag, false),
            Put::New if may_have_ghost => self.note_arrival(tag),
            Put::New | Put::Replaced => {}
        }
    }

    pub fn remove(&self, key: TaggedKey<'_>) -> Result<bool, Dropped> {
        let in_order = self.queue.supersede(key);
        let was_queued = in_order.as_ref().is_some_and(|(_, was_queued)| *was_queued);
        if self.disk().map_err(Trouble::Off)?.is_none() {
            return Ok(was_queued);
        }
        Ok(self.write(Patience::Host, |writer| writer.remove(key))? || was_queued)
    }

    /// Runs `change` as the writer, making the folder first and room as it is needed.
    pub fn write<T>(
        &self,
        patience: Patience,
        mut change: impl FnMut(&mut Writer<'_>) -> Result<T, Trouble>,
    ) -> Result<T, Trouble> {
        let mut waiting = Waiting { left: self.wait_limit(patience), folders: 0, steps: 0 };
        let result = loop {
            let disk = self.disk_or_create().map_err(Trouble::Off)?;
            let next = match disk.lock(waiting.left).and_then(|mut writer| change(&mut writer)) {
                Err(Trouble::NeedsRoom(bytes)) => self.make_room(&disk, bytes, patience, &mut waiting),
                Err(Trouble::Gone) => Err(Trouble::Gone),
                other => break other,
            };
            match next {
                Ok(()) => {}
                Err(Trouble::Gone) if waiting.folders < 3 => {
                    waiting.folders += 1;
                    self.forget(&disk);
                }
                Err(trouble) => break Err(trouble),
            }
        };
        let timed_out = matches!(result, Err(Trouble::Busy));
        if self.impatient.load(Relaxed) != timed_out {
            self.impatient.store(timed_out, Relaxed);
        }
        result
    }

    /// Takes a step of upkeep, or gives whoever is at it a moment. Then the put is tried again.
    fn make_room(&self, disk: &Disk, bytes: u64, patience: Patience, waiting: &mut Waiting) -> Result<(), Trouble> {
        const MOMENT: Duration = Duration::from_micros(300);
        // A thread of this process cannot have been stopped on its own, so it is worth waiting for.
        let Some(mut promotions) = os::try_lock(&self.chores.promotions) else {
            std::thread::sleep(MOMENT);
            return Ok(());
        };
        match self.step(disk, bytes, &mut promotions, self.wait_limit(patience)) {
            Ok(true) => {
                // Enough for the largest value. It takes more only after the cap was lowered a long way.
                const MAX_STEPS: u32 = 256;
                waiting.steps += 1;
                if waiting.steps < MAX_STEPS || patience == Patience::Operator { Ok(()) } else { Err(Trouble::Busy) }
            }
            // Somebody else may have just made the room.
            Ok(false) if disk.lock(waiting.left)?.ledger.has_room(bytes) => Ok(()),
            Ok(false) => Err(Trouble::TooLarge),
            Err(Trouble::Busy) => {
                let start = Instant::now();
                if waiting.left < 2 * MOMENT {
                    return Err(Trouble::Busy);
                }
                std::thread::sleep(MOMENT);
                waiting.left = waiting.left.saturating_sub(start.elapsed() + MOMENT / 8);
                Ok(())
            }
            Err(trouble) => Err(trouble),
        }
    }
}

/// What is left of one call's patience.
struct Waiting {
    left: Duration,
    /// How often the folder has been deleted under it.
    folders: u32,
    /// Steps of upkeep taken for it.
    steps: u32,
}
