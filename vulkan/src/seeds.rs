//! Sharing half-compiled stages among the pipelines of a cold launch.
//!
//! ANV and NVK translate a stage once, and find the result in their cache for each later pipeline that has it. A cache
//! of one pipeline would lose that, which costs up to a tenth of a launch. So what two pipelines' caches had in common,
//! when the pipelines had only one stage in common, *seeds* the cache of the next pipeline with that stage.
//! A wrong seed is only dead weight, since the driver finds objects by its own keys.

use crate::blob::{self, Object};
use crate::chain::{find, items};
use ash::vk::{self, Handle};
use std::collections::HashMap;
use std::ffi::CStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::slice;

/// Past this, everything is forgotten and learnt again.
const MOST_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Seeds {
    /// By a stage, and by all the stages of a pipeline together.
    known: HashMap<u64, Known>,
    /// The start of the driver's blobs.
    header: Vec<u8>,
    bytes: usize,
}

enum Known {
    /// The stages of the last pipeline that had it, and that pipeline's objects.
    Seen {
        stages: Vec<u64>,
        objects: Vec<u64>,
    },
    Shared(Vec<Object<Vec<u8>>>),
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// # Safety
/// The stage is valid.
pub unsafe fn identify(stage: &vk::PipelineShaderStageCreateInfo<'_>) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        let inline = find::<vk::ShaderModuleCreateInfo<'_>>(stage.p_next).filter(|_| stage.module.is_null());
        let code = inline.map(|module| items(module.p_code, (module.code_size / 4) as u32));
        let constants =
            stage.p_specialization_info.as_ref().filter(|constants| constants.data_size > 0).map(|constants| {
                let data = slice::from_raw_parts(constants.p_data.cast::<u8>(), constants.data_size);
                let entries = items(constants.p_map_entries, constants.map_entry_count).iter();
                Vec::from_iter(entries.map(|entry| {
                    (entry.constant_id, data.get(entry.offset as usize..).and_then(|rest| rest.get(..entry.size)))
                }))
            });
        hash((stage.stage, stage.module, code, CStr::from_ptr(stage.p_name), constants))
    }
}

impl Seeds {
    /// A blob to start from, for a pipeline with these stages.
    pub fn blob_for(&self, stages: &[u64]) -> Option<Vec<u8>> {
        let shared = |unit: &u64| match self.known.get(unit) {
            Some(Known::Shared(objects)) => Some(objects),
            _ => None,
        };
        let objects: Vec<_> = match shared(&hash(stages)) {
            Some(of_all) => of_all.iter().collect(),
            None => stages.iter().filter_map(shared).flatten().collect(),
        };
        (!objects.is_empty()).then(|| blob::assemble(&self.header, &objects))
    }

    /// `blob` is the cache of a pipeline with these stages, which has just been compiled.
    pub fn learn(&mut self, stages: &[u64], blob: &[u8]) {
        if self.bytes > MOST_BYTES {
            *self = Self::default();
        }
        self.header = blob.iter().copied().take(blob::HEADER_BYTES).collect();
        let objects = blob::objects(blob);
        let all = hash(stages);
        // A ray tracing pipeline may have thousands, and seldom shares just one.
        let singly = if stages.len() <= 5 { stages } else { &[] };
        for &unit in singly.iter().chain([&all]) {
            let common = match self.known.get(&unit) {
                Some(Known::Shared(_)) => continue,
                Some(Known::Seen { stages: earlier, objects: had })
                    if unit == all || earlier.iter().filter(|stage| stages.contains(stage)).count() == 1 =>
                {
                    let common = objects.iter().filter(|object| had.binary_search(&hash(object.key)).is_ok());
                    common
                        .map(|&Object { kind, key, data }| Object { kind, key: key.to_vec(), data: data.to_vec() })
                        .collect()
                }
                _ => Vec::new(),
            };
            self.bytes += 128 + 8 * objects.len() + common.iter().map(|object| object.data.len()).sum::<usize>();
            let seen = || {
                let mut objects = Vec::from_iter(objects.iter().map(|object| hash(object.key)));
                objects.sort_unstable();
                Known::Seen { stages: singly.into(), objects }
            };
            self.known.insert(unit, if common.is_empty() { seen() } else { Known::Shared(common) });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_has_what_a_pipelines_stages_have_given_before_and_nothing_else() {
        let mut seeds = Seeds::default();
        // Each stage leaves an object that is named after it, and each pipeline one of its own.
        let mut compile = |stages: [u8; 2], own: u8| {
            let ids = stages.map(u64::from);
            let seed = seeds.blob_for(&ids).unwrap_or_default();
            let objects =
                [stages[0], stages[1], own].map(|name| Object { kind: 1, key: vec![name], data: vec![name; 9] });
            seeds.learn(&ids, &blob::assemble(&[0; blob::HEADER_BYTES], &objects.each_ref()));
            Vec::from_iter(blob::objects(&seed).iter().map(|object| object.data[8]))
        };
        assert_eq!([compile([1, 5], 10), compile([1, 5], 11), compile([1, 6], 12)], [[]; 3]);
        assert_eq!(compile([1, 5], 13), [1, 5]);
        assert_eq!(compile([1, 7], 14), [1]);
        assert_eq!(compile([2, 5], 15), []);
    }
}
