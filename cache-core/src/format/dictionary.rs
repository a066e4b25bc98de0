//! A zstd dictionary, as stores and packs keep it: in two frames.

use super::frame;
use super::training::DENSE_BYTES;
use crate::vfs::File;
use std::io;
use std::ops::Range;
use zstd_safe::{CDict, DDict};

struct Stored {
    frames: Vec<u8>,
    body: Range<usize>,
}

self_cell::self_cell!(
    /// zstd refers to the bytes where they were read: a copy would double the time to load them.
    pub(crate) struct Dictionary {
        owner: Stored,
        #[covariant]
        dependent: DDict,
    }
);

impl Dictionary {
    /// From the frames at `start`, which are `len` bytes together. `None` if neither is usable.
    pub fn read(file: &dyn File, start: u64, len: u64) -> io::Result<Option<Dictionary>> {
        let both = len.min(2 * (DENSE_BYTES + frame::OVERHEAD) as u64) as usize;
        match Dictionary::parse(file.read_vec(start, both / 2)?) {
            None => Ok(Dictionary::parse(file.read_vec(start, both)?)),
            first => Ok(first),
        }
    }

    fn parse(frames: Vec<u8>) -> Option<Dictionary> {
        let body = frame::intact(&frames).next()?;
        let start = std::ptr::from_ref(body.first()?).addr() - frames.as_ptr().addr();
        let stored = Stored { body: start..start + body.len(), frames };
        Dictionary::try_new(stored, |stored| DDict::try_create_by_reference(stored.bytes()).ok_or(())).ok()
    }

    pub fn for_decoding(&self) -> &DDict<'_> {
        self.borrow_dependent()
    }

    pub fn bytes(&self) -> &[u8] {
        self.borrow_owner().bytes()
    }

    /// `None` if zstd, which checks more for this, refuses it.
    pub fn for_encoding(&self) -> Option<&[u8]> {
        Some(self.bytes()).filter(|bytes| CDict::try_create_by_reference(bytes, 1).is_some())
    }
}

impl Stored {
    fn bytes(&self) -> &[u8] {
        &self.frames[self.body.clone()]
    }
}
