//! Cutting the data of a `VkPipelineCache` into parts, so that a shader which pipelines share is stored once.
//!
//! The cuts follow Mesa's layout. Nothing but the sharing depends on that: the parts always add up to the blob.

use crate::entries::Part;

/// `VkPipelineCacheHeaderVersionOne`, and Mesa's count of objects. A blob no longer than this holds nothing.
pub const EMPTY_BYTES: usize = 32 + 4;
/// A smaller object is not worth an entry of its own.
const LEAST_BODY_BYTES: usize = 256;

pub fn split(blob: &[u8]) -> Vec<Part<&[u8]>> {
    let (mut parts, mut cut, mut next) = (Vec::new(), 0, EMPTY_BYTES);
    while let Some(object) = object_at(blob, next) {
        next = object.end.next_multiple_of(4);
        if object.len() >= LEAST_BODY_BYTES {
            parts.push(Part { head: &blob[cut..object.start], body: &blob[object.clone()] });
            cut = object.end;
        }
    }
    parts.push(Part { head: &blob[cut..], body: &[] });
    parts
}

/// Where an object's data is. It follows a type, the size of its key, its own size, the key, and padding to 8 bytes.
fn object_at(blob: &[u8], start: usize) -> Option<std::ops::Range<usize>> {
    #[allow(clippy::host_endian_bytes, reason = "a driver in this process wrote it")]
    let size = |at: usize| Some(u32::from_ne_bytes(*blob.get(start + at..)?.first_chunk()?) as usize);
    let data = size(4)?.checked_add(start + 12)?.checked_next_multiple_of(8)?;
    Some(data..data.checked_add(size(8)?)?).filter(|object| object.end <= blob.len())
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
