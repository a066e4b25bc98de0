//! Turns values into payloads and back, with zstd.

use super::dictionary::Dictionary;
use super::record::{Encoding, Fault, Record, Trailer};
use super::tag::Tag;
use crate::host;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex};
use zstd_safe::{CCtx, CParameter, DCtx, ParamSwitch};

/// Decompression contexts, which cost as much to make as a small entry costs to decompress.
#[derive(Default)]
pub(crate) struct Decoders(Mutex<Vec<DCtx<'static>>>);

impl Decoders {
    const KEPT: usize = 8;

    /// The record's value, checked.
    #[inline(always)]
    pub fn decode(
        &self,
        record: Record,
        dictionary: impl FnOnce() -> Result<Arc<Dictionary>, Fault>,
    ) -> Result<Vec<u8>, Fault> {
        let trailer = record.trailer;
        let value = match trailer.encoding {
            Encoding::Plain => record.into_payload(),
            Encoding::Zstd { dictionary: false, .. } => self.decompress(&record, None)?,
            Encoding::Zstd { dictionary: true, .. } => self.decompress(&record, Some(dictionary()?))?,
        };
        if trailer.describes(&value) { Ok(value) } else { Err(Fault::Damaged) }
    }

    fn decompress(&self, record: &Record, dictionary: Option<Arc<Dictionary>>) -> Result<Vec<u8>, Fault> {
        // A zstd block takes at least four bytes and gives at most 128 KiB.
        let len = record.trailer.value_len as usize;
        if len >> 15 > record.payload().len() {
            return Err(Fault::Damaged);
        }
        let mut value = host::with_capacity(len)?;
        let kept = host::lock(&self.0).pop();
        let mut context = kept.or_else(DCtx::try_create).ok_or_else(out_of_memory)?;
        let result = match dictionary {
            Some(dictionary) => context.decompress_using_ddict(&mut value, record.payload(), dictionary.for_decoding()),
            None => context.decompress(&mut value, record.payload()),
        };
        let mut kept = host::lock(&self.0);
        if kept.len() < Decoders::KEPT {
            kept.push(context);
        }
        result.map(|_| value).map_err(|_| Fault::Damaged)
    }
}

/// How hard to compress.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// Quick to read, for a store with room to spare.
    Loose,
    /// For a store that is filling up.
    Tight,
    /// When somebody asked for small files.
    Thorough,
}

impl Effort {
    fn parameters(self) -> &'static [CParameter] {
        match self {
            // Long matches and plain literals take a fifth more room, and a third less time to read.
            Effort::Loose => &[
                CParameter::CompressionLevel(3),
                CParameter::MinMatch(7),
                CParameter::LiteralCompressionMode(ParamSwitch::Disable),
            ],
            Effort::Tight | Effort::Thorough => &[CParameter::CompressionLevel(9)],
        }
    }
}

pub(crate) struct Encoder {
    context: CCtx<'static>,
    encoding: Encoding,
    payload: Vec<u8>,
}

impl Encoder {
    pub fn new(effort: Effort, dictionary: Option<&[u8]>) -> io::Result<Encoder> {
        let mut context = CCtx::try_create().ok_or_else(out_of_memory)?;
        // The trailer has the length and a checksum, and the slot names the dictionary.
        let common = [CParameter::ContentSizeFlag(false), CParameter::DictIdFlag(false)];
        for parameter in common.iter().chain(effort.parameters()) {
            context.set_parameter(*parameter).map_err(zstd_error)?;
        }
        dictionary.map(|bytes| context.load_dictionary(bytes)).transpose().map_err(zstd_error)?;
        let encoding = Encoding::Zstd { dictionary: dictionary.is_some(), loose: effort == Effort::Loose };
        Ok(Encoder { context, encoding, payload: Vec::new() })
    }

    /// The record for `value`: compressed, unless that gains next to nothing.
    pub fn encode(&mut self, tag: Tag, key: &[u8], value: &[u8], trailer: Trailer) -> io::Result<Vec<u8>> {
        self.payload.clear();
        self.payload.try_reserve(zstd_safe::compress_bound(value.len()))?;
        let worthwhile = tag.is_compressible()
            && self.context.compress2(&mut self.payload, value).map_err(zstd_error)? < value.len() - value.len() / 32;
        let (payload, encoding) =
            if worthwhile { (&self.payload[..], self.encoding) } else { (value, Encoding::Plain) };
        host::concat(&[payload, &Trailer { encoding, ..trailer }.suffix(tag, key, payload.len())?])
    }
}

fn out_of_memory() -> io::Error {
    ErrorKind::OutOfMemory.into()
}

fn zstd_error(code: usize) -> io::Error {
    io::Error::other(zstd_safe::get_error_name(code))
}
