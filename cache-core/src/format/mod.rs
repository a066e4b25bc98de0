//! The bytes of stores and packs. `docs/format.md` lays them out.

pub(crate) mod codec;
pub(crate) mod dictionary;
pub(crate) mod frame;
pub(crate) mod record;
pub(crate) mod slot;
pub(crate) mod tag;
pub(crate) mod training;
pub(crate) mod v1;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// XXH3, 64 bits.
#[inline]
pub(crate) fn checksum(seed: u64, bytes: &[u8]) -> u64 {
    // twox-hash asks the processor whether it has AVX2, which in a virtual machine takes as long as hashing this.
    const BYTES_BEFORE_ASKING: usize = 512 << 10;
    static HASHED: AtomicUsize = AtomicUsize::new(0);
    match seed {
        _ if HASHED.load(Relaxed) < BYTES_BEFORE_ASKING
            && HASHED.fetch_add(bytes.len(), Relaxed) + bytes.len() < BYTES_BEFORE_ASKING =>
        {
            xxhash_rust::xxh3::xxh3_64_with_seed(bytes, seed)
        }
        0 => twox_hash::XxHash3_64::oneshot(bytes),
        _ => twox_hash::XxHash3_64::oneshot_with_seed(seed, bytes),
    }
}

pub(crate) fn words_to_bytes(words: impl IntoIterator<Item = u64>) -> Vec<u8> {
    words.into_iter().map(u64::to_le_bytes).collect::<Vec<_>>().into_flattened()
}

/// The little-endian word that `bytes` begin with. They must have one.
#[inline]
pub(crate) fn word(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(*bytes.first_chunk().expect("the caller has checked the length"))
}

pub(crate) fn words(bytes: &[u8]) -> impl ExactSizeIterator<Item = u64> {
    bytes.chunks_exact(8).map(word)
}

/// Splits `N` little-endian words off the front of `bytes`.
#[inline]
pub(crate) fn split_words<const N: usize>(bytes: &[u8]) -> Option<([u64; N], &[u8])> {
    let (head, rest) = bytes.split_at_checked(N * 8)?;
    Some((std::array::from_fn(|index| word(&head[index * 8..])), rest))
}

/// Sixteen bits over a slot's words, cheap enough for a scan of millions.
#[inline]
fn short_check<const N: usize>(words: [u64; N]) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |sum: u64, word: u64| (sum.rotate_left(32) ^ word).wrapping_mul(ODD);
    words.into_iter().chain([0]).reduce(mix).unwrap_or(0) >> 48
}

/// The name of a driver or an application as it is stored: cut to 255 bytes.
pub(crate) fn shortened(name: &str) -> &str {
    (0..=name.len().min(255)).rev().find_map(|end| name.get(..end)).unwrap_or("")
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}
