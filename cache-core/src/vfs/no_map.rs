//! For systems where a borrowed hit is a copy. Only Linux can bring a map into memory in a way that gives an error
//! where the disk fails. Elsewhere that would end the host.

use std::ops::Range;

pub(crate) enum Map {}

impl Map {
    pub fn len(&self) -> u64 {
        match *self {}
    }

    pub fn load(&self, _: Range<usize>) -> bool {
        match *self {}
    }

    pub fn bytes(&self, _: Range<usize>) -> &[u8] {
        match *self {}
    }
}
