//! Checksummed frames, for everything on disk that is not a record or a slot.
//!
//! A frame is a length word, a checksum word, and that many bytes. The length carries its own
//! complement, so that a reader can step over damage to the next frame in linear time.

use super::{checksum, split_words, words_to_bytes};

pub(crate) const OVERHEAD: usize = 16;

pub(crate) fn once(body: &[u8]) -> Vec<u8> {
    let len = body.len() as u32;
    let mut frame = words_to_bytes([u64::from(len) | u64::from(!len) << 32, checksum(0, body)]);
    frame.extend_from_slice(body);
    frame
}

/// For what many entries depend on.
pub(crate) fn twice(body: &[u8]) -> Vec<u8> {
    once(body).repeat(2)
}

/// The bodies of the intact frames in `bytes`.
pub(crate) fn intact(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    // A cut-off frame may have a whole one inside the length that it claims, so the search goes
    // on inside it. This bounds the work that made-up lengths could cause.
    let mut budget = bytes.len().saturating_mul(8);
    std::iter::from_fn(move || {
        loop {
            let ([lengths, expected], rest) = split_words(bytes)?;
            let is_length = lengths as u32 == !((lengths >> 32) as u32);
            if let Some((body, after)) = rest.split_at_checked(lengths as u32 as usize).filter(|_| is_length) {
                budget = budget.checked_sub(body.len())?;
                if checksum(0, body) == expected {
                    bytes = after;
                    return Some(body);
                }
            }
            bytes = &bytes[1..];
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_one_damaged_byte_leaves_a_copy_and_the_later_frames() {
        let clean = [twice(b"first"), once(b"second")].concat();
        for at in 0..twice(b"first").len() {
            let mut bytes = clean.clone();
            bytes[at] ^= 0x10;
            assert_eq!(intact(&bytes).collect::<Vec<_>>(), [&b"first"[..], b"second"]);
        }
    }

    #[test]
    fn a_frame_after_a_torn_one_is_found() {
        let bytes = [&once(&[7; 20])[..20], &once(&[9; 40])].concat();
        assert_eq!(intact(&bytes).collect::<Vec<_>>(), [[9; 40]]);
    }
}
