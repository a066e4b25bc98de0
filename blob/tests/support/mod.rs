//! The property that the tests and the fuzzer share.

use shadercache_blob::{Error, Reader, Writer};

/// Reads `data` with the calls that `script` picks. Whatever is read must write back as the same bytes, and
/// a read that fails must consume nothing.
pub fn check_reads(script: &[u8], data: &[u8]) {
    let (mut reader, mut writer) = (Reader::new(data), Writer::new());
    for &step in script {
        let before = reader.position();
        if let Err(error) = copy_one(step, &mut reader, &mut writer) {
            assert_eq!((error.offset, reader.position()), (before, before));
        }
        assert_eq!(writer.position(), reader.position());
    }
    assert_eq!(writer.as_bytes(), &data[..reader.position()]);
    assert_eq!(reader.finish().is_ok(), reader.position() == data.len());
}

fn copy_one(step: u8, reader: &mut Reader<'_>, writer: &mut Writer) -> Result<(), Error> {
    let size = usize::from(step / 12);
    match step % 12 {
        0 => writer.u8(reader.u8()?),
        1 => writer.u16(reader.u16()?),
        2 => writer.u32(reader.u32()?),
        3 => writer.u64(reader.u64()?),
        4 => writer.i32(reader.i32()?),
        5 => writer.i64(reader.i64()?),
        6 => writer.varint(reader.varint()?),
        7 => writer.bytes(reader.bytes()?),
        8 => writer.str(reader.str()?),
        9 => writer.raw(reader.raw(size)?),
        10 => {
            let count = reader.count(size)?;
            assert!(count * size <= reader.rest().len());
            writer.count(count);
        }
        _ => {
            reader.align(size)?;
            writer.align(size);
        }
    }
    Ok(())
}
