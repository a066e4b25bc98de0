//! A store of format 1 in the same folder: one that waits to be migrated, or that an old release uses.
//!
//! A put or a removal clears its key there. So whatever it still has is the latest, and is looked at
//! first; and an old release never gets a value that this one has replaced.

use super::folder::{Folder, dictionary_of};
use super::index::{IsOwn, Matches};
use super::labels::Names;
use super::uses::Batch;
use crate::format::slot::{Label, Place, SegmentId, Slot, Usage};
use crate::format::tag::Tag;
use crate::format::v1::table::{BUCKET_BYTES, Table};
use crate::format::v1::{self, SHARDS, shard_of};
use crate::format::{frame, split_words, words};
use crate::vfs::{File, Lock, Open, if_found};
use crate::{Counters, host};
use rustc_hash::FxHashMap;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

/// Its lock is the one that format 1's writers take.
pub(crate) const LEDGER: &str = "ledger";
pub(super) const LIMIT: &str = "limit";

fn shard_path(folder: &Folder, shard: usize) -> PathBuf {
    folder.format_1.join(format!("index-{shard}"))
}

/// A shard is opened for each use, since an old release replaces it as it grows.
fn with_shard<T: Default>(
    folder: &Folder,
    shard: usize,
    how: Open,
    read: impl FnOnce(Table<'_>) -> io::Result<T>,
) -> io::Result<T> {
    let Some(file) = if_found(folder.vfs.open(&shard_path(folder, shard), how))? else { return Ok(T::default()) };
    let buckets = (file.status()?.len / BUCKET_BYTES as u64).try_into().unwrap_or(0);
    read(Table { file: &*file, start: 0, buckets, shard })
}

fn seconds(millis: u64) -> u32 {
    (millis / 1000).min(Usage::FIRST_TICK - 1) as u32
}

fn convert(slot: &v1::Slot, label: Label) -> Slot {
    let place = Place { segment: SegmentId::of_format_1((slot.place >> 32) as u32), offset: slot.place as u32 };
    let date = seconds(slot.last_use);
    let usage = Usage::new(u64::from(date).max(Usage::FIRST_TICK / 4 * 3), date, slot.is_protected);
    Slot { tag: slot.tag, place, len: slot.len, label, dictionary: slot.driver.0, usage }
}

/// The slots that carry `tag`, without their labels.
pub(crate) fn find(folder: &Folder, tag: Tag) -> io::Result<Matches> {
    let found = with_shard(folder, shard_of(tag), Open::Read, |table| table.matches(tag))?;
    Ok(found.iter().map(|(_, slot)| slot.as_ref().map(|slot| convert(slot, Label::default()))).collect())
}

/// Takes one of format 1's locks, which lasts until the file is dropped. `None` if it stays taken.
pub(crate) fn lock(folder: &Folder, name: &str, patience: Duration) -> io::Result<Option<Box<dyn File>>> {
    let file = folder.vfs.open(&folder.format_1.join(name), Open::Create)?;
    Ok(host::poll(patience, || file.try_lock(Lock::Format1))?.then_some(file))
}

/// Clears a key's slots: under the lock if that can be had, and else without.
pub(crate) fn remove(folder: &Folder, tag: Tag, patience: Duration, is_own: IsOwn<'_>) -> io::Result<()> {
    let _lock = if_found(lock(folder, LEDGER, patience))?;
    with_shard(folder, shard_of(tag), Open::Write, |table| {
        let found = table.matches(tag)?.into_iter();
        let mut own = found.filter(|(_, slot)| slot.is_none_or(|slot| is_own(&convert(&slot, Label::default()))));
        own.try_for_each(|(offset, _)| table.file.write(offset, &[&[0; v1::Slot::BYTES]]))
    })
}

/// Deletes what is left of the store, in such a way that an old release which has it open notices at once.
pub(crate) fn delete(folder: &Folder) -> io::Result<()> {
    const OTHERS: [&str; 9] =
        ["labels", "uses", "ghosts", "ghosts-old", "incoming", "CACHEDIR.TAG", LIMIT, LEDGER, "upkeep"];
    for shard in 0..SHARDS {
        with_shard(folder, shard, Open::Write, |table| {
            folder.remove(&shard_path(folder, shard))?;
            // It checks a shard's length before each use.
            table.file.write(table.file.status()?.len, &[&[0]])
        })?;
    }
    for (name, _) in folder.list(&folder.format_1)? {
        if OTHERS.contains(&&*name) || dictionary_of(&name).is_some() || SegmentId::from_name(&name, true).is_some() {
            folder.remove(&folder.format_1.join(name))?;
        }
    }
    // It stays if a user keeps something there, or an old release has begun again.
    let _ = folder.remove(&folder.format_1);
    Ok(())
}

/// All that the store knows of its entries, in this format's terms.
#[derive(Default)]
pub(crate) struct Contents {
    pub slots: Vec<Slot>,
    pub damaged_slots: u64,
    pub shares: Vec<Batch>,
    /// Uses that had not reached the index.
    pub log: Vec<Batch>,
    pub counters: Counters,
}

impl Contents {
    /// Adds the labels to `names`.
    pub fn read(folder: &Folder, names: &mut Names) -> io::Result<Contents> {
        const WORDS_BEFORE_COUNTERS: usize = 13;
        let read = |name| folder.read(&folder.format_1.join(name));
        let (labels, mut contents) = (v1::Labels::parse(&read("labels")?), Contents::default());
        let (mut known, mut shares) = (FxHashMap::default(), FxHashMap::<&str, Vec<Tag>>::default());
        for shard in 0..SHARDS {
            let (slots, damaged) = with_shard(folder, shard, Open::Read, |table| table.slots())?;
            contents.damaged_slots += damaged;
            for slot in slots {
                let (label, apps) = &*known.entry((slot.driver, slot.apps)).or_insert_with(|| {
                    let apps = labels.apps(slot.apps);
                    (names.add(labels.driver(slot.driver), apps.first().unwrap_or(&"")), apps)
                });
                host::push(&mut contents.slots, convert(&slot, *label))?;
                apps.iter().skip(1).try_for_each(|app| host::push(shares.entry(app).or_default(), slot.tag))?;
            }
        }
        contents.shares.extend(shares.into_iter().map(|(app, tags)| Batch {
            app: app.into(),
            tags,
            ..Batch::default()
        }));

        let parse = |body| {
            let ([stamp, run_start, hits, arrivals], rest) = split_words(body)?;
            let (date, run_start) = (seconds(stamp), seconds(run_start).into());
            Some(Batch { tick: date.into(), run_start, date, ..Batch::of_tags(rest, hits, arrivals)? })
        };
        contents.log.extend(frame::intact(&read("uses")?).filter_map(parse));
        let ledger = read(LEDGER)?;
        let counters = words(frame::intact(&ledger).next().unwrap_or_default()).skip(WORDS_BEFORE_COUNTERS);
        Ok(Contents { counters: Counters::from_words(counters), ..contents })
    }
}
