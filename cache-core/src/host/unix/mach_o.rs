//! Which build of a library is loaded in this process, on macOS.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;

const HEADER_BYTES: usize = 32;

pub(crate) fn identity_of_module(address: *const c_void) -> Option<[u8; 32]> {
    // SAFETY: the loader gives the path and the start of an image. That begins with a header whose sixth word is
    // the length of the load commands, which are mapped after it.
    let (path, commands) = unsafe {
        let mut image: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(address, &mut image) == 0 {
            return None;
        }
        let len = image.dli_fbase.cast::<u32>().add(5).read() as usize;
        (
            CStr::from_ptr(image.dli_fname),
            std::slice::from_raw_parts(image.dli_fbase.cast::<u8>().add(HEADER_BYTES), len),
        )
    };
    if let Some(id) = uuid(commands) {
        return Some(blake3::hash(id).into());
    }
    // An upgrade may have replaced the file since it was loaded. The commands tell those two builds apart.
    let file = std::fs::File::open(OsStr::from_bytes(path.to_bytes())).ok()?;
    Some(blake3::Hasher::new().update(commands).update_reader(file).ok()?.finalize().into())
}

/// Each command begins with its kind and its length.
fn uuid(mut commands: &[u8]) -> Option<&[u8]> {
    const LC_UUID: usize = 0x1b;
    loop {
        let word = |at: usize| Some(u32::from_le_bytes(*commands.get(at..)?.first_chunk()?) as usize);
        if word(0)? == LC_UUID {
            return commands.get(8..24);
        }
        commands = commands.get(word(4)?.max(8)..)?;
    }
}
