//! Changes that this handle has accepted and the files do not show yet.

use super::batch::{Batch, MAX_BATCH};
use super::pace::Pace;
use super::writer::Item;
use crate::disk::Found;
use crate::format::record::Trailer;
use crate::format::tag::{Tag, TaggedKey};
use crate::{Dropped, Hit, Miss, host};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

const MAX_BYTES: usize = 8 << 20;
/// Charged for each entry, which also bounds the list that lookups search.
const MIN_ENTRY_BYTES: usize = 2 << 10;
/// Any other put of this handle waits for a batch.
const BATCH_BYTES: usize = 128 << 10;

/// A put that waits for the thread.
pub(super) struct Deferred {
    tag: Tag,
    key_len: usize,
    key_and_value: Vec<u8>,
    compile_micros: u32,
    driver: Arc<str>,
}

impl Deferred {
    fn key(&self) -> &[u8] {
        &self.key_and_value[..self.key_len]
    }

    fn value(&self) -> &[u8] {
        &self.key_and_value[self.key_len..]
    }

    fn cost(&self) -> usize {
        cost(self.key(), self.value())
    }

    pub fn item<'a>(&'a self, app: &'a str) -> Item<'a> {
        let (key, value) = (TaggedKey { tag: self.tag, key: self.key() }, self.value());
        Item {
            key,
            value,
            trailer: Trailer::plain(value, self.compile_micros),
            driver: &self.driver,
            app,
            replaces: true,
        }
    }
}

fn cost(key: &[u8], value: &[u8]) -> usize {
    (key.len() + value.len()).max(MIN_ENTRY_BYTES)
}

#[derive(Default)]
struct Waiting {
    /// Oldest first, each with its number. A key has one at most.
    puts: VecDeque<(Tag, u64, Arc<Deferred>)>,
    /// How many of them have each tag, which spares most searches.
    tags: FxHashMap<Tag, u32>,
    bytes: usize,
    next_number: u64,
    pace: Pace,
    /// Keys whose stored value is out of date, and has not been removed yet or cannot be.
    hidden: FxHashSet<Tag>,
    /// Those of them whose removal has yet to be tried.
    to_remove: Vec<Tag>,
    /// There was no memory to note such a key, so no stored value can be trusted.
    hides_all: bool,
}

impl Waiting {
    fn hide(&mut self, tag: Tag, is_to_be_removed: bool) {
        if self.hidden.try_reserve(1).and(self.to_remove.try_reserve(1)).is_ok() {
            self.hidden.insert(tag);
            self.to_remove.extend(is_to_be_removed.then_some(tag));
        } else {
            self.hides_all = true;
        }
    }

    fn position(&self, key: TaggedKey<'_>) -> Option<usize> {
        self.tags.get(&key.tag)?;
        self.puts.iter().position(|(tag, _, put)| *tag == key.tag && put.key() == key.key)
    }

    fn add(&mut self, put: Arc<Deferred>) -> Result<(), Dropped> {
        if self.bytes + put.cost() > MAX_BYTES || self.puts.try_reserve(1).and(self.tags.try_reserve(1)).is_err() {
            return Err(Dropped::Busy);
        }
        (self.bytes, self.next_number) = (self.bytes + put.cost(), self.next_number + 1);
        *self.tags.entry(put.tag).or_default() += 1;
        self.puts.push_back((put.tag, self.next_number, put));
        Ok(())
    }

    fn remove(&mut self, index: Option<usize>) -> bool {
        let Some((tag, _, put)) = index.and_then(|index| self.puts.remove(index)) else { return false };
        self.bytes -= put.cost();
        if let Some(count @ 2..) = self.tags.remove(&tag) {
            self.tags.insert(tag, count - 1);
        }
        true
    }
}

#[derive(Default)]
pub(super) struct Queue {
    waiting: Mutex<Waiting>,
    /// Spares a lookup the lock.
    is_in_use: AtomicBool,
}

/// What to write next. Only the holder of the handle's writer takes one.
#[derive(Default)]
pub(super) struct Changes {
    pub removal: Option<Tag>,
    /// None while a removal is waiting, since that may be older.
    pub puts: Batch<Arc<Deferred>>,
    pub moment: u64,
}

impl Queue {
    fn change<T>(&self, change: impl FnOnce(&mut Waiting) -> T) -> T {
        let mut waiting = host::lock(&self.waiting);
        let result = change(&mut waiting);
        self.is_in_use.store(!waiting.puts.is_empty() || !waiting.hidden.is_empty() || waiting.hides_all, SeqCst);
        result
    }

    fn change_if_in_use<T: Default>(&self, change: impl FnOnce(&mut Waiting) -> T) -> T {
        if self.is_in_use.load(SeqCst) { self.change(change) } else { T::default() }
    }

    /// `None` if the files have the last word.
    #[inline]
    pub fn get(&self, key: TaggedKey<'_>) -> Option<Result<Found, Miss>> {
        let queued = self.change_if_in_use(|waiting| match waiting.position(key) {
            Some(index) => Some(Ok(waiting.puts[index].2.clone())),
            None => (waiting.hides_all || waiting.hidden.contains(&key.tag)).then_some(Err(Miss::Absent)),
        })?;
        let value = queued.and_then(|put| host::concat(&[put.value()]).map_err(|_| Miss::Off));
        Some(value.map(|value| Found { value: Hit::owned(value), compile_micros: 0, was_compressed: false }))
    }

    /// Returns whether so much is now waiting that it would hold up a close. A put that does not fit still ends
    /// the key's earlier value.
    pub fn push(
        &self,
        key: TaggedKey<'_>,
        value: &[u8],
        compile_micros: u32,
        driver: &Arc<str>,
    ) -> Result<bool, Dropped> {
        let copy = || {
            let (tag, key_len, key_and_value) = (key.tag, key.key.len(), host::concat(&[key.key, value])?);
            if !self.is_in_use.load(SeqCst) {
                // A thread may have to be started.
                host::check_memory()?;
            }
            host::shared(Deferred { tag, key_len, key_and_value, compile_micros, driver: driver.clone() })
        };
        let bytes = cost(key.key, value);
        let put =
            if bytes > MAX_BYTES { Err(Dropped::TooLarge) } else { copy().map_err(|error| Dropped::Io(error.kind())) };
        self.change(|waiting| {
            waiting.remove(waiting.position(key));
            put.and_then(|put| waiting.add(put)).inspect_err(|_| waiting.hide(key.tag, true))?;
            Ok(waiting.pace.is_behind(waiting.puts.len(), waiting.bytes))
        })
    }

    /// Takes all that is queued, with any removal that was under way. This queue then hides every key.
    pub fn take(&self) -> Queue {
        let mut waiting =
            self.change(|waiting| std::mem::replace(waiting, Waiting { hides_all: true, ..Waiting::default() }));
        waiting.to_remove = waiting.hidden.iter().copied().collect();
        Queue { waiting: Mutex::new(waiting), is_in_use: AtomicBool::new(true) }
    }

    pub fn has_changes(&self) -> bool {
        self.change_if_in_use(|waiting| !waiting.puts.is_empty() || !waiting.to_remove.is_empty())
    }

    /// A put stays in the queue until it is [settled](Queue::settle).
    pub fn next(&self) -> Changes {
        self.change_if_in_use(|waiting| {
            let (removal, mut bytes) = (waiting.to_remove.pop(), 0);
            let puts = waiting.puts.iter().map(|(.., put)| put).take_while(|put| {
                bytes += put.cost();
                removal.is_none() && (bytes == put.cost() || bytes <= BATCH_BYTES)
            });
            Changes { removal, puts: puts.take(MAX_BATCH).cloned().collect(), moment: waiting.next_number }
        })
    }

    pub fn note_written(&self, puts: &[Arc<Deferred>], nanos: u64) {
        let bytes = puts.iter().map(|put| put.cost()).sum();
        self.change(|waiting| waiting.pace.note_batch(puts.len(), bytes, nanos));
    }

    /// Marks the moment before a write: what is deferred after it is not undone by that write.
    pub fn moment(&self) -> u64 {
        self.change_if_in_use(|waiting| waiting.next_number)
    }

    /// Forgets what was deferred for a key before `moment`, now that the key has been written, and tells
    /// whether there was any. If the files could not be brought up to date, the key is hidden.
    pub fn settle(&self, tag: Tag, key: Option<&[u8]>, moment: u64, is_stale: bool) -> bool {
        let settle = |waiting: &mut Waiting| {
            if is_stale {
                waiting.hide(tag, false);
            } else if waiting.hidden.contains(&tag) && !waiting.to_remove.contains(&tag) {
                waiting.hidden.remove(&tag);
            }
            let queued = key.and_then(|key| waiting.position(TaggedKey { tag, key }));
            waiting.remove(queued.filter(|index| waiting.puts[*index].1 <= moment))
        };
        if is_stale { self.change(settle) } else { self.change_if_in_use(settle) }
    }

    /// A removal that is still to come must not take what is written from now on.
    pub fn cancel_removal(&self, tag: Tag) {
        self.change_if_in_use(|waiting| {
            if waiting.hidden.contains(&tag) {
                waiting.to_remove.retain(|other| *other != tag);
            }
        });
    }
}
