//! A record: the payload, then the key, then a trailer.
//!
//! The payload comes first so that one read puts a value where its caller wants it, and so that
//! a borrowed value is aligned. The trailer's last four bytes check the key and the trailer;
//! its first eight check the value, after decompression.

use super::tag::Tag;
use super::{checksum, split_words};
use crate::vfs::File;
use crate::{Miss, host};
use std::io;

/// The longest value that can be stored: 1 GiB.
pub const MAX_VALUE_BYTES: usize = 1 << 30;
/// The longest key: one byte short of 16 MiB.
pub const MAX_KEY_BYTES: usize = (1 << 24) - 1;
pub(crate) const ALIGN: u64 = 8;
pub(crate) const TRAILER_BYTES: usize = 24;
const MAX_RECORD_BYTES: usize = MAX_VALUE_BYTES + MAX_KEY_BYTES + TRAILER_BYTES;

/// Why a record gave no value.
#[derive(Debug)]
pub(crate) enum Fault {
    Damaged,
    /// Its file is not there: it has been evicted, or moved.
    Missing,
    /// The system lacks memory or descriptors, say. The record may be fine.
    Unavailable(io::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Fault {
        match error.kind() {
            io::ErrorKind::NotFound => Fault::Missing,
            io::ErrorKind::InvalidData => Fault::Damaged,
            _ => Fault::Unavailable(error),
        }
    }
}

impl Fault {
    pub fn miss(&self) -> Miss {
        match self {
            Fault::Damaged => Miss::Damaged,
            Fault::Missing => Miss::Absent,
            Fault::Unavailable(_) => Miss::Off,
        }
    }
}

/// Turns a record that is lost into `None`, for work that goes on past it.
pub(crate) fn if_intact<T>(result: Result<T, Fault>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Fault::Damaged | Fault::Missing) => Ok(None),
        Err(Fault::Unavailable(error)) => Err(error),
    }
}

/// Where in a file a record lies, and the tag that it must have.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub tag: Tag,
    pub offset: u64,
    pub len: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Plain,
    Zstd {
        /// With the dictionary of the entry's driver, or of its pack.
        dictionary: bool,
        /// For speed of reading, so that compressing it again would save room.
        loose: bool,
    },
}

impl Encoding {
    fn to_byte(self) -> u8 {
        match self {
            Encoding::Plain => 0,
            Encoding::Zstd { dictionary, loose } => 1 | u8::from(dictionary) << 1 | u8::from(loose) << 2,
        }
    }

    fn from_byte(byte: u8) -> Option<Encoding> {
        let zstd = Encoding::Zstd { dictionary: byte & 2 != 0, loose: byte & 4 != 0 };
        [Encoding::Plain, zstd].into_iter().find(|encoding| encoding.to_byte() == byte)
    }

    pub fn is_loose(self) -> bool {
        matches!(self, Encoding::Zstd { loose: true, .. })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Trailer {
    pub value_checksum: u64,
    pub value_len: u32,
    pub compile_micros: u32,
    pub encoding: Encoding,
}

impl Trailer {
    pub fn plain(value: &[u8], compile_micros: u32) -> Trailer {
        Trailer {
            value_checksum: checksum(0, value),
            value_len: value.len() as u32,
            compile_micros,
            encoding: Encoding::Plain,
        }
    }

    /// Whether this is the value that was put.
    pub fn describes(&self, value: &[u8]) -> bool {
        value.len() == self.value_len as usize && checksum(0, value) == self.value_checksum
    }

    /// What follows a payload of `payload_len` bytes: the key and this trailer.
    pub fn suffix(&self, tag: Tag, key: &[u8], payload_len: usize) -> io::Result<Vec<u8>> {
        let mut suffix = host::with_capacity(key.len() + TRAILER_BYTES)?;
        suffix.extend(key);
        suffix.extend(self.value_checksum.to_le_bytes());
        suffix.extend(self.value_len.to_le_bytes());
        suffix.extend(self.compile_micros.to_le_bytes());
        suffix.extend((key.len() as u32 | u32::from(self.encoding.to_byte()) << 24).to_le_bytes());
        suffix.extend(suffix_check(tag, payload_len, &suffix).to_le_bytes());
        Ok(suffix)
    }
}

fn suffix_check(tag: Tag, payload_len: usize, covered: &[u8]) -> u32 {
    checksum(tag.0 ^ payload_len as u64, covered) as u32
}

/// A record, or the end of one, whose key and trailer have been checked.
pub(crate) struct Record<B = Vec<u8>> {
    bytes: B,
    key_start: usize,
    pub trailer: Trailer,
}

impl<B: AsRef<[u8]>> Record<B> {
    /// `bytes` are the last bytes of the record: all of them, or at least its suffix.
    #[inline(always)]
    pub fn parse(bytes: B, extent: Extent) -> Result<Self, Fault> {
        let (key_start, trailer) = parse_suffix(bytes.as_ref(), extent).ok_or(Fault::Damaged)?;
        Ok(Record { bytes, key_start, trailer })
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    pub fn payload(&self) -> &[u8] {
        &self.bytes()[..self.key_start]
    }

    pub fn key(&self) -> &[u8] {
        &self.bytes()[self.key_start..self.bytes().len() - TRAILER_BYTES]
    }
}

#[inline(always)]
fn parse_suffix(bytes: &[u8], extent: Extent) -> Option<(usize, Trailer)> {
    let key_end = bytes.len().checked_sub(TRAILER_BYTES)?;
    let ([value_checksum, lengths, last], _) = split_words(&bytes[key_end..])?;
    let key_start = key_end.checked_sub(last as usize & MAX_KEY_BYTES)?;
    let payload_len = (extent.len as usize).checked_sub(bytes.len() - key_start)?;
    let encoding = Encoding::from_byte((last >> 24) as u8)?;
    let trailer =
        Trailer { value_checksum, value_len: lengths as u32, compile_micros: (lengths >> 32) as u32, encoding };
    let intact = suffix_check(extent.tag, payload_len, &bytes[key_start..bytes.len() - 4]) == (last >> 32) as u32;
    (intact && trailer.value_len as usize <= MAX_VALUE_BYTES).then_some((key_start, trailer))
}

impl Record {
    #[inline(always)]
    pub fn read(file: &dyn File, extent: Extent) -> Result<Record, Fault> {
        Record::read_last(file, extent, extent.len)
    }

    /// Reads the key and the trailer, and as a rule not the payload.
    pub fn read_suffix(file: &dyn File, extent: Extent) -> Result<Record, Fault> {
        const USUALLY_ENOUGH: u32 = 128;
        Record::read_last(file, extent, extent.len.min(USUALLY_ENOUGH)).or_else(|_| Record::read(file, extent))
    }

    #[inline(always)]
    fn read_last(file: &dyn File, extent: Extent, len: u32) -> Result<Record, Fault> {
        const CHECK_FIRST: u32 = 1 << 20;
        let end = extent.offset.saturating_add(extent.len.into());
        if extent.len as usize > MAX_RECORD_BYTES
            || end > i64::MAX as u64
            || len > CHECK_FIRST && end > file.status()?.len
        {
            return Err(Fault::Damaged);
        }
        let bytes = file.read_vec(end - u64::from(len), len as usize)?;
        if bytes.len() < len as usize {
            return Err(Fault::Damaged);
        }
        Record::parse(bytes, extent)
    }

    pub fn into_payload(mut self) -> Vec<u8> {
        self.bytes.truncate(self.key_start);
        self.bytes
    }
}
