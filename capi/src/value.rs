//! Bytes that the library lends to C.

use crate::boundary::free;
use shadercache_core::Hit;
use shadercache_core::programs::Bytes;
use std::ffi::c_void;
use std::{mem, ptr};

/// Bytes that stay valid and unchanged until shadercache_value_release, whatever is evicted or closed
/// meanwhile. They may lie in the store's map, whose disk space they then hold: release them soon.
#[repr(C)]
pub struct shadercache_value {
    /// The first byte, at a multiple of 8.
    pub data: *const c_void,
    /// How many bytes there are.
    pub size: usize,
    /// The library's own.
    pub owner: Option<Box<shadercache_owner>>,
}

/// A `u64` alone would not do: 32-bit x86 aligns it to four.
#[repr(C, align(8))]
struct Aligned(u8);

/// What keeps a value alive.
pub enum shadercache_owner {
    Hit(Hit),
    Compiled(Bytes),
    /// With a terminator after its last byte.
    Text(Vec<u8>),
}

impl From<shadercache_owner> for shadercache_value {
    fn from(owner: shadercache_owner) -> Self {
        let owner = Box::new(owner);
        let bytes: &[u8] = match &*owner {
            shadercache_owner::Hit(hit) => hit,
            shadercache_owner::Compiled(bytes) => bytes,
            shadercache_owner::Text(text) => &text[..text.len() - 1],
        };
        // An empty `Vec` has an address that is not aligned.
        let data = if bytes.is_empty() { ptr::from_ref(&Aligned(0)).cast() } else { bytes.as_ptr().cast() };
        Self { data, size: bytes.len(), owner: Some(owner) }
    }
}

impl From<Hit> for shadercache_value {
    fn from(hit: Hit) -> Self {
        shadercache_owner::Hit(hit).into()
    }
}

impl shadercache_value {
    pub fn text(text: impl Into<Vec<u8>>) -> Self {
        let mut text = text.into();
        text.push(0);
        shadercache_owner::Text(text).into()
    }
}

/// Gives a value back, and zeroes it. Releasing a zeroed value does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_value_release(value: Option<&mut shadercache_value>) {
    free(value.map(|value| mem::replace(value, shadercache_value { data: ptr::null(), size: 0, owner: None })));
}
