//! What a C program expects of a library on Windows.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ffi::{CStr, OsStr, OsString, c_void};
use std::os::windows::ffi::OsStringExt;
use windows_sys::Win32::Globalization::{CP_ACP, MultiByteToWideChar};
use windows_sys::Win32::System::LibraryLoader::{GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW};
use windows_sys::Win32::System::Memory::{GetProcessHeap, HeapFree};
use windows_sys::Win32::System::SystemServices::DLL_PROCESS_ATTACH;

/// A path, or a list of them, as C passes it: in UTF-8, or else in the system's code page, as `getenv` gives it.
pub fn path_from_c(text: &CStr) -> Cow<'_, OsStr> {
    text.to_str().map(|text| OsStr::new(text).into()).unwrap_or_else(|_| {
        let (bytes, mut wide) = (text.to_bytes(), vec![0; text.count_bytes()]);
        let len = bytes.len().min(i32::MAX as usize) as i32;
        // SAFETY: both buffers have at least that length.
        let len = unsafe { MultiByteToWideChar(CP_ACP, 0, bytes.as_ptr(), len, wide.as_mut_ptr(), len) };
        OsString::from_wide(&wide[..len as usize]).into()
    })
}

/// Frees memory whose size is not known.
///
/// # Safety
/// It is null, or came from Rust's `System` allocator as bytes.
pub unsafe fn free(memory: *mut c_void) {
    // SAFETY: that allocator is the process's heap.
    unsafe { HeapFree(GetProcessHeap(), 0, memory) };
}

/// Windows has no such programs.
pub fn is_set_id() -> bool {
    false
}

/// The backend is for Mesa on Linux.
pub(crate) fn is_mesa_backend_in_use() -> bool {
    false
}

/// Windows has no cancellation.
pub(crate) struct DeferCancellation;

impl DeferCancellation {
    #[inline]
    pub fn new() -> Self {
        // A static library's object is linked only if something in it is used.
        std::hint::black_box(&ON_LOADER_EVENT);
        Self
    }
}

/// Keeps `shadercache.dll` loaded, as `-z nodelete` does on Linux. A driver may still hold the EGL callbacks, and a
/// plugin that is being unloaded may start a store's thread before this library has been told that it goes next.
extern "system" fn on_loader_event(_module: *mut c_void, reason: u32, _: *mut c_void) {
    if reason == DLL_PROCESS_ATTACH {
        // SAFETY: the name ends in a zero. If no such module is loaded, nothing happens.
        unsafe {
            GetModuleHandleExW(
                GET_MODULE_HANDLE_EX_FLAG_PIN,
                windows_sys::w!("shadercache.dll"),
                &mut std::ptr::null_mut(),
            )
        };
    }
}

// SAFETY: the section is a list of such functions, the module's TLS callbacks.
#[unsafe(link_section = ".CRT$XLB")]
#[used]
static ON_LOADER_EVENT: extern "system" fn(*mut c_void, u32, *mut c_void) = on_loader_event;
