//! XXH3, 64 bits.

#[cfg(target_arch = "x86_64")]
mod avx2;

use std::io;

#[inline]
pub(crate) fn checksum(seed: u64, bytes: &[u8]) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if seed == 0
        && let Some(sum) = avx2::sum(bytes)
    {
        return sum;
    }
    xxhash_rust::xxh3::xxh3_64_with_seed(bytes, seed)
}

/// A copy of `bytes`, and the copy's checksum with seed 0. Running out of memory is an error, and not
/// the end of the host.
#[inline]
pub(crate) fn copy_with_checksum(bytes: &[u8]) -> io::Result<(Vec<u8>, u64)> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(bytes.len())?;
    #[cfg(target_arch = "x86_64")]
    if let Some(sum) = avx2::sum_and_copy(bytes, &mut copy) {
        return Ok((copy, sum));
    }
    copy.extend_from_slice(bytes);
    let sum = checksum(0, &copy);
    Ok((copy, sum))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_and_alignment_gives_the_sum_that_the_library_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let bytes: Vec<_> = std::iter::repeat_with(|| random.u8(..)).take(1 << 20).collect();
        // The longest comes first, so that the rest are past asking for AVX2.
        for len in [1_000_000, 65_536].into_iter().chain(0..4200) {
            let input = &bytes[random.usize(..64)..][..len];
            let expected = xxhash_rust::xxh3::xxh3_64(input);
            assert_eq!(checksum(0, input), expected, "{len} bytes");
            assert!(copy_with_checksum(input).unwrap() == (input.to_vec(), expected), "{len} bytes");
        }
    }
}
