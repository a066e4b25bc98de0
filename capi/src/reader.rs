//! The blob reader.

use crate::boundary::*;
use crate::keys::shadercache_span;
use crate::result::*;
use shadercache_blob::{Error, Reader};
use std::mem::MaybeUninit;

/// Reads what a shadercache_writer wrote, and allocates nothing. To start, zero it and set `blob`.
///
/// A malformed value gives SHADERCACHE_DAMAGED, and so does every read after it. So a caller may zero its
/// outputs, read them all, and check only shadercache_read_end.
#[repr(C)]
pub struct shadercache_reader {
    /// What is read.
    pub blob: shadercache_span,
    /// How many bytes have been read; after a failure, the offset of the value at fault.
    pub position: usize,
    /// Whether a read has failed.
    pub failed: bool,
}

/// # Safety
/// The reader's blob is valid, and lasts for `'a`.
#[inline]
unsafe fn read<'a, T>(
    reader: Option<&mut shadercache_reader>,
    output: Option<&mut MaybeUninit<T>>,
    take: impl FnOnce(&mut Reader<'a>) -> Result<T, Error>,
) -> shadercache_result {
    answer(output, || {
        let reader = need(reader)?;
        // SAFETY: the caller's promise.
        let mut blob = Reader::new(unsafe { reader.blob.bytes() }?);
        let value = blob.raw(reader.position).and_then(|_| take(&mut blob)).ok().filter(|_| !reader.failed);
        reader.failed = value.is_none();
        value.inspect(|_| reader.position = blob.position()).ok_or(SHADERCACHE_DAMAGED)
    })
}

/// One byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_read_u8(
    reader: Option<&mut shadercache_reader>,
    value: Option<&mut MaybeUninit<u8>>,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { read(reader, value, Reader::u8) }
}

/// Two bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_read_u16(
    reader: Option<&mut shadercache_reader>,
    value: Option<&mut MaybeUninit<u16>>,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { read(reader, value, Reader::u16) }
}

/// Four bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_read_u32(
    reader: Option<&mut shadercache_reader>,
    value: Option<&mut MaybeUninit<u32>>,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { read(reader, value, Reader::u32) }
}

/// Eight bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_read_u64(
    reader: Option<&mut shadercache_reader>,
    value: Option<&mut MaybeUninit<u64>>,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { read(reader, value, Reader::u64) }
}

/// A varint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_read_varint(
    reader: Option<&mut shadercache_reader>,
    value: Option<&mut MaybeUninit<u64>>,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { read(reader, value, Reader::varint) }
}

/// A varint that counts items of at least `item_size` bytes. One that the rest of the blob could not hold
/// is refused, so it is safe to allocate for them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_read_count(
    reader: Option<&mut shadercache_reader>,
    item_size: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { read(reader, count, |blob| blob.count(item_size)) }
}

/// The next `size` bytes, where they lie.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_read_raw(
    reader: Option<&mut shadercache_reader>,
    size: usize,
    bytes: Option<&mut MaybeUninit<shadercache_span>>,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { read(reader, bytes, |blob| blob.raw(size).map(Into::into)) }
}

/// A length, then that many bytes, where they lie.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_read_bytes(
    reader: Option<&mut shadercache_reader>,
    bytes: Option<&mut MaybeUninit<shadercache_span>>,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { read(reader, bytes, |blob| blob.bytes().map(Into::into)) }
}

/// Skips zeros up to a multiple of `alignment` from the start of the blob.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_read_padding(
    reader: Option<&mut shadercache_reader>,
    alignment: usize,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { read(reader, Some(&mut MaybeUninit::uninit()), |blob| blob.align(alignment)) }
}

/// Checks that no read has failed, and that nothing is left.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_read_end(reader: Option<&mut shadercache_reader>) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { read(reader, Some(&mut MaybeUninit::uninit()), |blob| blob.finish()) }
}
