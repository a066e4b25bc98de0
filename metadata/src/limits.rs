//! What the format and the link rules refuse whatever the driver's own [`Limits`](crate::link::Limits).

/// Levels of arrays and structs in one type.
pub const MAX_TYPE_DEPTH: usize = 64;
/// Arrays, structs and members in one program's types, counted again at each use, and once more for every 32
/// bytes of a name.
pub const MAX_TYPE_NODES: usize = 1 << 22;
/// Records that unrolling structs and arrays may give in one link.
pub const MAX_RECORDS: usize = 1 << 18;
/// Bytes in all the names that unrolling may give in one link.
pub const MAX_NAME_BYTES: usize = 1 << 26;
/// 32-bit value slots in the default uniform block.
pub const MAX_VALUE_SLOTS: u32 = 1 << 24;
/// Texture and image units, and entries in each of a stage's sampler and image tables.
pub const MAX_UNITS: u32 = 1 << 16;
/// Transform feedback buffers, and vertex streams.
pub const MAX_XFB_BUFFERS: usize = 4;
