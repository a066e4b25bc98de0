//! A handle's calls. They run on the caller's thread, whichever that is.

use super::batch::{Batch, MAX_BATCH};
use super::queue::{Changes, Deferred, Queue};
use super::room::{Patience, Room};
use super::unreported::Unreported;
use super::writer::{Item, Put, Writer};
use crate::counters::{SharedCounters, add, take_back};
use crate::disk::folder::Folder;
use crate::disk::{Access, Disk, Found};
use crate::errors::Failure;
use crate::format::hex;
use crate::format::slot::Slot;
use crate::format::tag::{Tag, TaggedKey};
use crate::maintenance::{self, Maintenance, Urgency};
use crate::pack::PackSet;
use crate::vfs::Vfs;
use crate::{Counters, Dropped, Hit, Miss, Off, Settings, host};
use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

const MAX_OPEN_SEGMENTS: usize = 12;

/// Its locks are taken in the order of its fields.
pub(crate) struct Session {
    pub settings: Arc<Settings>,
    /// Why nothing is cached, if that was clear on opening.
    pub off: Option<Off>,
    pub disk: Disk,
    /// Two threads that took turns at the queue would spend more time waking each other than writing.
    flushing: Mutex<()>,
    writer: Mutex<Writer>,
    /// The counts that the store already has.
    reported: Mutex<Counters>,
    pub(super) queue: Queue,
    unreported: Mutex<Unreported>,
    /// What earlier steps of maintenance have planned. A step takes it, and puts back the rest.
    promotions: Mutex<Vec<Slot>>,
    packs: OnceLock<PackSet>,
    pub counters: SharedCounters,
    pub(super) wants_maintenance: AtomicBool,
}

impl Session {
    #[inline(always)]
    pub fn open(settings: &Arc<Settings>, vfs: Arc<dyn Vfs>) -> Session {
        let disk = Disk::new(&Arc::new(Folder::new(vfs, &settings.dir.value, !settings.no_thread)), MAX_OPEN_SEGMENTS);
        let off = settings.off.clone().or_else(|| match disk.index.chains.list() {
            Err(Failure::Off(off)) => Some(off),
            _ => None,
        });
        let session = Session {
            settings: settings.clone(),
            off,
            disk,
            promotions: Mutex::default(),
            flushing: Mutex::default(),
            writer: Mutex::new(Writer::new(Room::new(settings))),
            reported: Mutex::default(),
            queue: Queue::default(),
            unreported: Mutex::default(),
            packs: OnceLock::new(),
            counters: SharedCounters::default(),
            wants_maintenance: AtomicBool::new(false),
        };
        session.off.iter().for_each(|off| session.log(format_args!("the cache is off: {off}")));
        session
    }

    fn check_on(&self) -> Result<(), Failure> {
        self.off.clone().map_or(Ok(()), |off| Err(Failure::Off(off)))
    }

    /// Whether anything has been stored in the folder.
    pub fn has_store(&self) -> Result<bool, Failure> {
        self.check_on().and_then(|()| self.disk.exists())
    }

    #[inline]
    pub fn get(&self, key: TaggedKey<'_>, access: Access) -> Result<Hit, Miss> {
        let found = self.find(key, access);
        match &found {
            _ if !key.tag.is_counted() => {}
            Ok(found) => {
                add(&self.counters.hits, 1);
                if found.compile_micros > 0 {
                    add(&self.counters.saved_micros, found.compile_micros.into());
                }
                self.log_key(key, "hit");
            }
            Err(miss) => self.count_miss(key, *miss),
        }
        found.map(|found| found.value)
    }

    /// Deferred puts first, then the store, then the packs.
    #[inline]
    fn find(&self, key: TaggedKey<'_>, access: Access) -> Result<Found, Miss> {
        if let Some(queued) = self.queue.get(key) {
            return queued;
        }
        let miss = match &self.off {
            None => match self.disk.get(key, access) {
                Ok(found) => {
                    host::lock(&self.unreported).note_hit(key.tag, found.was_compressed);
                    return Ok(found);
                }
                // A pack's value may be older than the one that cannot be read.
                Err(Miss::Damaged) => return Err(Miss::Damaged),
                Err(miss) => miss,
            },
            Some(Off::Disabled(_) | Off::SetId) => return Err(Miss::Off),
            Some(_) => Miss::Off,
        };
        let open = || PackSet::open(&self.disk.folder.vfs, &self.settings.packs.value, |message| self.log(message));
        self.packs.get_or_init(open).get(key).map_err(|in_packs| if miss == Miss::Absent { in_packs } else { miss })
    }

    fn count_miss(&self, key: TaggedKey<'_>, miss: Miss) {
        match miss {
            Miss::Absent => add(&self.counters.absent, 1),
            Miss::Damaged => add(&self.counters.damaged, 1),
            Miss::Rejected => add(&self.counters.rejected, 1),
            Miss::Off => {}
        }
        self.log_key(key, format_args!("miss ({miss})"));
    }

    /// Counts the last hit on `key` as a miss after all.
    pub fn retract_hit(&self, key: TaggedKey<'_>, why: Miss) {
        if key.tag.is_counted() {
            let saved = self.find(key, Access::Copy).map_or(0, |found| found.compile_micros);
            take_back(&self.counters.hits, 1);
            take_back(&self.counters.saved_micros, saved.into());
            self.count_miss(key, why);
        }
    }

    /// A bulk load does the maintenance that it causes. Anybody else leaves that to the thread.
    pub fn put(&self, item: &Item<'_>, mut patience: Patience) -> Result<Put, Failure> {
        self.check_on()?;
        let is_bulk = patience == Patience::Bulk;
        loop {
            let (mut writer, moment) = (host::lock(&self.writer), self.queue.moment());
            if item.replaces {
                self.queue.cancel_removal(item.key.tag);
            }
            let put = writer.put(&self.disk, item, patience);
            match self.conclude(&mut writer, item, put, moment) {
                Err(Failure::NeedsRoom(bytes)) => {
                    writer.tail.release();
                    drop(writer);
                    self.catch_up(bytes, Urgency::Awaited);
                    patience = Patience::Host;
                }
                put => {
                    drop(writer);
                    if is_bulk && self.wants_maintenance.swap(false, Relaxed) {
                        self.catch_up(0, Urgency::IF_FREE);
                    }
                    return put;
                }
            }
        }
    }

    /// Counts a put, and brings the queue up to date with it.
    fn conclude(
        &self,
        writer: &mut Writer,
        item: &Item<'_>,
        put: Result<Put, Failure>,
        moment: u64,
    ) -> Result<Put, Failure> {
        let key = item.key;
        self.collect_wishes(writer);
        match &put {
            Err(Failure::NeedsRoom(_)) => return put,
            Err(failure) => self.count_dropped(key, failure.dropped()),
            Ok(Put::Unchanged) if !item.replaces => {}
            Ok(put) => self.count_put(key.tag, put),
        }
        if item.replaces {
            // The key's earlier value is out of date, whether or not the new one could be stored.
            let is_stale =
                put.is_err() && writer.remove(&self.disk, key, Patience::Host).is_err() && self.is_stored(key.tag);
            self.queue.settle(key.tag, Some(key.key), moment, is_stale);
        }
        put
    }

    fn is_stored(&self, tag: Tag) -> bool {
        let found = self.disk.index.chains.current().map(|chain| self.disk.candidates(&chain, tag, true));
        !matches!(found, Ok(Ok(found)) if found.is_empty())
    }

    fn collect_wishes(&self, writer: &mut Writer) {
        if std::mem::take(&mut writer.room.wants_maintenance) {
            self.wants_maintenance.store(true, Relaxed);
        }
    }

    fn count_put(&self, tag: Tag, put: &Put) {
        add(&self.counters.puts, u64::from(tag.is_counted() && !matches!(put, Put::Unchanged)));
        if !matches!(put, Put::New) {
            add(&self.counters.evicted_misses, u64::from(tag.is_counted() && matches!(put, Put::Returned(_))));
            host::lock(&self.unreported).note_put(tag, put, self.disk.folder.vfs.date());
        }
    }

    pub fn count_dropped(&self, key: TaggedKey<'_>, why: Dropped) {
        add(&self.counters.dropped, key.tag.is_counted().into());
        self.log_key(key, format_args!("not stored ({why})"));
    }

    pub fn note_use_by(&self, app: &str, tag: Tag) {
        host::lock(&self.unreported).note_use_by(app, tag);
    }

    /// Returns whether the queue has fallen behind.
    pub fn defer_put(
        &self,
        key: TaggedKey<'_>,
        value: &[u8],
        compile_micros: u32,
        driver: &Arc<str>,
    ) -> Result<bool, Dropped> {
        self.check_on().map_err(|_| Dropped::Off)?;
        self.queue.push(key, value, compile_micros, driver)
    }

    pub fn remove(&self, key: TaggedKey<'_>) -> Result<bool, Failure> {
        self.check_on()?;
        let (mut writer, moment) = (host::lock(&self.writer), self.queue.moment());
        let removed = writer.remove(&self.disk, key, Patience::Host);
        let was_queued = self.queue.settle(key.tag, Some(key.key), moment, removed.is_err() && self.is_stored(key.tag));
        Ok(removed? || was_queued)
    }

    /// Writes what is queued.
    pub fn flush(&self) {
        let _alone = self.queue.has_changes().then(|| host::lock(&self.flushing));
        while self.queue.has_changes() {
            let mut writer = host::lock(&self.writer);
            let Changes { removal, puts, moment } = self.queue.next();
            if let Some(tag) = removal {
                let removed = writer.remove_where(&self.disk, tag, Patience::Host, &|_| true);
                self.queue.settle(tag, None, moment, removed.is_err() && self.is_stored(tag));
            } else {
                self.write_batch(&mut writer, &puts, moment);
            }
        }
    }

    /// Its stack frame is large, and most closes have nothing to write.
    #[inline(never)]
    fn write_batch(&self, writer: &mut Writer, puts: &[Arc<Deferred>], moment: u64) {
        let (start, mut are_added) = (host::nanos(), [false; MAX_BATCH]);
        let items: Batch<_> = puts.iter().map(|put| put.item(&self.settings.app.value)).collect();
        if items.len() > 1 {
            let _ = writer.add_together(&self.disk, &items, |index| are_added[index] = true);
        }
        for (item, is_added) in items.iter().zip(are_added) {
            let put = if is_added { Ok(Put::New) } else { writer.put(&self.disk, item, Patience::Host) };
            let _ = self.conclude(writer, item, put, moment);
        }
        self.queue.note_written(puts, host::nanos() - start);
    }

    /// Has a new session write what is queued, since a thread that exiting has killed may hold this one's writer.
    pub(super) fn hand_over_queue(&self) {
        Session { queue: self.queue.take(), ..Session::open(&self.settings, self.disk.folder.vfs.clone()) }.settle();
    }

    /// An eviction is counted for the store when its ghost goes, as it does when the key returns.
    fn counts_for_store(&self) -> Counters {
        let counts = self.counters.snapshot();
        Counters { evictions: counts.evicted_misses, ..counts }
    }

    pub(super) fn has_unreported(&self) -> bool {
        let has_counts = *host::lock(&self.reported) != self.counts_for_store();
        has_counts || !host::lock(&self.unreported).is_empty()
    }

    /// Tells the store what has been used and counted. It never makes a store, and one that cannot be
    /// written is not told later.
    pub fn report(&self) {
        if self.has_unreported() {
            let (mut writer, mut reported) = (host::lock(&self.writer), host::lock(&self.reported));
            let (uses, counts) = (std::mem::take(&mut *host::lock(&self.unreported)), self.counts_for_store());
            if self.has_store().unwrap_or(false) {
                let _ = uses.report(&self.disk, &mut writer.room, &self.settings.app.value, [&reported, &counts]);
                self.collect_wishes(&mut writer);
            }
            *reported = counts;
        }
    }

    /// Writes all that the handle has accepted, and lets go of its segments.
    pub fn settle(&self) {
        self.flush();
        self.report();
        host::lock(&self.writer).tail.release();
        self.disk.segments.release_all();
        self.rest(false);
    }

    /// Lets go of what others would wait for, or could not free.
    pub(super) fn rest(&self, keeps_used_copy: bool) {
        self.disk.segments.release_deleted();
        let _no_put = host::lock(&self.writer);
        self.disk.rest(keeps_used_copy);
    }

    /// Takes a turn at maintenance, for a call that changes the store. `None` if there is no store.
    pub fn begin_maintenance(&self) -> Result<Option<Maintenance<'static>>, Failure> {
        self.settle();
        if !self.has_store()? {
            return Ok(None);
        }
        self.prepare_folder()?;
        self.maintenance(Urgency::Awaited).map(Some)
    }

    /// Makes the folder, and gives it the cap that this handle imposes.
    pub fn prepare_folder(&self) -> Result<(), Failure> {
        self.check_on()?;
        let mut writer = host::lock(&self.writer);
        writer.room.forget();
        writer.room.budget(&self.disk).map(|_| self.collect_wishes(&mut writer))
    }

    fn maintenance<'a>(&self, urgency: Urgency<'a>) -> Result<Maintenance<'a>, Failure> {
        Maintenance::begin(&self.disk.folder, self.settings.initial_cap.value, urgency)
    }

    /// One step of maintenance. Returns whether it found work.
    pub(super) fn step(&self, needed: u64, urgency: Urgency<'_>) -> bool {
        let stepped = self.maintenance(urgency).and_then(|work| {
            let mut promotions = std::mem::take(&mut *host::lock(&self.promotions));
            let has_worked = maintenance::step(&work, needed, &mut promotions)?;
            add(&self.counters.evictions, work.evicted.get());
            host::lock(&self.promotions).append(&mut promotions);
            Ok(has_worked)
        });
        stepped.unwrap_or_else(|failure| {
            if !matches!(failure, Failure::Busy) {
                self.log(format_args!("upkeep stopped: {}", crate::Error::from(failure)));
            }
            false
        })
    }

    /// Steps on the caller's thread until nothing is left, and there is room for `needed` bytes.
    fn catch_up(&self, needed: u64, urgency: Urgency<'_>) {
        self.report();
        while self.step(needed, urgency) {
            // On Windows a drained table may count against the cap until this handle has closed it too.
            let _ = self.disk.index.chains.current();
        }
        self.after_maintenance();
    }

    fn after_maintenance(&self) {
        self.wants_maintenance.store(false, Relaxed);
        host::lock(&self.writer).room.forget();
        self.disk.segments.release_deleted();
    }

    /// What the threads would do, with one step of maintenance. Returns whether more may be pending.
    pub fn upkeep(&self, urgency: Urgency<'_>) -> bool {
        self.flush();
        self.report();
        self.rest(true);
        if !self.has_store().unwrap_or(false) || self.prepare_folder().is_err() {
            return false;
        }
        let has_log = host::lock(&self.writer).room.inventory.log_bytes > 0;
        let is_due = matches!(urgency, Urgency::Awaited)
            || self.wants_maintenance.load(Relaxed)
            || has_log
            || !host::lock(&self.promotions).is_empty();
        let has_more = is_due && self.step(0, urgency);
        self.after_maintenance();
        self.wants_maintenance.store(has_more, Relaxed);
        has_more
    }

    fn log(&self, message: impl Display) {
        if self.settings.log {
            // One write, so that threads and processes do not cut into each other's lines.
            let _ = std::io::stderr().write_all(format!("shadercache: {message}\n").as_bytes());
        }
    }

    #[inline]
    fn log_key(&self, key: TaggedKey<'_>, message: impl Display) {
        if self.settings.log && key.tag.is_counted() {
            let space = key.tag.space().map_or("", |space| space.name());
            self.log(format_args!("{space} {}: {message}", hex(&key.key[..key.key.len().min(32)])));
        }
    }
}
