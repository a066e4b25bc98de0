//! What every compared cache can do.

use crate::workload::Key;
use std::path::Path;

/// A loaded library, which has opened nothing yet.
pub trait Library {
    /// Sets what a user would have set before the program started.
    fn configure(&self, folder: &Path, app: &str, cap_mib: u64) -> Opener<'_>;
}

pub type Opener<'a> = Box<dyn FnOnce() -> anyhow::Result<Box<dyn Cache + 'a>> + 'a>;

/// Dropping it closes it.
pub trait Cache: Sync {
    /// A copy of the value, which is the caller's to free.
    fn get(&self, key: &Key) -> Option<Vec<u8>>;
    fn put(&self, key: &Key, value: &[u8]);
    /// The get that a render thread would use.
    fn get_without_waiting(&self, key: &Key) -> Option<Vec<u8>> {
        self.get(key)
    }
    /// The put that a render thread would use.
    fn put_without_waiting(&self, key: &Key, value: &[u8]) {
        self.put(key, value);
    }
    /// Waits until the puts are stored.
    fn wait_for_puts(&self);
    /// Gives upkeep the time that it has while a game is being played.
    fn wait_for_upkeep(&self) {
        self.wait_for_puts();
    }
}
