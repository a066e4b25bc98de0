//! Read-only maps, for borrowed hits alone.
#![allow(unsafe_code)]

use memmap2::{Advice, MmapOptions, MmapRaw};
use std::fs::File;
use std::ops::Range;

/// A shared, read-only map. It may reach past the end of its file.
pub(crate) struct Map(MmapRaw);

impl Map {
    pub(super) fn new(file: &File, len: u64) -> Option<Map> {
        MmapOptions::new().len(len.try_into().ok()?).map_raw_read_only(file).ok().map(Map)
    }

    pub fn len(&self) -> u64 {
        self.0.len() as u64
    }

    /// Brings a range into memory. Where touching it would raise `SIGBUS`, this gives false.
    pub fn load(&self, range: Range<usize>) -> bool {
        range.end <= self.0.len() && self.0.advise_range(Advice::PopulateRead, range.start, range.len()).is_ok()
    }

    /// Bytes of a record that has been [loaded](Map::load).
    pub fn bytes(&self, range: Range<usize>) -> &[u8] {
        assert!(range.start <= range.end && range.end <= self.0.len());
        // SAFETY: the range lies inside the map, which lives as long as the borrow. The store
        // never changes a record once it has published where that is.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().add(range.start), range.len()) }
    }
}
