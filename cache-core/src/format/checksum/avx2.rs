//! XXH3 of a long input with seed 0, which can copy the input as it goes.
//!
//! A hit waits for memory while it copies, and no library hashes during that wait. Doing so takes a
//! twentieth off a warm start. The tests hold this to the library's sums.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::{MaybeUninit, transmute};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Shorter inputs are hashed in other ways.
const MIN_BYTES: usize = 241;
const STRIPE_BYTES: usize = 64;
const BLOCK_STRIPES: usize = 16;
const PREFETCH_BYTES: usize = 4 << 10;

// These are from the specification of XXH3.
static SECRET: [u8; 192] = xxhash_rust::const_xxh3::const_custom_default_secret(0);
const PRIME32_1: u64 = 0x9e37_79b1;
const PRIME64_1: u64 = 0x9e37_79b1_85eb_ca87;
const FIRST_LANES: [u64; 8] = [
    0xc2b2_ae3d,
    PRIME64_1,
    0xc2b2_ae3d_27d4_eb4f,
    0x1656_67b1_9e37_79f9,
    0x85eb_ca77_c2b2_ae63,
    0x85eb_ca77,
    0x27d4_eb2f_1656_67c5,
    PRIME32_1,
];

type Stripe = [__m256i; 2];

#[inline]
fn can_take(bytes: &[u8]) -> bool {
    /// Asking the processor for AVX2 takes 16 µs in a virtual machine: a sixth of the time to a first
    /// hit, and more than AVX2 saves on this many bytes.
    const BYTES_BEFORE_ASKING: usize = 256 << 10;
    static SO_FAR: AtomicUsize = AtomicUsize::new(0);
    let is_worth_asking = || {
        SO_FAR.load(Relaxed) >= BYTES_BEFORE_ASKING
            || SO_FAR.fetch_add(bytes.len(), Relaxed) + bytes.len() >= BYTES_BEFORE_ASKING
    };
    bytes.len() >= MIN_BYTES && is_worth_asking() && is_x86_feature_detected!("avx2")
}

/// `None` if the input is short, or the processor lacks AVX2.
#[inline]
pub fn sum(bytes: &[u8]) -> Option<u64> {
    // SAFETY: the processor has AVX2.
    can_take(bytes).then(|| unsafe { hash(bytes, |_, _| {}) })
}

/// As [`sum`], and appends the input to `copy`, which has room for it.
#[inline]
pub fn sum_and_copy(bytes: &[u8], copy: &mut Vec<u8>) -> Option<u64> {
    let room = &mut copy.spare_capacity_mut()[..bytes.len()];
    let keep = |at: usize, stripe: Stripe| {
        let place: &mut [MaybeUninit<u8>] = &mut room[at..][..STRIPE_BYTES];
        // SAFETY: the place is as long as a stripe.
        unsafe { place.as_mut_ptr().cast::<Stripe>().write_unaligned(stripe) };
    };
    // SAFETY: the processor has AVX2.
    let sum = can_take(bytes).then(|| unsafe { hash(bytes, keep) })?;
    // SAFETY: the stripes have covered the whole input.
    unsafe { copy.set_len(copy.len() + bytes.len()) };
    Some(sum)
}

/// Gives `keep` each stripe and its offset. The last one overlaps the one before.
#[target_feature(enable = "avx2")]
fn hash(bytes: &[u8], mut keep: impl FnMut(usize, Stripe)) -> u64 {
    let mut absorb = |lanes: &mut Stripe, input: &[u8; STRIPE_BYTES], at: usize, secret_at: usize| {
        _mm_prefetch::<_MM_HINT_T0>(input.as_ptr().wrapping_add(PREFETCH_BYTES).cast());
        let (data, key) = (stripe(input), stripe(&SECRET[secret_at..]));
        keep(at, data);
        for half in 0..2 {
            let keyed = _mm256_xor_si256(data[half], key[half]);
            let product = _mm256_mul_epu32(keyed, _mm256_srli_epi64::<32>(keyed));
            let neighbours = _mm256_shuffle_epi32::<0b01_00_11_10>(data[half]);
            lanes[half] = _mm256_add_epi64(lanes[half], _mm256_add_epi64(product, neighbours));
        }
    };
    let mut lanes = stripe(FIRST_LANES.map(u64::to_le_bytes).as_flattened());
    let (blocks, rest) = bytes[..bytes.len() - 1].as_chunks().0.as_chunks::<BLOCK_STRIPES>();
    let mut at = 0;
    for block in blocks {
        for (index, input) in block.iter().enumerate() {
            absorb(&mut lanes, input, at + index * STRIPE_BYTES, 8 * index);
        }
        at += BLOCK_STRIPES * STRIPE_BYTES;
        scramble(&mut lanes);
    }
    for (index, input) in rest.iter().enumerate() {
        absorb(&mut lanes, input, at + index * STRIPE_BYTES, 8 * index);
    }
    let last = bytes.last_chunk().expect("the input is long");
    absorb(&mut lanes, last, bytes.len() - STRIPE_BYTES, SECRET.len() - STRIPE_BYTES - 7);
    merge(lanes, bytes.len())
}

#[inline]
fn stripe(bytes: &[u8]) -> Stripe {
    // SAFETY: any 64 bytes are two vectors.
    unsafe { transmute::<[u8; STRIPE_BYTES], Stripe>(*bytes.first_chunk().expect("a stripe is left")) }
}

#[inline]
#[target_feature(enable = "avx2")]
fn scramble(lanes: &mut Stripe) {
    let prime = _mm256_set1_epi64x(PRIME32_1.cast_signed());
    for (lane, key) in lanes.iter_mut().zip(stripe(&SECRET[SECRET.len() - STRIPE_BYTES..])) {
        let mixed = _mm256_xor_si256(_mm256_xor_si256(*lane, _mm256_srli_epi64::<47>(*lane)), key);
        let high = _mm256_mul_epu32(_mm256_srli_epi64::<32>(mixed), prime);
        *lane = _mm256_add_epi64(_mm256_mul_epu32(mixed, prime), _mm256_slli_epi64::<32>(high));
    }
}

#[inline]
fn merge(lanes: Stripe, len: usize) -> u64 {
    // SAFETY: two vectors are eight words.
    let [lanes, keys] = [lanes, stripe(&SECRET[11..])].map(|stripe| unsafe { transmute::<Stripe, [u64; 8]>(stripe) });
    let folded = [0, 2, 4, 6].map(|lane| {
        let product = u128::from(lanes[lane] ^ keys[lane]) * u128::from(lanes[lane + 1] ^ keys[lane + 1]);
        product as u64 ^ (product >> 64) as u64
    });
    let sum = folded.into_iter().fold((len as u64).wrapping_mul(PRIME64_1), u64::wrapping_add);
    let sum = (sum ^ sum >> 37).wrapping_mul(0x1656_6791_9e37_79f9);
    sum ^ sum >> 32
}
