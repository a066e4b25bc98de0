//! The database format: `mesa_cache.db` and `mesa_cache.idx`.

use std::path::{Path, PathBuf};

use shadercache_blob::Reader;

use crate::file::ReadOnlyFile;
use crate::indexed::{Layout, Located};
use crate::{Fault, KEY_WIDTHS};

const MAGIC_AND_VERSION: &[u8] = b"MESA_DB\0\x01\0\0\0";
/// The key, a CRC and a size.
const LONGEST_RECORD_HEADER: u64 = KEY_WIDTHS[0] as u64 + 8;

pub struct Database;

impl Layout for Database {
    const HEADER_BYTES: u64 = 20;
    const INDEX_RECORD_BYTES: u64 = 28;

    fn index_path(data: &Path) -> PathBuf {
        data.with_extension("idx")
    }

    fn check_headers(data: &[u8], index: &[u8]) -> Result<(), Fault> {
        // The generation is zero while Mesa moves entries, and stays so if it dies meanwhile.
        let generation = Reader::new(data.strip_prefix(MAGIC_AND_VERSION).ok_or(Fault::Header)?).u64()?;
        if generation != 0 && data == index { Ok(()) } else { Err(Fault::Header) }
    }

    fn locate(mut record: Reader<'_>, data: &ReadOnlyFile, buffer: &mut Vec<u8>) -> Result<Located, Fault> {
        let (key_start, len) = (record.raw(8)?, record.u32()?);
        let (_last_access, offset) = (record.u64()?, record.u64()?);
        let header = data.read(offset, LONGEST_RECORD_HEADER, buffer)?;
        // Both widths can share a file. The right one has the index's size in the right place.
        for width in KEY_WIDTHS {
            let mut fields = Reader::new(header);
            let (key, crc) = (fields.raw(width)?, fields.u32()?);
            if fields.u32()? == len && key.starts_with(key_start) {
                let offset = offset + width as u64 + 8;
                return Ok(Located { key: key.into(), key_is_cut: false, offset, len, crc: Some(crc) });
            }
        }
        Err(Fault::Index)
    }
}
