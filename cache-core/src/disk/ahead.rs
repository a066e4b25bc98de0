//! Reading entries before the host asks for them.
//!
//! A driver gets its entries in about the order in which it put them, and is busy in between. So the handle's
//! thread reads and checks what follows the last hit, and a get only takes it.

use super::index::TableCopy;
use super::segments::{Segments, Unpacked};
use crate::format::slot::{Place, Slot};
use crate::host;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// How far past the last hit to read.
const SPAN: u32 = 1 << 20;
/// A host that comes back sooner than this would outrun the thread.
const LEAST_PAUSE_NANOS: u64 = 100_000;

#[derive(Default)]
pub(crate) struct Ahead {
    run: Mutex<Option<Run>>,
    pub is_wanted: AtomicBool,
}

/// What is read is as current as the copy of the index that led to it.
struct Run {
    copy: Arc<TableCopy>,
    furthest_hit: Place,
    read_up_to: u32,
    ready: FxHashMap<Place, Unpacked>,
    last_get: u64,
    /// Hits in a row that lay elsewhere, and how many make the run start again there.
    strays: u32,
    most_strays: u32,
}

impl Run {
    fn new(copy: &Arc<TableCopy>, hit: Place, now: u64, most_strays: u32) -> Run {
        let (copy, ready) = (copy.clone(), FxHashMap::default());
        Run { copy, furthest_hit: hit, read_up_to: hit.offset + 1, ready, last_get: now, strays: 0, most_strays }
    }
}

fn is_near(place: Place, from: Place) -> bool {
    place.segment == from.segment && place.offset.wrapping_sub(from.offset.saturating_sub(SPAN / 4)) < SPAN + SPAN / 4
}

impl Ahead {
    /// The entry at `place`, if it has been read.
    #[inline]
    pub(super) fn take(&self, copy: &Arc<TableCopy>, place: Place, now: u64) -> Option<Unpacked> {
        let mut run = self.run.try_lock().ok()?;
        run.take_if(|run| !Arc::ptr_eq(&run.copy, copy));
        let run = run.get_or_insert_with(|| Run::new(copy, place, now, 8));
        if is_near(place, run.furthest_hit) {
            (run.furthest_hit, run.strays) = (run.furthest_hit.max(place), 0);
        } else if run.strays < run.most_strays {
            run.strays += 1;
        } else {
            // Ever more slowly, since the host may be keeping to no order.
            *run = Run::new(copy, place, now, run.most_strays.saturating_mul(2));
        }
        let has_paused = now > std::mem::replace(&mut run.last_get, now) + LEAST_PAUSE_NANOS;
        if has_paused && run.read_up_to < run.furthest_hit.offset + SPAN / 2 {
            self.is_wanted.store(true, Relaxed);
        }
        run.ready.remove(&place)
    }

    /// Reads as far as is wanted, unless `must_stop`.
    pub(super) fn read(&self, segments: &Segments, must_stop: &dyn Fn() -> bool) -> Option<()> {
        let (copy, from, offsets, mut bytes) = {
            let mut run = host::lock(&self.run);
            let run = run.as_mut()?;
            let from = run.furthest_hit;
            run.ready.retain(|place, _| is_near(*place, from));
            let offsets = std::mem::replace(&mut run.read_up_to, from.offset + SPAN).max(from.offset)..run.read_up_to;
            (run.copy.clone(), from, offsets, run.ready.values().map(|entry| entry.value.len()).sum::<usize>())
        };
        let is_next = |slot: &Slot| slot.place.segment == from.segment && offsets.contains(&slot.place.offset);
        let mut slots = Vec::new();
        let mut next = copy.slots().filter(|slot| is_next(slot) && slot.len < SPAN && !slot.tag.is_mark());
        next.try_for_each(|slot| host::push(&mut slots, slot)).ok()?;
        slots.sort_unstable_by_key(|slot| slot.place);
        for slot in slots.iter().take_while(|_| !must_stop()) {
            let record = segments.record(slot).ok()?;
            bytes += record.trailer.value_len as usize;
            let entry = (bytes <= 2 * SPAN as usize).then(|| segments.unpack_record(record, slot).ok())??;
            let mut run = host::lock(&self.run);
            let ready = &mut run.as_mut().filter(|run| Arc::ptr_eq(&run.copy, &copy))?.ready;
            ready.try_reserve(1).ok()?;
            ready.insert(slot.place, entry);
        }
        Some(())
    }

    /// Frees what was read for a copy that is no longer in use.
    pub(super) fn release_stale(&self) {
        host::lock(&self.run).take_if(|run| Arc::strong_count(&run.copy) == 1);
    }
}
