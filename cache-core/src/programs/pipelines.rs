//! A home for the one growing blob of a Vulkan or wgpu pipeline cache.

use super::scope::Scope;
use crate::{Bucket, Dropped, Hit, Miss, Space, Store, host};
use std::time::{Duration, SystemTime};

/// How long a merge may take before its turn is given to another, which assumes that it was killed.
const LONGEST_MERGE: Duration = Duration::from_secs(2);

/// One application's pipeline cache for one device.
#[derive(Clone)]
pub struct PipelineCache {
    blobs: Bucket,
    turns: Bucket,
    scope: Scope,
    name: Vec<u8>,
}

impl PipelineCache {
    /// The pipeline cache that the application which opened `store` keeps for `device`.
    /// Its 32-bit and 64-bit processes have one each.
    ///
    /// `device` is whatever the blob depends on: in Vulkan, the vendor and device ids, the driver
    /// version and `pipelineCacheUUID`; in wgpu, `pipeline_cache_key`. `label` names the driver
    /// for people.
    pub fn new(store: &Store, label: &str, device: &[u8]) -> Self {
        Self::of_word_size(store, label, device, usize::BITS)
    }

    /// A driver's two builds may report one identity, and still not read each other's blobs.
    fn of_word_size(store: &Store, label: &str, device: &[u8], bits: u32) -> Self {
        let name =
            if bits == 64 { device.into() } else { [device, format!("\0{bits}-bit process").as_bytes()].concat() };
        let [blobs, turns] = [Space::Pipelines, Space::Notes].map(|space| store.bucket(space, label));
        Self { blobs, turns, scope: Scope::new(store), name }
    }

    /// The blob that was last saved.
    pub fn load(&self) -> Result<Hit, Miss> {
        self.blobs.get_copy(&self.scope.key(&self.name))
    }

    /// Replaces the blob. Saving an unchanged one writes nothing.
    pub fn save(&self, blob: &[u8]) -> Result<(), Dropped> {
        self.blobs.put(&self.scope.key_to_store(&self.name), blob)
    }

    /// Saves without losing what another instance has saved meanwhile. `combine` is given the stored blob, which is
    /// empty if there is none. It returns one that holds both that and its own, or `None` to save nothing.
    ///
    /// Instances take turns, so this may wait for another's merge, for two seconds at most.
    pub fn merge(&self, combine: impl FnOnce(&[u8]) -> Option<Vec<u8>>) -> Result<(), Dropped> {
        let turn = self.scope.key(&self.name);
        // If the store takes no note, it will say why it takes no blob.
        let _ = host::poll(LONGEST_MERGE, || self.take_turn(&turn));
        let saved = combine(self.load().as_deref().unwrap_or_default()).map_or(Ok(()), |blob| self.save(&blob));
        let _ = self.turns.remove(&turn);
        saved
    }

    fn take_turn(&self, turn: &[u8]) -> Result<bool, Dropped> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        let taken_at = self.turns.get_vec(turn).ok().and_then(|note| note.try_into().ok()).map(u64::from_le_bytes);
        if taken_at.is_some_and(|then| u128::from(now.abs_diff(then)) > LONGEST_MERGE.as_millis()) {
            self.turns.remove(turn)?;
        }
        self.turns.add(turn, &now.to_le_bytes()).or_else(|why| if why == Dropped::Busy { Ok(false) } else { Err(why) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;

    #[test]
    fn each_word_size_has_its_own_blob_and_the_larger_keeps_the_released_key() {
        let dir = tempfile::tempdir().unwrap();
        let (dir, app) = (Some(dir.path().join("cache")), Some("game".into()));
        let store = Store::open(&Options { dir, app, disabled: Some(false), ..Options::default() });
        let released = blake3::keyed_hash(blake3::hash(b"game").as_bytes(), b"gpu");
        store.bucket(Space::Pipelines, "driver").put(released.as_bytes(), b"wide").unwrap();
        let [narrow, wide] = [32, 64].map(|bits| PipelineCache::of_word_size(&store, "driver", b"gpu", bits));
        assert_eq!(narrow.load().err(), Some(Miss::Absent));
        narrow.save(b"narrow").unwrap();
        assert_eq!([narrow, wide].map(|cache| cache.load().unwrap().to_vec()), [&b"narrow"[..], b"wide"]);
    }
}
