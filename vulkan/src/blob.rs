//! The data of a `VkPipelineCache`, as Mesa lays it out: a header, a count, and that many objects.
//!
//! An object is a kind, the size of its key, the size of its data, the key, padding to 8 bytes, and the data.
#![allow(clippy::host_endian_bytes, reason = "the driver is in this process")]

use crate::entries::Part;
use std::iter;

/// `VkPipelineCacheHeaderVersionOne`.
pub const HEADER_BYTES: usize = 32;
/// A blob no longer than this holds nothing.
pub const EMPTY_BYTES: usize = HEADER_BYTES + 4;
/// A smaller object is not worth an entry of its own.
const LEAST_BODY_BYTES: usize = 256;

pub struct Object<B> {
    pub kind: u32,
    pub key: B,
    pub data: B,
}

/// Each object, with the place where it ends.
fn walk(blob: &[u8]) -> impl Iterator<Item = (Object<&[u8]>, usize)> {
    let object_at = |start: usize| {
        let number = |at: usize| Some(u32::from_ne_bytes(*blob.get(start + at..)?.first_chunk()?));
        let key = blob.get(start + 12..)?.get(..number(4)? as usize)?;
        let data_start = (start + 12 + key.len()).next_multiple_of(8);
        let data = blob.get(data_start..)?.get(..number(8)? as usize)?;
        Some((Object { kind: number(0)?, key, data }, data_start + data.len()))
    };
    iter::successors(object_at(EMPTY_BYTES), move |(_, end)| object_at(end.next_multiple_of(4)))
}

pub fn objects(blob: &[u8]) -> Vec<Object<&[u8]>> {
    walk(blob).map(|(object, _)| object).collect()
}

/// Whether the layout accounts for every byte. Only then may the driver be given a blob made of its objects.
pub fn is_understood(blob: &[u8]) -> bool {
    let count = blob.get(HEADER_BYTES..).and_then(<[u8]>::first_chunk).map(|count| u32::from_ne_bytes(*count) as usize);
    walk(blob).enumerate().last().is_some_and(|(last, (_, end))| end == blob.len() && count == Some(last + 1))
}

pub fn assemble(header: &[u8], objects: &[&Object<Vec<u8>>]) -> Vec<u8> {
    let mut blob = [header, &(objects.len() as u32).to_ne_bytes()].concat();
    for Object { kind, key, data } in objects {
        blob.resize(blob.len().next_multiple_of(4), 0);
        blob.extend([*kind, key.len() as u32, data.len() as u32].map(u32::to_ne_bytes).as_flattened());
        blob.extend(key);
        blob.resize(blob.len().next_multiple_of(8), 0);
        blob.extend(data);
    }
    blob
}

/// Cuts a blob so that a shader which pipelines share is stored once. Whatever its layout, the parts add up to it.
pub fn split(blob: &[u8]) -> Vec<Part<&[u8]>> {
    let (mut parts, mut cut) = (Vec::new(), 0);
    for (Object { data, .. }, end) in walk(blob).filter(|(object, _)| object.data.len() >= LEAST_BODY_BYTES) {
        parts.push(Part { head: &blob[cut..end - data.len()], body: data });
        cut = end;
    }
    parts.push(Part { head: &blob[cut..], body: &[] });
    parts
}

pub fn join(parts: &[Part<Vec<u8>>]) -> Option<Vec<u8>> {
    let mut blob = Vec::new();
    blob.try_reserve_exact(parts.iter().map(|part| part.head.len() + part.body.len()).sum()).ok()?;
    for Part { head, body } in parts {
        blob.extend_from_slice(head);
        blob.extend_from_slice(body);
    }
    Some(blob)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_add_up_to_the_blob_whatever_it_holds() {
        let (mut random, mut bodies) = (fastrand::Rng::with_seed(16), 0);
        for _ in 0..2000 {
            // Mostly small numbers, which pass for sizes.
            let word = |_| if random.u8(..20) == 0 { random.u32(..) } else { random.u32(..400) }.to_le_bytes();
            let mut blob: Vec<u8> = (0..600).flat_map(word).collect();
            blob.truncate(random.usize(..=blob.len()));
            let parts =
                Vec::from_iter(split(&blob).iter().map(|part| Part { head: part.head.into(), body: part.body.into() }));
            bodies += parts.len() - 1;
            assert_eq!(join(&parts), Some(blob));
        }
        assert!(bodies > 1000);
    }
}
