//! The blob writer.

use crate::boundary::*;
use crate::keys::shadercache_span;
use crate::result::*;
use shadercache_blob::Writer;
use shadercache_core::MAX_VALUE_BYTES;
use std::ffi::c_void;
use std::mem::MaybeUninit;

/// A growing blob. Integers are little-endian, and nothing is aligned unless you ask.
///
/// After a write fails, every later call gives the same result, so checking the last is enough.
#[derive(Default)]
pub struct shadercache_writer {
    blob: Writer,
    failure: Option<shadercache_result>,
}

impl shadercache_writer {
    pub fn finish(self) -> CallResult<Vec<u8>> {
        self.failure.map_or(Ok(self.blob.into_bytes()), Err)
    }
}

/// Runs a write that adds about `size` bytes. A wild size is refused, since running out of memory aborts.
#[inline]
fn write(
    writer: Option<&mut shadercache_writer>,
    size: usize,
    change: impl FnOnce(&mut Writer) -> CallResult,
) -> shadercache_result {
    call(|| {
        let writer = need(writer)?;
        if writer.failure.is_none() {
            let fits = writer.blob.position().saturating_add(size) <= MAX_VALUE_BYTES;
            writer.failure = if fits { change(&mut writer.blob).err() } else { Some(SHADERCACHE_TOO_LARGE) };
        }
        writer.failure.map_or(Ok(()), Err)
    })
}

#[inline]
fn write_integer<T>(writer: Option<&mut shadercache_writer>, value: T, put: fn(&mut Writer, T)) -> shadercache_result {
    write(writer, size_of::<T>(), |blob| {
        put(blob, value);
        Ok(())
    })
}

/// An empty blob.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_writer_new(
    writer: Option<&mut MaybeUninit<Box<shadercache_writer>>>,
) -> shadercache_result {
    answer(writer, || Ok(Box::default()))
}

/// Frees a writer.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_writer_free(writer: Option<Box<shadercache_writer>>) {
    free(writer);
}

/// The blob so far, valid until the next write.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_writer_blob(
    writer: Option<&shadercache_writer>,
    blob: Option<&mut MaybeUninit<shadercache_span>>,
) -> shadercache_result {
    answer(blob, || need(writer).and_then(|writer| writer.failure.map_or(Ok(writer.blob.as_bytes().into()), Err)))
}

/// One byte.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_write_u8(writer: Option<&mut shadercache_writer>, value: u8) -> shadercache_result {
    write_integer(writer, value, Writer::u8)
}

/// Two bytes.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_write_u16(writer: Option<&mut shadercache_writer>, value: u16) -> shadercache_result {
    write_integer(writer, value, Writer::u16)
}

/// Four bytes.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_write_u32(writer: Option<&mut shadercache_writer>, value: u32) -> shadercache_result {
    write_integer(writer, value, Writer::u32)
}

/// Eight bytes.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_write_u64(writer: Option<&mut shadercache_writer>, value: u64) -> shadercache_result {
    write_integer(writer, value, Writer::u64)
}

/// One to ten bytes, seven bits to each.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_write_varint(writer: Option<&mut shadercache_writer>, value: u64) -> shadercache_result {
    write_integer(writer, value, Writer::varint)
}

/// Bytes with no length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_write_raw(
    writer: Option<&mut shadercache_writer>,
    data: *const c_void,
    size: usize,
) -> shadercache_result {
    // SAFETY: by contract.
    write(writer, size, |blob| unsafe { bytes(data, size) }.map(|data| blob.raw(data)))
}

/// A length, then the bytes. For a string that can be used where it lies, include its terminator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_write_bytes(
    writer: Option<&mut shadercache_writer>,
    data: *const c_void,
    size: usize,
) -> shadercache_result {
    // SAFETY: by contract.
    write(writer, size, |blob| unsafe { bytes(data, size) }.map(|data| blob.bytes(data)))
}

/// Zeros up to a multiple of `alignment` from the start of the blob.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_write_padding(
    writer: Option<&mut shadercache_writer>,
    alignment: usize,
) -> shadercache_result {
    write(writer, alignment, |blob| {
        blob.align(alignment);
        Ok(())
    })
}

/// Writes `size` zeros, and gives their offset for shadercache_writer_overwrite.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_writer_reserve(
    writer: Option<&mut shadercache_writer>,
    size: usize,
    offset: Option<&mut MaybeUninit<usize>>,
) -> shadercache_result {
    write(writer, size, |blob| need(offset).map(|offset| _ = offset.write(blob.reserve(size))))
}

/// Replaces bytes already written or reserved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_writer_overwrite(
    writer: Option<&mut shadercache_writer>,
    offset: usize,
    data: *const c_void,
    size: usize,
) -> shadercache_result {
    // SAFETY: by contract.
    write(writer, 0, |blob| blob.overwrite(offset, unsafe { bytes(data, size) }?).or(Err(SHADERCACHE_ERROR_INVALID)))
}
