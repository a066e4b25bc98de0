//! The item that all three formats store: the driver's identity, then a compressed payload.

use std::io::{self, Read, Write};

use shadercache_blob::Reader;

use crate::error::Place;
use crate::file::{MAX_ENTRY_BYTES, check_crc};
use crate::{Fault, KEY_WIDTHS};

const MAX_NAME_BYTES: usize = 1024;
const ITEM_VERSION: u8 = 1;
const DRIVER_DATA: u32 = 0;
const GLSL_PROGRAM: u32 = 1;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// What a format's reader reports to.
pub(crate) type Sink<'a> = dyn FnMut(Place<'_>, Result<Entry<'_>, Fault>) + 'a;

/// The driver that wrote an entry. Mesa serves an entry only to an equal one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DriverBuild {
    /// The GPU's name, such as `llvmpipe`.
    pub gpu: String,
    /// Usually a hash of the driver's build id.
    pub id: String,
    /// 4 or 8.
    pub pointer_bytes: u8,
    /// The driver's own options.
    pub flags: u64,
}

impl DriverBuild {
    /// A short name for people, such as `Mesa llvmpipe 3f2a91c0`.
    pub fn label(&self) -> String {
        let id: String = self.id.chars().take(8).collect();
        let width = if self.pointer_bytes == 4 { " (32-bit)" } else { "" };
        format!("Mesa {} {id}{width}", self.gpu)
    }
}

/// One entry, whose checksum has been checked.
#[derive(Debug)]
pub struct Entry<'a> {
    /// 20 or 32 bytes. The single-file format keeps only the first 20 bytes of any key.
    pub key: &'a [u8],
    /// Who wrote it.
    pub driver: DriverBuild,
    /// The payload's size once decompressed.
    pub size: u32,
    /// The size of the whole item, as stored.
    pub stored_bytes: u64,
    shader_keys: &'a [u8],
    key_width: usize,
    compressed: &'a [u8],
}

impl<'a> Entry<'a> {
    /// Reads one item from memory, such as a file of the multi-file format. `key_width` is that of
    /// the Mesa that wrote it: 20 or 32.
    pub fn parse(key: &'a [u8], key_width: usize, item: &'a [u8]) -> Result<Self, Fault> {
        let mut fields = Reader::new(item);
        if fields.u8()? != ITEM_VERSION || !KEY_WIDTHS.contains(&key_width) {
            return Err(Fault::Header);
        }
        let (id, gpu) = (name(&mut fields)?, name(&mut fields)?);
        let pointer_bytes = fields.u8()?;
        let driver = DriverBuild { gpu, id, pointer_bytes, flags: fields.u64()? };
        let identity_bytes = fields.position();
        fields.raw(identity_bytes.next_multiple_of(4) - identity_bytes)?;
        let shaders = match fields.u32()? {
            DRIVER_DATA => 0,
            GLSL_PROGRAM => fields.u32()? as usize,
            _ => return Err(Fault::Header),
        };
        let shader_keys = fields.raw(shaders.saturating_mul(key_width))?;
        let (crc, size, compressed) = (fields.u32()?, fields.u32()?, fields.rest());
        check_crc(compressed, crc)?;
        // The size lies outside the CRC, but a zstd frame repeats it inside.
        if matches!(zstd::zstd_safe::get_frame_content_size(compressed), Ok(Some(own)) if own != u64::from(size)) {
            return Err(Fault::Payload);
        }
        if u64::from(size) > MAX_ENTRY_BYTES {
            return Err(Fault::TooLarge);
        }
        Ok(Self { key, driver, size, stored_bytes: item.len() as u64, shader_keys, key_width, compressed })
    }

    /// For a linked GLSL program, the keys of its shaders.
    pub fn shader_keys(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.shader_keys.chunks_exact(self.key_width)
    }

    /// The bytes that the driver put.
    pub fn decompress(&self) -> Result<Vec<u8>, Fault> {
        let mut payload = Vec::new();
        self.decompress_to(&mut payload).map(|()| payload)
    }

    /// Decompresses the payload without keeping it.
    pub fn verify(&self) -> Result<(), Fault> {
        self.decompress_to(&mut io::sink())
    }

    /// The value that Mesa expects from an `EGL_ANDROID_blob_cache` callback. (Mesa 22.3 differs:
    /// it takes the bare payload.)
    pub fn blob_cache_value(&self) -> Vec<u8> {
        [&self.size.to_le_bytes(), self.compressed].concat()
    }

    fn decompress_to(&self, out: &mut impl Write) -> Result<(), Fault> {
        let size = u64::from(self.size);
        // No field names the codec: builds of Mesa without zstd write zlib.
        let decoder: Box<dyn Read> = if self.compressed.starts_with(&ZSTD_MAGIC) {
            Box::new(zstd::Decoder::with_buffer(self.compressed)?)
        } else {
            Box::new(flate2::bufread::ZlibDecoder::new(self.compressed))
        };
        match io::copy(&mut decoder.take(size + 1), out) {
            Ok(copied) if copied == size => Ok(()),
            _ => Err(Fault::Payload),
        }
    }
}

fn name(fields: &mut Reader<'_>) -> Result<String, Fault> {
    let len = fields.rest().iter().take(MAX_NAME_BYTES).position(|&byte| byte == 0).ok_or(Fault::Header)?;
    Ok(String::from_utf8_lossy(&fields.raw(len + 1)?[..len]).into_owned())
}
