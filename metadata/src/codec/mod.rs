//! The stored form of a program: a header, all its text, its records, then its binaries.

mod sections;
mod types;
mod wire;

use bytes::Bytes;
use shadercache_blob::{Error, ErrorKind, Reader, Writer};

use crate::{Invalid, Key, Program};
use sections::BINARY_ALIGNMENT;
pub(crate) use sections::{Decoder, Encoder, Taken};
pub(crate) use wire::Wire;

const MAGIC: &[u8; 4] = b"SCPM";
/// The version of the encoded form. It is part of every key.
pub const FORMAT_VERSION: u8 = 1;

/// Why bytes are not the program that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// They do not start as an encoded program does.
    #[error("not an encoded program")]
    NotAProgram,
    /// Another release wrote them.
    #[error("the program has format version {0}, and this release reads version {FORMAT_VERSION}")]
    Version(u8),
    /// They hold the program of another key.
    #[error("the program belongs to key {0}")]
    WrongKey(Key),
    /// They do not follow the format.
    #[error("malformed program: {0}")]
    Malformed(#[from] Error),
    /// They follow the format, but the records contradict each other.
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

impl Program {
    /// Validates the program and returns its stored form, which names `key`. Equal programs give equal bytes.
    pub fn encode(&self, key: &Key) -> Result<Vec<u8>, Invalid> {
        self.validate()?;
        let mut encoder = Encoder::default();
        self.put(&mut encoder);
        let Encoder { records, text, binaries, .. } = encoder;
        let binary_bytes: usize = binaries.iter().map(|binary| binary.len() + BINARY_ALIGNMENT).sum();
        let mut blob = Writer::with_capacity(64 + text.len() + records.position() + binary_bytes);
        blob.raw(MAGIC);
        blob.u8(FORMAT_VERSION);
        blob.bytes(key);
        blob.str(&text);
        blob.count(records.position());
        blob.raw(records.as_bytes());
        for binary in &binaries {
            blob.align(BINARY_ALIGNMENT);
            blob.raw(binary);
        }
        Ok(blob.into_bytes())
    }

    /// Decodes and validates the program stored under `key`.
    ///
    /// `bytes` can be a `Vec` or a hit borrowed from the store. Binaries are not copied: they keep `bytes` alive.
    pub fn decode(bytes: impl AsRef<[u8]> + Send + 'static, key: &[u8]) -> Result<Self, DecodeError> {
        Self::decode_shared(&Bytes::from_owner(bytes), key)
    }

    /// The key that an encoded program names.
    pub fn encoded_key(bytes: &[u8]) -> Result<Key, DecodeError> {
        read_header(&mut Reader::new(bytes))
    }

    /// The info log of an encoded program, without decoding or checking the rest.
    pub fn encoded_log(bytes: &[u8]) -> Result<&str, DecodeError> {
        let mut reader = Reader::new(bytes);
        read_header(&mut reader)?;
        let text = reader.bytes()?;
        let text_start = reader.position() - text.len();
        reader.count(1)?;
        // The log is the first field, so its length follows the mask and its bytes start the text.
        let len = if reader.varint()? & 1 == 0 { 0 } else { reader.varint()? };
        let log = usize::try_from(len).ok().and_then(|len| text.get(..len));
        let log = log.ok_or_else(|| reader.fault(ErrorKind::CountTooLarge))?;
        Ok(std::str::from_utf8(log).map_err(|_| ErrorKind::NotUtf8.at(text_start))?)
    }

    fn decode_shared(blob: &Bytes, key: &[u8]) -> Result<Self, DecodeError> {
        let mut sections = Reader::new(blob);
        let stored_key = read_header(&mut sections)?;
        if *stored_key != *key {
            return Err(DecodeError::WrongKey(stored_key));
        }
        let text = sections.str()?;
        let text_end = sections.position();
        let record_bytes = sections.bytes()?.len();
        // Reading from the start of the blob keeps the offsets in errors absolute.
        let mut records = Reader::new(&blob[..sections.position()]);
        records.raw(sections.position() - record_bytes)?;

        let mut decoder =
            Decoder { records, text, binaries: sections, blob, structs: Vec::new(), depth: 0, deepest: 0 };
        let mut program = Self::default();
        program.take(&mut decoder)?;
        decoder.records.finish()?;
        decoder.binaries.finish()?;
        if !decoder.text.is_empty() {
            return Err(ErrorKind::TrailingBytes.at(text_end - decoder.text.len()).into());
        }
        decoder.check_structs_are_distinct()?;
        program.validate()?;
        Ok(program)
    }
}

fn read_header(reader: &mut Reader<'_>) -> Result<Key, DecodeError> {
    if reader.array() != Ok(MAGIC) {
        return Err(DecodeError::NotAProgram);
    }
    match reader.u8()? {
        FORMAT_VERSION => Ok(wire::read_key(reader)?),
        other => Err(DecodeError::Version(other)),
    }
}
