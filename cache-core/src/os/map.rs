//! Read-only maps of files that are never shrunk.
#![allow(unsafe_code)]

use super::File;
use memmap2::{MmapOptions, MmapRaw};
use std::ops::Range;
use std::os::fd::{AsFd, AsRawFd};

/// A shared, read-only map. It may reach past the end of its file, so before touching a range
/// the caller checks that the file is still that long.
pub(crate) struct Map(MmapRaw);

impl Map {
    /// `None` if the system refuses, in which case the caller reads instead.
    pub fn new(file: &File, len: u64) -> Option<Map> {
        let mut options = MmapOptions::new();
        options.len(len.try_into().ok()?);
        options.map_raw_read_only(file.as_fd().as_raw_fd()).ok().map(Map)
    }

    pub fn len(&self) -> u64 {
        self.0.len() as u64
    }

    /// Bytes of an append-only file.
    pub fn bytes(&self, range: Range<usize>) -> &[u8] {
        assert!(range.start <= range.end && range.end <= self.0.len());
        // SAFETY: the range lies inside the map, which lives as long as the borrow. The store
        // writes each byte of a segment once, before it publishes where that byte is.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().add(range.start), range.len()) }
    }

    /// Asks the processor to fetch a range. That cannot fault, so it may come before the check of
    /// the file's length, and the memory arrives during the system call.
    #[inline]
    pub fn prefetch(&self, range: Range<usize>) {
        #[cfg(target_arch = "x86_64")]
        for offset in range.step_by(64) {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            // SAFETY: every x86-64 processor has the instruction, and any address will do.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(self.0.as_ptr().wrapping_add(offset).cast()) };
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = range;
    }

    /// A little-endian word of a file that other processes overwrite in place.
    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        assert!(index < self.0.len() / 8);
        // SAFETY: in range, and aligned because a map starts on a page. The read is volatile, so
        // a write by the kernel can only tear the value, which the slot's checksum then shows.
        u64::from_le(unsafe { self.0.as_ptr().cast::<u64>().add(index).read_volatile() })
    }
}
