//! Putting and removing one entry, in time that does not depend on the state of the store.

use super::room::{Patience, Room};
use super::tail::Tail;
use crate::disk::folder::LABELS;
use crate::disk::index::{Chain, SHARD_BYTES, Vacancy};
use crate::disk::labels::Names;
use crate::disk::state::State;
use crate::disk::{Disk, format_1};
use crate::errors::Failure;
use crate::format::record::{MAX_KEY_BYTES, MAX_VALUE_BYTES, TRAILER_BYTES, Trailer};
use crate::format::slot::{Label, Place, Slot, Tier, Usage};
use crate::format::tag::{Tag, TaggedKey};
use std::io;

/// A longer record is not written while a shard is locked.
const MAX_QUICK_BYTES: u64 = 16 << 10;

/// An entry to store.
pub(crate) struct Item<'a> {
    pub key: TaggedKey<'a>,
    pub value: &'a [u8],
    pub trailer: Trailer,
    pub driver: &'a str,
    pub app: &'a str,
    /// Whether it takes the place of a value that the key has.
    pub replaces: bool,
}

impl Item<'_> {
    pub(super) fn record_len(&self) -> u64 {
        (self.value.len() + self.key.key.len() + TRAILER_BYTES) as u64
    }

    pub(super) fn suffix(&self) -> io::Result<Vec<u8>> {
        self.trailer.suffix(self.key.tag, self.key.key, self.value.len())
    }
}

/// What the store has under an item's key.
enum Earlier {
    None,
    /// The same value, intact; or any, if the item does not replace.
    Stays,
    Value(Slot),
    Ghost(Slot),
}

impl Earlier {
    fn find(disk: &Disk, item: &Item<'_>) -> Result<Earlier, Failure> {
        for slot in disk.candidates(&*disk.index.chains.current()?, item.key.tag, true)?.into_iter().flatten() {
            let old = match disk.segments.suffix(&slot) {
                Ok(other) if other.key() != item.key.key => continue,
                // An open segment can still be read after it has been deleted.
                _ if !disk.folder.has_segment(slot.place.segment) => return Ok(Earlier::Ghost(slot)),
                old => old,
            };
            disk.segments.recheck_dictionary(&slot);
            let stays = old
                .is_ok_and(|old| !item.replaces || old.trailer.value_checksum == item.trailer.value_checksum)
                && disk.unpack(&slot).is_ok_and(|old| !item.replaces || old.value == item.value);
            return Ok(if stays { Earlier::Stays } else { Earlier::Value(slot) });
        }
        Ok(Earlier::None)
    }
}

pub(crate) enum Put {
    New,
    /// The key had another value, which this application put if it is named.
    Replaced(Option<String>),
    /// The key had been evicted, with its last use on this date.
    Returned(u32),
    /// The key has this value, or another that stays.
    Unchanged,
}

pub(super) struct Writer {
    pub room: Room,
    pub tail: Tail,
    /// With the identity of the file that they were read from.
    names: Option<(u64, Names)>,
}

impl Writer {
    pub fn new(room: Room) -> Writer {
        Writer { room, tail: Tail::default(), names: None }
    }

    pub fn put(&mut self, disk: &Disk, item: &Item<'_>, patience: Patience) -> Result<Put, Failure> {
        let (key, len) = (item.key, item.record_len());
        let is_ready = len <= MAX_QUICK_BYTES && self.tail.has_room(len);
        let mut vacancy = if item.replaces { disk.index.vacancy(key.tag, is_ready)? } else { None };
        let earlier = if vacancy.is_some() { Earlier::None } else { Earlier::find(disk, item)? };
        let (own, is_ghost) = match earlier {
            Earlier::Stays => return Ok(Put::Unchanged),
            Earlier::None => (None, false),
            Earlier::Value(slot) => (Some(slot), false),
            Earlier::Ghost(slot) => (Some(slot), true),
        };
        if key.key.len() > MAX_KEY_BYTES
            || item.value.len() > MAX_VALUE_BYTES
            || len > self.room.budget(disk)?.largest_record
        {
            return Err(Failure::TooLarge);
        }
        let (suffix, today) = (item.suffix()?, disk.folder.vfs.date());
        let usage = match own {
            // Maintenance will judge it by how soon it came back.
            Some(ghost) if is_ghost => Usage::new(ghost.usage.tick(self.room.clock), today, false),
            _ => Usage::new(self.room.tick(), today, own.is_some_and(|old| old.usage.is_protected())),
        };
        let mut slot = self.slot_for(disk, item, usage)?;
        if let Some(lost) = own.filter(|_| !item.replaces) {
            self.withdraw(disk, &lost, patience)?;
        }
        for is_last_try in [false, false, true] {
            let appended = self.tail.append(disk, &mut self.room, (&[item.value, &suffix], 1), patience)?;
            slot.place = appended.place;
            if !self.publish(disk, item, &slot, vacancy.take(), patience)? {
                return Ok(Put::Unchanged);
            }
            if self.tail.keeps(disk, appended) || is_last_try {
                break;
            }
            self.withdraw(disk, &slot, patience)?;
        }
        Ok(match own {
            None => Put::New,
            Some(ghost) if is_ghost => Put::Returned(ghost.usage.date(today)),
            Some(old) => {
                discard_if_large(disk, &old)?;
                let owner = self.names.as_ref().map(|(_, names)| names.app(old.label));
                Put::Replaced(owner.filter(|owner| old.label != slot.label && !owner.is_empty()).map(str::to_owned))
            }
        })
    }

    /// An item's slot, with no place yet. Its label's names are written down if they are new.
    pub fn slot_for(&mut self, disk: &Disk, item: &Item<'_>, usage: Usage) -> Result<Slot, Failure> {
        let (label, folder, identity) =
            (Label::of(item.driver, item.app), &disk.folder, self.room.inventory.labels_identity);
        if !self.names.as_ref().is_some_and(|(read_from, names)| *read_from == identity && names.knows(label)) {
            let mut names = Names::read(folder)?;
            if !names.knows(label) {
                names.add(item.driver, item.app);
                State::update(folder, |_| folder.append(LABELS, &names.frames(|other| other == label)))?;
            }
            self.names = Some((identity, names));
        }
        let len = item.record_len() as u32;
        Ok(Slot { tag: item.key.tag, place: Place::default(), len, label, dictionary: 0, usage })
    }

    /// Returns false if the key has got a value that is to stay.
    pub fn publish(
        &mut self,
        disk: &Disk,
        item: &Item<'_>,
        slot: &Slot,
        vacancy: Option<Vacancy>,
        patience: Patience,
    ) -> Result<bool, Failure> {
        if vacancy.map_or(Ok(false), |vacancy| disk.index.fill(vacancy, slot))? {
            return Ok(true);
        }
        let is_own = &|other: &Slot| disk.is_slot_of(item.key.key, other);
        if item.replaces {
            remove_from_format_1(disk, slot.tag, patience, is_own)?;
        }
        for _ in 0..16 {
            let chain = disk.index.chains.current()?;
            let published = match item.replaces {
                true => disk.index.put(slot, patience.for_lock(), is_own).map(|()| true),
                false => disk.index.add(slot, is_own, &|| true),
            };
            if !matches!(published, Err(Failure::ShardFull)) {
                return published;
            }
            self.make_room_in_index(disk, &chain, slot.tag, patience)?;
        }
        Err(Failure::Busy)
    }

    /// Takes back a slot whose record has turned out to be lost.
    pub fn withdraw(&self, disk: &Disk, slot: &Slot, patience: Patience) -> Result<(), Failure> {
        self.remove_where(disk, slot.tag, patience, &|other| other.place == slot.place)
    }

    /// Clears ghosts from `tag`'s shard, or starts a larger table, or as a last resort forgets some entries.
    #[cold]
    fn make_room_in_index(&mut self, disk: &Disk, chain: &Chain, tag: Tag, patience: Patience) -> Result<(), Failure> {
        let (budget, bytes) = (self.room.budget(disk)?, |shards: u32| u64::from(shards) * SHARD_BYTES as u64);
        let shards = chain.next_shards().max(budget.shards_for(0));
        // A bulk load goes on to drain the older table, which makes most of the room.
        let is_host = patience == Patience::Host;
        let may_grow = chain.may_grow() && !(is_host && bytes(chain.total_shards() + shards) > budget.most_index);
        let mut presence = self.room.inventory.presence(&disk.folder);
        // The slots of a store that is being migrated point to segments that have yet to arrive.
        let mut is_ghost = |slot: &Slot| {
            !(chain.has_format_1 && slot.place.segment.is_from_format_1() || presence.has(slot.place.segment))
        };
        let clear = |is_unwanted: &mut dyn FnMut(&Slot) -> bool| {
            let (evictions, any) =
                disk.index.sweep(Some(tag), patience.for_lock(), &mut |slot| Ok(is_unwanted(slot)))?;
            State::add_evictions(&disk.folder, evictions);
            Ok::<_, Failure>(any)
        };
        let mut is_of_same_eighth = |slot: &Slot| slot.tag.sixteenth() / 2 == tag.sixteenth() / 2;
        if (bytes(chain.shards()) >= budget.roomy_index || !may_grow) && clear(&mut is_ghost)?
            || !may_grow && clear(&mut is_of_same_eighth)?
        {
            return Ok(());
        }
        if is_host {
            self.room.reserve(disk, bytes(shards), patience)?;
        }
        self.room.wants_maintenance |= chain.table_count() > 0;
        disk.index.grow(chain, shards)
    }

    /// Returns whether the key was there.
    pub fn remove(&mut self, disk: &Disk, key: TaggedKey<'_>, patience: Patience) -> Result<bool, Failure> {
        let found = disk.candidates(&*disk.index.chains.current()?, key.tag, true).unwrap_or_default();
        let is_own = &|slot: &Slot| disk.is_slot_of(key.key, slot);
        let live: Vec<_> =
            found.iter().flatten().filter(|slot| is_own(slot) && disk.folder.has_segment(slot.place.segment)).collect();
        self.remove_where(disk, key.tag, patience, is_own)?;
        live.iter().try_for_each(|slot| discard_if_large(disk, slot))?;
        Ok(!live.is_empty())
    }

    pub fn remove_where(
        &self,
        disk: &Disk,
        tag: Tag,
        patience: Patience,
        is_own: &dyn Fn(&Slot) -> bool,
    ) -> Result<(), Failure> {
        remove_from_format_1(disk, tag, patience, is_own)?;
        disk.index.remove(tag, patience.for_lock(), is_own).map(drop)
    }
}

fn remove_from_format_1(
    disk: &Disk,
    tag: Tag,
    patience: Patience,
    is_own: &dyn Fn(&Slot) -> bool,
) -> Result<(), Failure> {
    if disk.index.chains.current()?.has_format_1 && !format_1::find(&disk.folder, tag)?.is_empty() {
        // What format 1's slot hides is older still.
        disk.index.remove(tag, patience.for_lock(), is_own)?;
        format_1::remove(&disk.folder, tag, patience.for_lock(), is_own)?;
    }
    Ok(())
}

/// Nothing else would soon free the space of a pipeline cache that is saved again and again.
fn discard_if_large(disk: &Disk, replaced: &Slot) -> Result<(), Failure> {
    if replaced.place.segment.tier() == Tier::Large {
        // If another program holds it, maintenance will find it empty.
        let removed = disk.folder.remove(&disk.folder.segment_path(replaced.place.segment));
        removed.or_else(|error| if error.kind() == io::ErrorKind::ResourceBusy { Ok(()) } else { Err(error) })?;
        disk.segments.release_deleted();
    }
    Ok(())
}
