//! For a program that opens libEGL at run time.
//!
//! What `RTLD_NEXT` and `RTLD_DEFAULT` find depends on who asks, which the C library tells from the return
//! address. So our `dlsym` only picks a function and jumps to it, leaving that address as it was.
#![cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(dead_code, reason = "nothing jumps here"))]

use crate::system::{Dlsym, Pointer, is_own, real_dlsym};
use crate::wrappers::Function;
use crate::{displays, linked};
use shadercache_runtime::Event;
use std::ffi::{CStr, c_char};

#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym(library: Pointer, name: *const c_char) -> Pointer {
    // The third push aligns the stack.
    std::arch::naked_asm!(
        "push rdi", "push rsi", "push rax",
        "call {pick}",
        "pop rsi", "pop rsi", "pop rdi",
        "jmp rax",
        pick = sym pick,
    )
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym(library: Pointer, name: *const c_char) -> Pointer {
    std::arch::naked_asm!(
        "stp x0, x1, [sp, #-32]!", "str x30, [sp, #16]",
        "bl {pick}",
        "mov x16, x0", "ldr x30, [sp, #16]", "ldp x0, x1, [sp], #32",
        "br x16",
        pick = sym pick,
    )
}

unsafe extern "C" fn pick(library: Pointer, name: *const c_char) -> Dlsym {
    // SAFETY: dlsym's caller passes a string.
    let name = unsafe { CStr::from_ptr(name) };
    match name.to_bytes() {
        // The loaders of GLX and Vulkan look these up in each driver.
        b"__glx_Main" => displays::count(Event::Glx),
        b"vk_icdGetInstanceProcAddr" => displays::count(Event::Vulkan),
        // Whoever asks for the next is a wrapper too, and what it is given stays its own business.
        _ if library != libc::RTLD_NEXT && Function::named(name).is_some() => return find_and_wrap,
        _ => {}
    }
    real_dlsym()
}

unsafe extern "C" fn find_and_wrap(library: Pointer, name: *const c_char) -> Pointer {
    let dlsym = real_dlsym();
    // SAFETY: these are dlsym's arguments, and both functions come from `library` by their names.
    unsafe {
        // In this order, dlerror is left as the program's own search leaves it.
        let load = dlsym(library, Function::GetProcAddress.name().as_ptr());
        let found = dlsym(library, name);
        match Function::named(CStr::from_ptr(name)) {
            // A program that asks whether EGL is loaded must not be told yes because of our exports.
            Some(function) if is_own(found) => linked::wrapper(function),
            Some(function) => function.wrap(found, load),
            None => found,
        }
    }
}
