//! XXH3, 64 bits.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Up to this length XXH3 uses no vectors.
const MAX_SHORT_BYTES: usize = 240;
/// Asking the processor for AVX2 takes 16 µs in a virtual machine: a sixth of the time to a first hit,
/// and more than AVX2 saves on this many bytes.
const BYTES_BEFORE_ASKING: usize = 256 << 10;

#[inline]
pub(crate) fn checksum(seed: u64, bytes: &[u8]) -> u64 {
    static SO_FAR: AtomicUsize = AtomicUsize::new(0);
    let is_early = || {
        SO_FAR.load(Relaxed) < BYTES_BEFORE_ASKING
            && SO_FAR.fetch_add(bytes.len(), Relaxed) + bytes.len() < BYTES_BEFORE_ASKING
    };
    if bytes.len() > MAX_SHORT_BYTES && is_early() { on_any_processor(seed, bytes) } else { on_this_one(seed, bytes) }
}

#[inline(never)]
fn on_any_processor(seed: u64, bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(bytes, seed)
}

#[inline]
fn on_this_one(seed: u64, bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot_with_seed(seed, bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_give_the_same_sum() {
        let mut random = fastrand::Rng::with_seed(1);
        let bytes: Vec<_> = std::iter::repeat_with(|| random.u8(..)).take(2200).collect();
        for (len, seed) in (0..bytes.len()).flat_map(|len| [(len, 0), (len, random.u64(..))]) {
            assert_eq!(on_any_processor(seed, &bytes[..len]), on_this_one(seed, &bytes[..len]), "{len} bytes");
        }
    }
}
