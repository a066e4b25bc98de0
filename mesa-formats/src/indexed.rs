//! What the database and single-file formats share: a data file, and beside it an index of
//! fixed-size records in the same order.

use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use shadercache_blob::Reader;

use crate::entry::Sink;
use crate::error::Place;
use crate::file::{ReadOnlyFile, check_crc};
use crate::{Entry, Fault, KEY_WIDTHS};

pub trait Layout {
    /// Of each of the two files.
    const HEADER_BYTES: u64;
    const INDEX_RECORD_BYTES: u64;

    fn index_path(data: &Path) -> PathBuf;
    fn check_headers(data: &[u8], index: &[u8]) -> Result<(), Fault>;
    /// Follows an index record to an item, without reading the item.
    fn locate(record: Reader<'_>, data: &ReadOnlyFile, buffer: &mut Vec<u8>) -> Result<Located, Fault>;
}

pub struct Located {
    pub key: Vec<u8>,
    /// Whether `key` may be only the start of a wider one.
    pub key_is_cut: bool,
    pub offset: u64,
    pub len: u32,
    pub crc: Option<u32>,
}

/// An `Err` is a fault of the whole pair of files.
pub fn read<L: Layout>(path: &Path, sink: &mut Sink<'_>, progress: &mut dyn FnMut(u64, u64)) -> Result<(), Fault> {
    // The index first: a writer appends to it last, so all that it lists is in the data's length.
    let index = ReadOnlyFile::open(&L::index_path(path))?;
    let data = ReadOnlyFile::open(path)?;
    if data.len == 0 && index.len == 0 {
        return Ok(());
    }
    let (mut buffer, mut record) = (Vec::new(), Vec::new());
    L::check_headers(data.read(0, L::HEADER_BYTES, &mut buffer)?, index.read(0, L::HEADER_BYTES, &mut record)?)?;

    let mut records = BufReader::new(&index.file);
    records.seek(SeekFrom::Start(L::HEADER_BYTES))?;
    record.resize(L::INDEX_RECORD_BYTES as usize, 0);
    let count = (index.len - L::HEADER_BYTES).div_ceil(L::INDEX_RECORD_BYTES);
    // Items never overlap. Holding an index to that keeps the work linear, whatever it claims.
    let mut unclaimed_bytes = data.len;
    for number in 0..count {
        let place = Place { path, record: Some(number) };
        let located = records.read_exact(&mut record).map_err(Fault::from);
        match located.and_then(|()| L::locate(Reader::new(&record), &data, &mut buffer)) {
            Ok(located) => sink(place, read_item(&located, &data, &mut unclaimed_bytes, &mut buffer)),
            Err(fault) => sink(place, Err(fault)),
        }
        progress(number, count);
    }
    Ok(())
}

fn read_item<'a>(
    located: &'a Located,
    data: &ReadOnlyFile,
    unclaimed_bytes: &mut u64,
    buffer: &'a mut Vec<u8>,
) -> Result<Entry<'a>, Fault> {
    let len = u64::from(located.len);
    if located.offset.saturating_add(len) <= data.len {
        *unclaimed_bytes = unclaimed_bytes.checked_sub(len).ok_or(Fault::Index)?;
    }
    let item = data.read(located.offset, len, buffer)?;
    if let Some(crc) = located.crc {
        check_crc(item, crc)?;
    }
    let parse = |key_width| Entry::parse(&located.key, key_width, item);
    match parse(located.key.len()) {
        Err(fault) if located.key_is_cut => parse(KEY_WIDTHS[0]).map_err(|_| fault),
        entry => entry,
    }
}
