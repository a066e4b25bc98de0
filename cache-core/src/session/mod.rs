//! What one process keeps for one handle: the open folder, unreported use, and the thread.

mod chores;
mod queue;
mod read;
mod worker;
mod write;

pub(crate) use write::Patience;

use crate::counters::Tally;
use crate::disk::Disk;
use crate::format::slot::TaggedKey;
use crate::pack::Shelf;
use crate::{Off, Settings, os};
use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, RwLock};

/// How often a reader checks that its folder and files have not been deleted.
const RECHECK_MILLIS: u64 = 90;

pub(crate) struct Session {
    pub settings: Arc<Settings>,
    /// Why nothing is cached, if that was clear on opening.
    pub off: Option<Off>,
    disk: RwLock<Option<Arc<Disk>>>,
    next_recheck: AtomicU64,
    packs: OnceLock<Shelf>,
    pub tally: Tally,
    unreported: Mutex<chores::Unreported>,
    chores: chores::Chores,
    queue: queue::Queue,
    worker: worker::Worker,
    /// The last wait for a lock timed out, so the next put does not wait at all.
    impatient: AtomicBool,
}

impl Session {
    pub fn open(settings: &Arc<Settings>) -> Arc<Session> {
        let opened = settings.off.clone().map_or_else(|| Disk::open(settings), Err);
        let session = Session {
            settings: settings.clone(),
            off: opened.as_ref().err().cloned(),
            disk: RwLock::new(opened.ok().flatten().map(Arc::new)),
            next_recheck: AtomicU64::new(os::coarse_millis() + RECHECK_MILLIS),
            packs: OnceLock::new(),
            tally: Tally::default(),
            unreported: Mutex::default(),
            chores: Default::default(),
            queue: Default::default(),
            worker: Default::default(),
            impatient: AtomicBool::new(false),
        };
        if let Some(off) = &session.off {
            session.log(format_args!("the cache is off: {off}"));
        }
        Arc::new(session)
    }

    /// The store's folder, or `None` if nothing has been stored there yet.
    pub fn disk(&self) -> Result<Option<Arc<Disk>>, Off> {
        if let Some(off) = &self.off {
            return Err(off.clone());
        }
        let kept = os::read(&self.disk).clone();
        match kept {
            Some(disk) if self.is_current(&disk) => return Ok(Some(disk)),
            Some(disk) => self.forget(&disk),
            None => {}
        }
        Ok(Disk::open(&self.settings)?.map(|disk| self.adopt(disk)))
    }

    fn is_current(&self, disk: &Disk) -> bool {
        let now = os::coarse_millis();
        if now < self.next_recheck.load(Relaxed) {
            return true;
        }
        self.next_recheck.store(now + RECHECK_MILLIS, Relaxed);
        // The last close of a deleted segment frees its pages, which a frame has no time for.
        if self.worker.is_running() {
            disk.index.release_deleted();
        } else {
            disk.release_deleted();
        }
        disk.is_in_place()
    }

    pub fn disk_or_create(&self) -> Result<Arc<Disk>, Off> {
        self.disk()?.map_or_else(|| Ok(self.adopt(Disk::create(&self.settings)?)), Ok)
    }

    /// Another thread may have got there first, and the two must share one writer.
    fn adopt(&self, disk: Disk) -> Arc<Disk> {
        os::write(&self.disk).get_or_insert(Arc::new(disk)).clone()
    }

    fn forget(&self, gone: &Arc<Disk>) {
        os::write(&self.disk).take_if(|kept| Arc::ptr_eq(kept, gone));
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
            self.log(format_args!("{space} {}: {message}", crate::admin::hex(&key.key[..key.key.len().min(32)])));
        }
    }
}
