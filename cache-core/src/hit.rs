//! A value that a lookup found.

use crate::vfs::Map;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

/// A checked value: borrowed from the store's map where it lies there uncompressed, else owned.
///
/// It stays valid and unchanged for as long as it is held, whatever is put, evicted or purged
/// meanwhile, and also after the store is closed. While it is borrowed, the disk space of its
/// segment cannot be freed.
#[derive(Clone)]
pub struct Hit(Bytes);

#[derive(Clone)]
enum Bytes {
    Mapped(Arc<Map>, Range<usize>),
    Owned(Vec<u8>),
}

impl Hit {
    pub(crate) fn mapped(map: Arc<Map>, range: Range<usize>) -> Hit {
        Hit(Bytes::Mapped(map, range))
    }

    pub(crate) fn owned(value: Vec<u8>) -> Hit {
        Hit(Bytes::Owned(value))
    }

    /// Whether the bytes lie in the map. If so, they are aligned to eight.
    pub fn is_borrowed(&self) -> bool {
        matches!(self.0, Bytes::Mapped(..))
    }

    /// The bytes, copied only if they are borrowed.
    #[inline]
    pub fn into_vec(self) -> Vec<u8> {
        match self.0 {
            Bytes::Mapped(..) => self.to_vec(),
            Bytes::Owned(value) => value,
        }
    }
}

impl Deref for Hit {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            Bytes::Mapped(map, range) => map.bytes(range.clone()),
            Bytes::Owned(value) => value,
        }
    }
}

impl AsRef<[u8]> for Hit {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl fmt::Debug for Hit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hit").field("len", &self.len()).field("borrowed", &self.is_borrowed()).finish()
    }
}
