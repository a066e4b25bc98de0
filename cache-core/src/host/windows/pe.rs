//! Which build of a library is loaded in this process, on Windows.
#![allow(unsafe_code)]

use std::ffi::{OsString, c_void};
use std::os::windows::ffi::OsStringExt;
use windows_sys::Win32::Foundation::{FreeLibrary, HMODULE};
use windows_sys::Win32::System::LibraryLoader::*;

pub(crate) fn identity_of_module(address: *const c_void) -> Option<[u8; 32]> {
    let (module, flags) = (&mut std::ptr::null_mut(), GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS);
    // SAFETY: the address is only looked up. A null one would stand for the executable.
    let is_found = !address.is_null() && unsafe { GetModuleHandleExW(flags, address.cast(), module) } != 0;
    is_found.then(|| Module(*module))?.identity()
}

/// A module's first byte. It stays loaded while this lives.
struct Module(HMODULE);

/// An image's optional header begins this far after its signature.
const FILE_HEADER_BYTES: usize = 24;

impl Module {
    /// The `len` bytes at `offset`, if the image has them.
    fn bytes(&self, offset: usize, len: usize) -> Option<&[u8]> {
        // SAFETY: the loader has checked the headers, which say where the second one is and how much is mapped.
        unsafe {
            let word = |offset: usize| self.0.byte_add(offset).cast::<u32>().read_unaligned() as usize;
            let image_bytes = word(word(60) + FILE_HEADER_BYTES + 56);
            (offset.checked_add(len)? <= image_bytes)
                .then(|| std::slice::from_raw_parts(self.0.byte_add(offset).cast(), len))
        }
    }

    fn number(&self, offset: usize, len: usize) -> Option<usize> {
        Some(self.bytes(offset, len)?.iter().rev().fold(0, |number, byte| number << 8 | usize::from(*byte)))
    }

    /// The GUID and the age in the CodeView record. MSVC writes it with `/DEBUG`, and MinGW with `--build-id`.
    fn build_id(&self) -> Option<&[u8]> {
        const DEBUG_DIRECTORY: usize = 6;
        const CODEVIEW: usize = 2;
        const ENTRY_BYTES: usize = 28;
        let directories = self.number(60, 4)? + FILE_HEADER_BYTES + if size_of::<usize>() == 8 { 112 } else { 96 };
        let debug =
            (self.number(directories - 4, 4)? > DEBUG_DIRECTORY).then_some(directories + 8 * DEBUG_DIRECTORY)?;
        let (start, len) = (self.number(debug, 4)?, self.number(debug + 4, 4)?);
        (0..len / ENTRY_BYTES).map(|index| start + index * ENTRY_BYTES).find_map(|entry| {
            let record = (self.number(entry + 12, 4)? == CODEVIEW).then(|| self.number(entry + 20, 4))??;
            self.bytes(record, 24)?.strip_prefix(b"RSDS").filter(|id| id[..16] != [0; 16])
        })
    }

    fn identity(&self) -> Option<[u8; 32]> {
        if let Some(id) = self.build_id() {
            return Some(blake3::hash(id).into());
        }
        // The loaded code has been relocated, so the file is hashed. But an upgrade may have renamed that and put
        // another in its place. The loaded date, checksum and section table tell those two builds apart.
        let (header, mut hasher) = (self.number(60, 4)?, blake3::Hasher::new());
        let sections = header + FILE_HEADER_BYTES + self.number(header + 20, 2)?;
        hasher.update(self.bytes(header, FILE_HEADER_BYTES)?).update(self.bytes(header + FILE_HEADER_BYTES + 64, 4)?);
        hasher.update(self.bytes(sections, 40 * self.number(header + 6, 2)?)?);
        let mut path = vec![0; 1 << 15];
        // SAFETY: it writes at most the length that it is given.
        let len = unsafe { GetModuleFileNameW(self.0, path.as_mut_ptr(), path.len() as u32) } as usize;
        let file = std::fs::File::open(OsString::from_wide(&path[..len])).ok()?;
        Some(hasher.update_reader(file).ok()?.finalize().into())
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the lookup took a count on it.
        unsafe { FreeLibrary(self.0) };
    }
}
