//! Which build of a library is loaded in this process.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub(crate) fn identity_of_module(address: *const c_void) -> Option<[u8; 32]> {
    find_loaded(|object| object.contains(address.addr()).then(|| object.identity()))
}

/// A loaded ELF object, which stays loaded for `'a`.
struct Object<'a> {
    base: usize,
    name: &'a CStr,
    headers: &'a [ProgramHeader],
}

#[cfg(target_pointer_width = "64")]
type ProgramHeader = libc::Elf64_Phdr;
#[cfg(target_pointer_width = "32")]
type ProgramHeader = libc::Elf32_Phdr;

// The `libc` crate lacks these on Android.
const WRITABLE: u32 = 2;
const READABLE: u32 = 4;

impl Object<'_> {
    fn of_type(&self, kind: u32) -> impl Iterator<Item = &ProgramHeader> {
        self.headers.iter().filter(move |header| header.p_type == kind)
    }

    fn start(&self, header: &ProgramHeader) -> usize {
        self.base.wrapping_add(header.p_vaddr as usize)
    }

    fn holds(&self, header: &ProgramHeader, address: usize) -> bool {
        address.wrapping_sub(self.start(header)) < header.p_memsz as usize
    }

    fn contains(&self, address: usize) -> bool {
        self.of_type(libc::PT_LOAD).any(|load| self.holds(load, address))
    }

    /// The segment's bytes, if all of them are mapped read-only.
    fn constant_bytes(&self, header: &ProgramHeader) -> Option<&[u8]> {
        let (start, length) = (self.start(header), header.p_filesz as usize);
        let last = start.checked_add(length.checked_sub(1)?)?;
        self.of_type(libc::PT_LOAD).find(|load| {
            load.p_flags & (READABLE | WRITABLE) == READABLE && self.holds(load, start) && self.holds(load, last)
        })?;
        // SAFETY: the range lies in a read-only segment of an object that is still loaded.
        Some(unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(start), length) })
    }

    fn identity(&self) -> [u8; 32] {
        let mut notes = self.of_type(libc::PT_NOTE);
        if let Some(id) = notes.find_map(|note| build_id(self.constant_bytes(note)?, note.p_align as usize)) {
            return blake3::hash(id).into();
        }
        // The file has the initial data, but an upgrade may have replaced it since it was loaded.
        // The mapped code tells those two builds apart.
        let mut hasher = blake3::Hasher::new();
        for bytes in self.of_type(libc::PT_LOAD).filter_map(|load| self.constant_bytes(load)) {
            hasher.update(bytes);
        }
        let _ = std::fs::File::open(self.path()).and_then(|file| hasher.update_reader(file).map(drop));
        hasher.finalize().into()
    }

    fn path(&self) -> PathBuf {
        match self.name.to_bytes() {
            b"" => "/proc/self/exe".into(),
            name => OsStr::from_bytes(name).into(),
        }
    }
}

/// Finds the GNU build id among ELF notes.
#[allow(clippy::host_endian_bytes, reason = "loaded code has the host's byte order")]
fn build_id(mut notes: &[u8], alignment: usize) -> Option<&[u8]> {
    const NT_GNU_BUILD_ID: usize = 3;
    let padded = |length: usize| length.checked_next_multiple_of(alignment.max(4));
    loop {
        let word = |at: usize| Some(u32::from_ne_bytes(*notes.get(at..)?.first_chunk()?) as usize);
        let name_end = word(0)?.checked_add(12)?;
        let start = padded(name_end)?;
        let end = start.checked_add(word(4)?)?;
        if word(8)? == NT_GNU_BUILD_ID && notes.get(12..name_end)? == b"GNU\0" {
            return notes.get(start..end).filter(|id| !id.is_empty());
        }
        notes = notes.get(padded(end)?..)?;
    }
}

fn find_loaded<T>(mut pick: impl FnMut(&Object) -> Option<T>) -> Option<T> {
    type Visit<'a> = &'a mut dyn FnMut(&Object) -> bool;

    unsafe extern "C" fn each(info: *mut libc::dl_phdr_info, _size: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid record, and keeps its object loaded until we return.
        // `visit` is the pointer given below.
        unsafe {
            let info = &*info;
            if info.dlpi_phdr.is_null() {
                return 0;
            }
            let object = Object {
                base: info.dlpi_addr as usize,
                name: if info.dlpi_name.is_null() { c"" } else { CStr::from_ptr(info.dlpi_name) },
                headers: std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
            };
            (*visit.cast::<Visit>())(&object).into()
        }
    }

    let mut found = None;
    let mut visit: Visit = &mut |object| {
        found = pick(object);
        found.is_some()
    };
    // SAFETY: `each` takes its last argument as a `Visit`, which outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(each), (&raw mut visit).cast()) };
    found
}
