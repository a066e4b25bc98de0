//! Trains a zstd dictionary on sample values.
#![allow(unsafe_code)]

use crate::host;
use std::io;
use zstd_safe::zstd_sys;

/// A launch's first hit on an aged entry has to load the dictionary.
pub(crate) const QUICK_BYTES: usize = 112 << 10;
/// For a store in which room counts for more than that.
pub(crate) const DENSE_BYTES: usize = 512 << 10;
/// The bytes of samples that are wanted for each byte of a dictionary, and at least.
const SAMPLES_PER_BYTE: usize = 10;
const ENOUGH_BYTES: usize = 4 << 20;
/// The start of a long value stands for the rest, so that one value cannot fill the sample.
const MAX_SAMPLE_BYTES: usize = 64 << 10;
/// With less, a dictionary and its spare copy take more room than they save.
pub(crate) const MIN_BYTES: usize = 1 << 20;
const MIN_SAMPLES: usize = 32;

pub(crate) struct Samples {
    max_dictionary_bytes: usize,
    bytes: Vec<u8>,
    lengths: Vec<usize>,
}

impl Samples {
    pub fn new(max_dictionary_bytes: usize) -> Samples {
        Samples { max_dictionary_bytes, bytes: Vec::new(), lengths: Vec::new() }
    }

    pub fn add(&mut self, value: &[u8]) -> io::Result<()> {
        let sample = &value[..value.len().min(MAX_SAMPLE_BYTES)];
        self.bytes.try_reserve(sample.len())?;
        self.bytes.extend_from_slice(sample);
        host::push(&mut self.lengths, sample.len())
    }

    pub fn is_enough(&self) -> bool {
        self.bytes.len() >= ENOUGH_BYTES.max(SAMPLES_PER_BYTE * self.max_dictionary_bytes)
            || self.lengths.len() >= 1 << 15
    }

    /// A dictionary, or `None` if the samples are too few to be worth one.
    pub fn train(&self) -> Option<Vec<u8>> {
        if self.bytes.len() < MIN_BYTES || self.lengths.len() < MIN_SAMPLES {
            return None;
        }
        // Samples that ran out are all there is so far, and may be all there will be.
        let supported = self.bytes.len() / if self.is_enough() { SAMPLES_PER_BYTE } else { 32 };
        let mut dictionary = host::with_capacity(self.max_dictionary_bytes.min(supported)).ok()?;
        dictionary.resize(self.max_dictionary_bytes.min(supported), 0u8);
        // Fixed parameters: zstd's safe entry point searches for the best, at five times the cost.
        let parameters = zstd_sys::ZDICT_fastCover_params_t {
            k: 1024,
            d: 8,
            f: 20,
            steps: 0,
            nbThreads: 1,
            splitPoint: 1.0,
            accel: 1,
            shrinkDict: 0,
            shrinkDictMaxRegression: 0,
            zParams: zstd_sys::ZDICT_params_t { compressionLevel: 0, notificationLevel: 0, dictID: 0 },
        };
        // SAFETY: each pointer comes with its vector's length, and `lengths` sums to `bytes.len()`.
        let len = unsafe {
            zstd_sys::ZDICT_trainFromBuffer_fastCover(
                dictionary.as_mut_ptr().cast(),
                dictionary.len(),
                self.bytes.as_ptr().cast(),
                self.lengths.as_ptr(),
                self.lengths.len() as u32,
                parameters,
            )
        };
        // Error codes are the largest values of the type.
        (len <= dictionary.len()).then(|| {
            dictionary.truncate(len);
            dictionary
        })
    }
}
