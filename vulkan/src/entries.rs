//! How a pipeline lies in the store: as a list of parts. A part's body is an entry of its own, named by its contents,
//! so that pipelines share it. The driver's keys for its binaries will not do for that: RADV gives many the same one.
//!
//! | A part in the list | |
//! |---|---|
//! | 4 bytes | The length of its head, little-endian |
//! | That many | The head |
//! | 32 bytes | The key of its body, or zeros if it has none |

use crate::guest::lock;
use shadercache_core::{Bucket, Dropped};
use shadercache_runtime::History;
use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

pub type Key = [u8; 32];
const NO_BODY: Key = [0; 32];

#[derive(Debug, PartialEq)]
pub struct Part<B> {
    pub head: B,
    pub body: B,
}

pub struct Entries {
    lists: Bucket,
    bodies: Bucket,
    history: History,
    /// The start of each key that this device has used.
    counted: Mutex<HashSet<[u8; 8]>>,
}

/// A key that no process of another word size has.
pub fn key(fields: &[&[u8]]) -> Key {
    let mut hash = blake3::Hasher::new();
    hash.update(&[usize::BITS as u8]);
    for field in fields {
        hash.update(&(field.len() as u64).to_le_bytes()).update(field);
    }
    hash.finalize().into()
}

impl Entries {
    pub fn new(lists: Bucket, bodies: Bucket, history: History) -> Self {
        Self { lists, bodies, history, counted: Mutex::default() }
    }

    /// `None` unless every part is there.
    pub fn load(&self, key: &Key) -> Option<Vec<Part<Vec<u8>>>> {
        let list = self.lists.get_vec(key).ok()?;
        self.count(key, &list);
        let load_part = |(head, body_key): (&[u8], &Key)| {
            let body = if *body_key == NO_BODY { Vec::new() } else { self.bodies.get_vec(body_key).ok()? };
            self.count(body_key, &body);
            Some(Part { head: head.into(), body })
        };
        parse(&list)?.into_iter().map(load_part).collect()
    }

    /// Counts the last load of `key` as a miss, since the driver would not take it.
    pub fn reject(&self, key: &Key) {
        self.lists.reject(key);
    }

    /// The list goes last, so that nobody finds it before its parts.
    pub fn save(&self, key: &Key, parts: &[Part<&[u8]>], took: Duration) -> Result<(), Dropped> {
        let mut list = Vec::new();
        for Part { head, body } in parts {
            let body_key = if body.is_empty() { NO_BODY } else { self::key(&[b"body", body]) };
            if !body.is_empty() {
                self.put(&self.bodies, &body_key, body, Duration::ZERO)?;
            }
            list.extend([&(head.len() as u32).to_le_bytes()[..], head, &body_key].concat());
        }
        self.put(&self.lists, key, &list, took)
    }

    fn put(&self, bucket: &Bucket, key: &Key, value: &[u8], took: Duration) -> Result<(), Dropped> {
        self.count(key, value);
        let put = bucket.put_compiled(key, value, took);
        self.history.keep_note();
        put
    }

    /// Towards what a launch needs of the store, however often it is used.
    fn count(&self, key: &Key, value: &[u8]) {
        if key.first_chunk().is_some_and(|start| lock(&self.counted).insert(*start)) {
            self.history.note_use(value.len());
        }
    }
}

fn parse(mut list: &[u8]) -> Option<Vec<(&[u8], &Key)>> {
    let mut parts = Vec::new();
    while !list.is_empty() {
        let (length, rest) = list.split_first_chunk()?;
        let (head, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        let (body_key, rest) = rest.split_first_chunk()?;
        parts.push((head, body_key));
        list = rest;
    }
    Some(parts).filter(|parts| !parts.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use shadercache_core::{Options, Space, Store};

    #[test]
    fn a_shared_body_is_stored_once_and_a_pipeline_that_lacks_one_misses() {
        let dir = tempfile::tempdir().unwrap();
        let entries = entries_in(dir.path(), &[]);
        let [red, blue] = [&b"red"[..], b"blue"].map(|colour| {
            let key = super::key(&[colour]);
            let parts = [(&b"same"[..], &b"vertex"[..]), (b"same", colour), (b"end", b"")];
            entries.save(&key, &parts.map(|(head, body)| Part { head, body }), Duration::ZERO).unwrap();
            key
        });
        assert_eq!([&entries.lists, &entries.bodies].map(|bucket| bucket.keys().len()), [2, 3]);
        let bodies = |key| Some(Vec::from_iter(entries.load(key)?.into_iter().flat_map(|part| part.body)));
        assert_eq!(bodies(&blue).unwrap(), b"vertexblue");

        entries.bodies.remove(&super::key(&[b"body", b"blue"])).unwrap();
        assert_eq!([bodies(&red), bodies(&blue)], [Some(b"vertexred".into()), None]);
    }

    const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/released/pipelines-1.pack");
    const SAMPLE_PARTS: [(&[u8], &[u8]); 3] = [(b"first", b"vertex"), (b"second", b"fragment"), (b"end", b"")];

    fn entries_in(dir: &std::path::Path, packs: &[&str]) -> Entries {
        let (dir, packs) = (Some(dir.join("cache")), Some(packs.iter().map(Into::into).collect()));
        let store =
            Store::open(&Options { dir, packs, app: Some("game".into()), disabled: Some(false), ..Options::default() });
        let [lists, bodies] = [Space::Pipelines, Space::Compressed].map(|space| store.bucket(space, "driver"));
        Entries::new(lists, bodies, History::of_vulkan(&store, "", ""))
    }

    #[test]
    #[cfg(target_pointer_width = "64")]
    fn a_released_pipeline_loads_whole() {
        let dir = tempfile::tempdir().unwrap();
        let parts = SAMPLE_PARTS.map(|(head, body)| Part { head: head.to_vec(), body: body.to_vec() });
        assert_eq!(entries_in(dir.path(), &[SAMPLE]).load(&key(&[b"sample"])).unwrap(), parts);
    }

    #[test]
    #[ignore = "writes the sample for a new format"]
    fn write_sample() {
        assert!(!std::fs::exists(SAMPLE).unwrap(), "released samples never change");
        let dir = tempfile::tempdir().unwrap();
        let entries = entries_in(dir.path(), &[]);
        entries
            .save(&key(&[b"sample"]), &SAMPLE_PARTS.map(|(head, body)| Part { head, body }), Duration::ZERO)
            .unwrap();
        entries.lists.store().export(&Default::default(), SAMPLE.as_ref(), &mut |_, _| {}).unwrap();
    }

    #[test]
    fn a_list_that_is_cut_short_is_refused() {
        let list = [&3u32.to_le_bytes()[..], b"key", &[7; 32]].concat();
        assert_eq!(parse(&list), Some(vec![(&b"key"[..], &[7; 32])]));
        assert!((0..list.len()).all(|length| parse(&list[..length]).is_none()));
    }
}
