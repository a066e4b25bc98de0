//! The bytes that stores and packs have in common. `docs/format.md` lays them out.

mod checksum;
pub(crate) mod codec;
pub(crate) mod dictionary;
pub(crate) mod frame;
pub(crate) mod labels;
pub(crate) mod record;
pub(crate) mod slot;
pub(crate) mod table;
pub(crate) mod training;

pub(crate) use checksum::{checksum, copy_with_checksum};

pub(crate) fn words_to_bytes(words: impl IntoIterator<Item = u64>) -> Vec<u8> {
    words.into_iter().map(u64::to_le_bytes).collect::<Vec<_>>().into_flattened()
}

pub(crate) fn words(bytes: &[u8]) -> impl ExactSizeIterator<Item = u64> {
    bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes)
}

/// Splits `N` little-endian words off the front of `bytes`.
#[inline]
pub(crate) fn split_words<const N: usize>(bytes: &[u8]) -> Option<([u64; N], &[u8])> {
    let (head, rest) = bytes.split_at_checked(N * 8)?;
    let head = head.as_chunks().0;
    Some((std::array::from_fn(|index| u64::from_le_bytes(head[index])), rest))
}
