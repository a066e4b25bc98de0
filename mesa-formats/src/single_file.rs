//! The single-file format: `NAME.foz` and `NAME_idx.foz`, in Fossilize's container.

use std::path::{Path, PathBuf};

use shadercache_blob::Reader;

use crate::Fault;
use crate::file::ReadOnlyFile;
use crate::indexed::{Layout, Located};

const MAGIC: &[u8] = b"\x81FOSSILIZEDB\0\0\0";
const NAME_BYTES: u64 = 40;
const ENTRY_HEADER_BYTES: u64 = NAME_BYTES + 16;
const UNCOMPRESSED: u32 = 1;

pub struct SingleFile;

impl Layout for SingleFile {
    const HEADER_BYTES: u64 = 16;
    const INDEX_RECORD_BYTES: u64 = ENTRY_HEADER_BYTES + 8;

    fn index_path(data: &Path) -> PathBuf {
        let mut name = data.file_stem().unwrap_or_default().to_owned();
        name.push("_idx.foz");
        data.with_file_name(name)
    }

    fn check_headers(data: &[u8], index: &[u8]) -> Result<(), Fault> {
        let is_known = |header: &[u8]| matches!(header.strip_prefix(MAGIC), Some([5 | 6]));
        if is_known(data) && is_known(index) { Ok(()) } else { Err(Fault::Header) }
    }

    fn locate(mut record: Reader<'_>, data: &ReadOnlyFile, buffer: &mut Vec<u8>) -> Result<Located, Fault> {
        let pointer = EntryHeader::take(&mut record).map_err(|_| Fault::Index)?;
        // The index points past the name.
        let start = record.u64()?.checked_sub(NAME_BYTES).ok_or(Fault::Index)?;
        let header = EntryHeader::take(&mut Reader::new(data.read(start, ENTRY_HEADER_BYTES, buffer)?))?;
        if pointer.len != 8 || pointer.key != header.key {
            return Err(Fault::Index);
        }
        Ok(Located {
            key: header.key,
            key_is_cut: true,
            offset: start + ENTRY_HEADER_BYTES,
            len: header.len,
            crc: (header.crc != 0).then_some(header.crc),
        })
    }
}

struct EntryHeader {
    key: Vec<u8>,
    len: u32,
    crc: u32,
}

impl EntryHeader {
    fn take(fields: &mut Reader<'_>) -> Result<Self, Fault> {
        let key = hex::decode(fields.raw(NAME_BYTES as usize)?).map_err(|_| Fault::Header)?;
        let (len, format, crc, full_len) = (fields.u32()?, fields.u32()?, fields.u32()?, fields.u32()?);
        if format == UNCOMPRESSED && len == full_len { Ok(Self { key, len, crc }) } else { Err(Fault::Header) }
    }
}
