//! A manifest says that some applications use some entries of one pack.
//!
//! It is one line of JSON, then 24 bytes for each entry: 16 of the BLAKE3 of its space's number, a byte
//! that is 1 for a mark, and its key; then its value's checksum, little-endian.

use serde::{Deserialize, Serialize};
use shadercache_core::Entry;

use super::remote::Object;

pub type EntryId = [u8; 16];

pub fn entry_id(entry: &Entry) -> EntryId {
    let mut id = EntryId::default();
    blake3::Hasher::new()
        .update(&[entry.space as u8, entry.mark.into()])
        .update(&entry.key)
        .finalize_xof()
        .fill(&mut id);
    id
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub driver: String,
    pub apps: Vec<String>,
    #[serde(with = "hex")]
    pack: [u8; 32],
    pack_bytes: u64,
}

impl Manifest {
    pub fn new(driver: String, apps: Vec<String>, pack: Object) -> Self {
        Self { driver, apps, pack: pack.hash.into(), pack_bytes: pack.bytes }
    }

    pub fn pack(&self) -> Object {
        Object { hash: self.pack.into(), bytes: self.pack_bytes }
    }

    pub fn encode(&self, entries: &[Entry]) -> serde_json::Result<Vec<u8>> {
        let mut rows: Vec<_> = entries.iter().map(|entry| (entry_id(entry), entry.checksum)).collect();
        rows.sort_unstable();
        let mut bytes = serde_json::to_vec(self)?;
        bytes.push(b'\n');
        bytes.extend(rows.into_iter().flat_map(|(id, checksum)| id.into_iter().chain(checksum.to_le_bytes())));
        Ok(bytes)
    }

    pub fn decode(bytes: &[u8]) -> Option<(Self, impl Iterator<Item = (EntryId, u64)>)> {
        let (header, rows) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n')? + 1);
        let (rows, []) = rows.as_chunks::<24>() else { return None };
        let rows = rows.iter().filter_map(|row| Some((*row.first_chunk()?, u64::from_le_bytes(*row.last_chunk()?))));
        Some((serde_json::from_slice(header).ok()?, rows))
    }
}
