//! A record: the payload, then the key, then a trailer.
//!
//! The payload comes first so that one read puts a value where its caller wants it, and so that
//! a borrowed value is aligned. The trailer's last four bytes check the key and the trailer;
//! its first eight check the value, after decompression.

use super::slot::{Slot, Tag};
use super::{checksum, split_words};
use crate::os::File;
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
    /// The system lacks memory or descriptors, say. The record may be fine.
    Unavailable(io::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Fault {
        let lost = error.kind() == io::ErrorKind::NotFound || error.raw_os_error() == Some(libc::EIO);
        if lost { Fault::Damaged } else { Fault::Unavailable(error) }
    }
}

/// Turns damage into `None`, for work that goes on past it.
pub(crate) fn if_intact<T>(result: Result<T, Fault>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Fault::Damaged) => Ok(None),
        Err(Fault::Unavailable(error)) => Err(error),
    }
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
    /// The value must be within [`MAX_VALUE_BYTES`].
    pub fn plain(value: &[u8], compile_micros: u32) -> Trailer {
        Trailer {
            value_checksum: checksum(0, value),
            value_len: value.len() as u32,
            compile_micros,
            encoding: Encoding::Plain,
        }
    }

    /// Whether a value of this length and checksum is the one that was put.
    pub fn describes(&self, len: usize, checksum: u64) -> bool {
        len == self.value_len as usize && checksum == self.value_checksum
    }

    /// What follows a payload of `payload_len` bytes: the key and this trailer.
    pub fn suffix(&self, tag: Tag, key: &[u8], payload_len: usize) -> Vec<u8> {
        let mut suffix = Vec::with_capacity(key.len() + TRAILER_BYTES);
        suffix.extend(key);
        suffix.extend(self.value_checksum.to_le_bytes());
        suffix.extend(self.value_len.to_le_bytes());
        suffix.extend(self.compile_micros.to_le_bytes());
        suffix.extend((key.len() as u32 | u32::from(self.encoding.to_byte()) << 24).to_le_bytes());
        suffix.extend(suffix_check(tag, payload_len, &suffix).to_le_bytes());
        suffix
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
    /// `bytes` are the last bytes of `slot`'s record: all of them, or at least its suffix.
    pub fn parse(bytes: B, slot: &Slot) -> Result<Self, Fault> {
        let (key_start, trailer) = parse_suffix(bytes.as_ref(), slot).ok_or(Fault::Damaged)?;
        Ok(Record { bytes, key_start, trailer })
    }

    fn bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    pub fn payload(&self) -> &[u8] {
        &self.bytes()[..self.key_start]
    }

    pub fn key(&self) -> &[u8] {
        &self.bytes()[self.key_start..self.bytes().len() - TRAILER_BYTES]
    }
}

fn parse_suffix(bytes: &[u8], slot: &Slot) -> Option<(usize, Trailer)> {
    let key_end = bytes.len().checked_sub(TRAILER_BYTES)?;
    let ([value_checksum, lengths, last], _) = split_words(&bytes[key_end..])?;
    let key_start = key_end.checked_sub(last as usize & MAX_KEY_BYTES)?;
    let payload_len = (slot.len as usize).checked_sub(bytes.len() - key_start)?;
    let encoding = Encoding::from_byte((last >> 24) as u8)?;
    let trailer =
        Trailer { value_checksum, value_len: lengths as u32, compile_micros: (lengths >> 32) as u32, encoding };
    let intact = suffix_check(slot.tag, payload_len, &bytes[key_start..bytes.len() - 4]) == (last >> 32) as u32;
    (intact && trailer.value_len as usize <= MAX_VALUE_BYTES).then_some((key_start, trailer))
}

impl Record {
    pub fn read(file: &File, offset: u64, slot: &Slot) -> Result<Record, Fault> {
        Record::read_last(file, offset, slot, slot.len)
    }

    /// Reads the key and the trailer, and as a rule not the payload.
    pub fn read_suffix(file: &File, offset: u64, slot: &Slot) -> Result<Record, Fault> {
        const USUALLY_ENOUGH: u32 = 128;
        Record::read_last(file, offset, slot, slot.len.min(USUALLY_ENOUGH))
            .or_else(|_| Record::read(file, offset, slot))
    }

    fn read_last(file: &File, offset: u64, slot: &Slot, len: u32) -> Result<Record, Fault> {
        const CHECK_FIRST: u32 = 1 << 20;
        let end = offset.saturating_add(slot.len.into());
        if slot.len as usize > MAX_RECORD_BYTES || end > i64::MAX as u64 || len > CHECK_FIRST && end > file.len()? {
            return Err(Fault::Damaged);
        }
        let bytes = file.read_at(end - u64::from(len), len as usize)?;
        if bytes.len() < len as usize {
            return Err(Fault::Damaged);
        }
        Record::parse(bytes, slot)
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    pub fn into_payload(mut self) -> Vec<u8> {
        self.bytes.truncate(self.key_start);
        self.bytes
    }
}
