//! Result codes.

use shadercache_core::{Dropped, Miss};
use shadercache_metadata::fields::Fault;
use std::ffi::{CStr, c_char};

pub use shadercache_result::*;

/// How a call ended. A positive code is something that happens in normal use, and the caller carries
/// on without the cache. A negative one is a mistake in the call, or a bug here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum shadercache_result {
    /// Done, or a hit.
    SHADERCACHE_OK = 0,
    /// A miss: never stored, or evicted or removed since. Of a field: it has no value.
    SHADERCACHE_ABSENT = 1,
    /// A miss: the entry fails its checks, and the next put replaces it. Of a blob: it is malformed.
    SHADERCACHE_DAMAGED = 2,
    /// A miss: the entry was intact, but the driver refused it.
    SHADERCACHE_REJECTED = 3,
    /// The cache is off: see shadercache_off_reason.
    SHADERCACHE_OFF = 4,
    /// Another thread is compiling this now.
    SHADERCACHE_COMPILING = 5,
    /// Not stored: the queue of deferred puts is full, or other handles are writing to all the room.
    SHADERCACHE_BUSY = 6,
    /// Not stored: past a limit, or too large for the cap. Of an output: the buffer is too small.
    SHADERCACHE_TOO_LARGE = 7,
    /// Not stored: the disk is nearly full.
    SHADERCACHE_DISK_FULL = 8,
    /// Not stored: the system refused.
    SHADERCACHE_IO = 9,
    /// The compile or link failed.
    SHADERCACHE_FAILED = 10,
    /// The program's front end could not tell this field's value.
    SHADERCACHE_UNKNOWN = 11,
    /// A pointer is null.
    SHADERCACHE_ERROR_NULL = -1,
    /// An argument has no meaning in this release.
    SHADERCACHE_ERROR_INVALID = -2,
    /// A bug in the library.
    SHADERCACHE_ERROR_INTERNAL = -3,
}

pub type CallResult<T = ()> = Result<T, shadercache_result>;

impl From<Fault> for shadercache_result {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Invalid => SHADERCACHE_ERROR_INVALID,
            Fault::Absent => SHADERCACHE_ABSENT,
            Fault::Unknown => SHADERCACHE_UNKNOWN,
            Fault::TooLarge => SHADERCACHE_TOO_LARGE,
        }
    }
}

const TEXTS: [(shadercache_result, &CStr); 15] = [
    (SHADERCACHE_OK, c"ok"),
    (SHADERCACHE_ABSENT, c"absent"),
    (SHADERCACHE_DAMAGED, c"damaged"),
    (SHADERCACHE_REJECTED, c"rejected by the driver"),
    (SHADERCACHE_OFF, c"the cache is off"),
    (SHADERCACHE_COMPILING, c"being compiled"),
    (SHADERCACHE_BUSY, c"the store is busy"),
    (SHADERCACHE_TOO_LARGE, c"too large"),
    (SHADERCACHE_DISK_FULL, c"the disk is nearly full"),
    (SHADERCACHE_IO, c"the system refused"),
    (SHADERCACHE_FAILED, c"the compile or link failed"),
    (SHADERCACHE_UNKNOWN, c"unknown to the front end"),
    (SHADERCACHE_ERROR_NULL, c"a pointer is null"),
    (SHADERCACHE_ERROR_INVALID, c"an argument is invalid"),
    (SHADERCACHE_ERROR_INTERNAL, c"a bug in shadercache"),
];

/// A few words for a result code. Never null.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_result_text(result: i32) -> *const c_char {
    TEXTS.iter().find(|(code, _)| *code as i32 == result).map_or(c"not a result code", |(_, text)| text).as_ptr()
}

/// The library's release, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

impl From<CallResult> for shadercache_result {
    fn from(outcome: CallResult) -> Self {
        outcome.err().unwrap_or(SHADERCACHE_OK)
    }
}

impl From<Miss> for shadercache_result {
    fn from(miss: Miss) -> Self {
        match miss {
            Miss::Absent => SHADERCACHE_ABSENT,
            Miss::Damaged => SHADERCACHE_DAMAGED,
            Miss::Rejected => SHADERCACHE_REJECTED,
            Miss::Off => SHADERCACHE_OFF,
        }
    }
}

impl From<Dropped> for shadercache_result {
    fn from(dropped: Dropped) -> Self {
        match dropped {
            Dropped::Off => SHADERCACHE_OFF,
            Dropped::Busy => SHADERCACHE_BUSY,
            Dropped::TooLarge => SHADERCACHE_TOO_LARGE,
            Dropped::DiskFull => SHADERCACHE_DISK_FULL,
            Dropped::Io(_) => SHADERCACHE_IO,
        }
    }
}

/// `SHADERCACHE_ABSENT` unless `found`.
pub fn present(found: bool) -> CallResult {
    if found { Ok(()) } else { Err(SHADERCACHE_ABSENT) }
}
