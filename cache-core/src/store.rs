//! The handle.

use crate::os::PerProcess;
use crate::session::Session;
use crate::{Bucket, Counters, Off, Options, Settings, Space};
use std::fmt;
use std::sync::Arc;

/// A folder of cached values, which any number of threads and processes may share.
///
/// Clones share one handle, and a forked child may go on using it. Dropping the last clone (its
/// buckets included) records what was used, and gives pending upkeep about 250 ms.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    settings: Arc<Settings>,
    session: PerProcess<Arc<Session>>,
}

impl Shared {
    #[inline]
    fn session(&self) -> &Arc<Session> {
        self.session.get(|| Session::open(&self.settings))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.session().close();
    }
}

impl Store {
    /// Opens a store. This never fails: one that cannot be used misses, and [`Store::off`] says
    /// why. Nothing is created until the first put.
    pub fn open(options: &Options) -> Store {
        let settings = Arc::new(Settings::resolve(options));
        Store(Arc::new(Shared { session: PerProcess::new(Session::open(&settings)), settings }))
    }

    #[inline]
    pub(crate) fn session(&self) -> &Arc<Session> {
        self.0.session()
    }

    /// Why this handle caches nothing, if so. A folder that can be read but not written is not
    /// off: it hits, and each put says why it was dropped.
    pub fn off(&self) -> Option<&Off> {
        self.session().off.as_ref()
    }

    /// The settings in force, and where each came from.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// The entries of one key space. `driver` labels what is put, for people and for `purge`;
    /// whatever makes one driver's value unfit for another belongs in the key.
    pub fn bucket(&self, space: Space, driver: &str) -> Bucket {
        Bucket::new(self.clone(), space, driver)
    }

    /// What this handle has seen and done in this process. Misses after eviction are counted for
    /// the whole store only: see [`Store::summary`].
    pub fn counters(&self) -> Counters {
        self.session().tally.snapshot()
    }

    /// Writes deferred puts, records use, and takes one bounded step of upkeep. Returns whether
    /// more is pending. Only a host that set [`Options::no_thread`] has reason to call this.
    pub fn upkeep(&self) -> bool {
        self.session().upkeep()
    }

    /// Does what dropping the last clone does, for a host that is about to exit without dropping
    /// it. The handle still works afterwards, but starts no thread again.
    pub fn finish(&self) {
        self.session().close();
    }

    /// Writes deferred puts, and waits for nothing else.
    pub fn flush(&self) {
        self.session().drain_queue();
    }

    /// Finishes deferred puts and pending upkeep, except what another process is at.
    pub fn wait_for_idle(&self) {
        self.session().wait_for_idle();
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("dir", &self.settings().dir.value).field("off", &self.off()).finish()
    }
}
