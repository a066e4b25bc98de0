//! A home for the one growing blob of a Vulkan or wgpu pipeline cache.

use crate::{Bucket, Dropped, Hit, Miss, Space, Store};

/// One application's pipeline cache for one device.
#[derive(Clone)]
pub struct PipelineCache {
    bucket: Bucket,
    key: [u8; 32],
}

impl PipelineCache {
    /// The pipeline cache that the application which opened `store` keeps for `device`.
    ///
    /// `device` is whatever the blob depends on: in Vulkan, the vendor and device ids, the driver
    /// version and `pipelineCacheUUID`; in wgpu, `pipeline_cache_key`. `label` names the driver
    /// for people.
    pub fn new(store: &Store, label: &str, device: &[u8]) -> Self {
        // Without the application in the key, two games on one GPU would overwrite each other.
        Self { bucket: store.bucket(Space::Pipelines, label), key: super::key_in_app(store, device) }
    }

    /// The blob that was last saved.
    pub fn load(&self) -> Result<Hit, Miss> {
        self.bucket.get_copy(&self.key)
    }

    /// Replaces the blob. Saving an unchanged one writes nothing.
    pub fn save(&self, blob: &[u8]) -> Result<(), Dropped> {
        self.bucket.put(&self.key, blob)
    }
}
