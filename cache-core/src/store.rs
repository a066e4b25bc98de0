//! The handle.

use crate::handle::{Handle, Session};
use crate::host::PerProcess;
use crate::maintenance::Urgency;
use crate::pack::Pack;
use crate::vfs::{Native, Vfs};
use crate::{
    Counters, Entry, Error, Imported, Miss, Off, Options, Progress, Purged, Selector, Settings, Summary, Verified,
    admin,
};
use std::fmt;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

/// A folder of cached values, which any number of threads and processes may share.
///
/// Clones share one handle, and a forked child may go on using it. Dropping the last clone (its
/// buckets included) writes deferred puts and records what was used. It waits for no upkeep.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    settings: Arc<Settings>,
    vfs: Arc<dyn Vfs>,
    handle: PerProcess<Arc<Handle>>,
}

impl Shared {
    #[inline]
    fn handle(&self) -> &Arc<Handle> {
        self.handle.get(|| Handle::new(Session::open(&self.settings, self.vfs.clone())))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.handle().close(false);
    }
}

impl Store {
    /// Opens a store. This never fails: one that cannot be used misses, and [`Store::off`] says
    /// why. Nothing is created until the first put.
    pub fn open(options: &Options) -> Store {
        Store::open_on(options, Arc::new(Native))
    }

    pub(crate) fn open_on(options: &Options, vfs: Arc<dyn Vfs>) -> Store {
        let settings = Arc::new(Settings::resolve(options));
        let handle = PerProcess::new(Handle::new(Session::open(&settings, vfs.clone())));
        Store(Arc::new(Shared { settings, vfs, handle }))
    }

    #[inline]
    pub(crate) fn handle(&self) -> &Arc<Handle> {
        self.0.handle()
    }

    /// Why this handle caches nothing, if so. A folder that can be read but not written is not
    /// off: it hits, and each put says why it was dropped.
    pub fn off(&self) -> Option<&Off> {
        self.handle().off.as_ref()
    }

    /// The settings in force, and where each came from.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// What this handle has seen and done in this process. Entries that a put gave up to make
    /// room are counted for the whole store only: see [`Store::summary`].
    pub fn counters(&self) -> Counters {
        self.handle().counters.snapshot()
    }

    /// Writes deferred puts, records use, and takes one bounded step of upkeep. Returns whether
    /// more is pending. Only a host that set [`Options::no_thread`] has reason to call this.
    pub fn upkeep(&self) -> bool {
        self.handle().upkeep(Urgency::IF_FREE)
    }

    /// Does what dropping the last clone does, for a host that is about to exit without dropping
    /// it. The handle still works afterwards, but starts no thread again.
    pub fn finish(&self) {
        self.handle().close(true);
    }

    /// Writes deferred puts, and waits for nothing else.
    pub fn flush(&self) {
        self.handle().flush();
    }

    /// For an application that is being paused, and may be ended without another word, as on Android. Writes
    /// deferred puts, records use, and lets go of its segments. Nothing needs to be resumed.
    pub fn pause(&self) {
        self.handle().settle();
    }

    /// Finishes deferred puts and pending upkeep, except what another process is at.
    pub fn wait_for_idle(&self) {
        self.handle().wait_for_idle();
    }

    /// Describes the store. One that is off or does not exist yet is empty.
    pub fn summary(&self) -> Result<Summary, Error> {
        Ok(admin::summary(self.handle())?)
    }

    /// Visits the selected entries, in no useful order. Those whose key is damaged are left out.
    pub fn for_each(&self, selector: &Selector, visit: &mut dyn FnMut(&Entry) -> ControlFlow<()>) -> Result<(), Error> {
        Ok(admin::list(self.handle(), selector, |tag| selector.counts(tag), visit)?)
    }

    /// As [`Store::for_each`], with marks and notes.
    pub fn for_each_with_marks(
        &self,
        selector: &Selector,
        visit: &mut dyn FnMut(&Entry) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        Ok(admin::list(self.handle(), selector, |_| true, visit)?)
    }

    /// An entry's value. This counts neither as a hit nor as a use.
    pub fn read(&self, entry: &Entry) -> Result<Vec<u8>, Miss> {
        admin::read(self.handle(), entry)
    }

    /// Reads and checks every entry, and mends nothing: the next put of a key does that.
    pub fn verify(&self, progress: Progress<'_>) -> Result<Verified, Error> {
        Ok(admin::verify(self.handle(), progress)?)
    }

    /// The cap in force, as [`Store::summary`] gives it, but with no scan.
    pub fn limit(&self) -> u64 {
        let (settings, handle) = (self.settings(), self.handle());
        let stored = || handle.has_store().ok().filter(|has| *has).and_then(|_| handle.disk.cap().ok()?);
        settings.imposed_cap.as_ref().map(|cap| cap.value).or_else(stored).unwrap_or(settings.initial_cap.value)
    }

    /// Sets the store's cap, for every process, and evicts down to it.
    pub fn set_limit(&self, max_bytes: u64) -> Result<(), Error> {
        Ok(admin::set_limit(self.handle(), crate::size::check_cap(max_bytes)?)?)
    }

    /// Compresses every entry, and frees the space of those that were replaced or removed.
    /// Returns disk use afterwards. Entries that are used again return to the hot tier.
    pub fn compact(&self, progress: Progress<'_>) -> Result<u64, Error> {
        Ok(admin::compact(self.handle(), progress)?)
    }

    /// Removes the selected entries for good. With `selector.apps`, an entry that another
    /// application also uses stays, and is from then on that application's alone.
    pub fn purge(&self, selector: &Selector, dry_run: bool, progress: Progress<'_>) -> Result<Purged, Error> {
        Ok(admin::purge(self.handle(), selector, dry_run, progress)?)
    }

    /// Writes the selected entries to a pack, and returns how many. The file appears whole or not
    /// at all. With `selector.apps`, the pack names no other application.
    pub fn export(&self, selector: &Selector, path: &Path, progress: Progress<'_>) -> Result<u64, Error> {
        Ok(admin::export(self.handle(), selector, path, progress)?)
    }

    /// A pack of `entries`, in memory. Those that have changed or gone since they were listed are
    /// taken out of the list.
    pub fn pack_entries(&self, entries: &mut Vec<Entry>) -> Result<Vec<u8>, Error> {
        Ok(admin::pack_entries(self.handle(), entries)?)
    }

    /// Adds the selected entries of a pack. Each is checked first.
    pub fn import(&self, pack: &Pack, selector: &Selector, progress: Progress<'_>) -> Result<Imported, Error> {
        admin::import(self.handle(), pack, selector, &mut |_| true, progress)
    }

    /// Adds the entries, marks and notes that `keep` accepts. It may change their `apps`.
    pub fn import_where(
        &self,
        pack: &Pack,
        keep: &mut dyn FnMut(&mut Entry) -> bool,
        progress: Progress<'_>,
    ) -> Result<Imported, Error> {
        admin::import(self.handle(), pack, &Selector::default(), keep, progress)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("dir", &self.settings().dir.value).field("off", &self.off()).finish()
    }
}
