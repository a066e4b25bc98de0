//! For a program that links libEGL, and so binds to the functions exported here.
#![allow(non_snake_case)]

use crate::system::{Pointer, library_of, real_dlsym};
use crate::wrappers::{Function, Load, MakeCurrent, Terminate};
use std::ffi::c_char;
use std::mem::transmute;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

/// The function that the program would have got without this library. It stays loaded.
fn hidden(function: Function) -> Pointer {
    let (dlsym, name) = (real_dlsym(), function.name().as_ptr());
    // SAFETY: the names are strings, and RTLD_NOLOAD runs no code.
    unsafe {
        let loaded =
            |library| Some(libc::dlopen(library, libc::RTLD_LAZY | libc::RTLD_NOLOAD)).filter(|h| !h.is_null());
        let next = dlsym(libc::RTLD_NEXT, name);
        if let Some(library) = library_of(next) {
            loaded(library.dli_fname);
            return next;
        }
        // A plugin's own libraries are not among the next. The last search leaves dlerror its message.
        dlsym(
            [c"libEGL.so.1", c"libEGL.so"].iter().find_map(|egl| loaded(egl.as_ptr())).unwrap_or(libc::RTLD_NEXT),
            name,
        )
    }
}

/// The wrapper of the function that an export hides, or null if no EGL library is loaded.
pub fn wrapper(function: Function) -> Pointer {
    static FOUND: [AtomicPtr<std::ffi::c_void>; 3] = [const { AtomicPtr::new(null_mut()) }; 3];
    let found = &FOUND[function as usize];
    if found.load(SeqCst).is_null() {
        let load = hidden(Function::GetProcAddress);
        // SAFETY: both were found by their names.
        found.store(unsafe { function.wrap(hidden(function), load) }, SeqCst);
    }
    found.load(SeqCst)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn eglMakeCurrent(display: Pointer, draw: Pointer, read: Pointer, context: Pointer) -> u32 {
    // SAFETY: it is null or has this signature.
    unsafe {
        transmute::<Pointer, Option<MakeCurrent>>(wrapper(Function::MakeCurrent))
            .map_or(0, |wrapper| wrapper(display, draw, read, context))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn eglTerminate(display: Pointer) -> u32 {
    // SAFETY: it is null or has this signature.
    unsafe {
        transmute::<Pointer, Option<Terminate>>(wrapper(Function::Terminate)).map_or(0, |wrapper| wrapper(display))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn eglGetProcAddress(name: *const c_char) -> Pointer {
    // SAFETY: it is null or has this signature.
    unsafe {
        transmute::<Pointer, Option<Load>>(wrapper(Function::GetProcAddress)).map_or(null_mut(), |load| load(name))
    }
}
