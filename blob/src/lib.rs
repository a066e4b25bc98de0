//! A binary writer and a checked reader that borrows.
//!
//! Integers are little-endian, of fixed width or as varints (LEB128, shortest form only). Byte strings
//! and text carry a varint length. Nothing is aligned unless you ask, and padding is zero. So each value
//! has one encoding, and the reader refuses every other. It never panics and never allocates.
//!
//! ```
//! use shadercache_blob::{Reader, Writer};
//!
//! let mut writer = Writer::new();
//! let total = writer.reserve_u32();
//! writer.str("albedo");
//! writer.overwrite_u32(total, 1)?;
//!
//! let mut reader = Reader::new(writer.as_bytes());
//! assert_eq!((reader.u32()?, reader.str()?), (1, "albedo"));
//! reader.finish()?;
//! # Ok::<(), shadercache_blob::Error>(())
//! ```

mod error;
mod reader;
mod writer;

pub use error::{Error, ErrorKind};
pub use reader::Reader;
pub use writer::Writer;

/// The bytes from `position` to the next multiple of `alignment`, where 0 asks for none.
fn padding(position: usize, alignment: usize) -> usize {
    match position.checked_rem(alignment) {
        None | Some(0) => 0,
        Some(past) => alignment - past,
    }
}
