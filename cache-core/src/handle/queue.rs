//! Changes that this handle has accepted and the files do not show yet.

use crate::disk::Found;
use crate::format::record::Trailer;
use crate::format::tag::{Tag, TaggedKey};
use crate::{Dropped, Hit, Miss, host};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

const MAX_BYTES: usize = 8 << 20;
/// Charged for each entry, which also bounds the list that lookups search.
const MIN_ENTRY_BYTES: usize = 2 << 10;

/// A put that waits for the thread.
pub(super) struct Deferred {
    pub tag: Tag,
    pub key: Vec<u8>,
    pub value: Vec<u8>,
    compile_micros: u32,
    pub driver: Arc<str>,
}

impl Deferred {
    pub fn trailer(&self) -> Trailer {
        Trailer::plain(&self.value, self.compile_micros)
    }
}

fn cost(key: &[u8], value: &[u8]) -> usize {
    (key.len() + value.len()).max(MIN_ENTRY_BYTES)
}

#[derive(Default)]
struct Waiting {
    /// Oldest first, each with its number. A key has one at most.
    puts: VecDeque<(Tag, u64, Arc<Deferred>)>,
    bytes: usize,
    next_number: u64,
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
        self.puts.iter().position(|(tag, _, put)| *tag == key.tag && put.key == key.key)
    }

    fn remove(&mut self, index: Option<usize>) -> bool {
        let removed = index.and_then(|index| self.puts.remove(index));
        removed.inspect(|(.., put)| self.bytes -= cost(&put.key, &put.value)).is_some()
    }
}

#[derive(Default)]
pub(super) struct Queue {
    waiting: Mutex<Waiting>,
    /// Spares a lookup the lock.
    is_in_use: AtomicBool,
}

/// What to write next. Only the holder of the handle's writer takes one.
pub(super) enum Change {
    Put(Arc<Deferred>),
    Remove(Tag),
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
        let value = queued.and_then(|put| host::concat(&[&put.value]).map_err(|_| Miss::Off));
        Some(value.map(|value| Found { value: Hit::owned(value), compile_micros: 0, was_compressed: false }))
    }

    /// A put that does not fit still ends the key's earlier value.
    pub fn push(
        &self,
        key: TaggedKey<'_>,
        value: &[u8],
        compile_micros: u32,
        driver: &Arc<str>,
    ) -> Result<(), Dropped> {
        let copy = || {
            let (tag, key, value) = (key.tag, host::concat(&[key.key])?, host::concat(&[value])?);
            host::check_memory()
                .map(|()| Arc::new(Deferred { tag, key, value, compile_micros, driver: driver.clone() }))
        };
        let bytes = cost(key.key, value);
        let put =
            if bytes > MAX_BYTES { Err(Dropped::TooLarge) } else { copy().map_err(|error| Dropped::Io(error.kind())) };
        self.change(|waiting| {
            waiting.remove(waiting.position(key));
            let has_room = waiting.bytes + bytes <= MAX_BYTES && waiting.puts.try_reserve(1).is_ok();
            match put.and_then(|put| if has_room { Ok(put) } else { Err(Dropped::Busy) }) {
                Ok(put) => {
                    (waiting.bytes, waiting.next_number) = (waiting.bytes + bytes, waiting.next_number + 1);
                    waiting.puts.push_back((key.tag, waiting.next_number, put));
                    Ok(())
                }
                Err(why) => {
                    waiting.hide(key.tag, true);
                    Err(why)
                }
            }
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
    pub fn next(&self) -> Option<Change> {
        self.change_if_in_use(|waiting| {
            let put = || waiting.puts.front().map(|(.., put)| Change::Put(put.clone()));
            let removal = waiting.to_remove.last().map(|tag| Change::Remove(*tag));
            let next = removal.or_else(put);
            waiting.to_remove.pop();
            next
        })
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
