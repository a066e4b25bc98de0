//! Stand-ins for three EGL functions.
//!
//! A process may have several EGL libraries, as when ANGLE runs on the system's. A wrapper must know which
//! function it stands for, so there are several of each.

use crate::displays;
use crate::system::{Pointer, is_own};
use shadercache_runtime::GetProcAddress;
use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

pub type MakeCurrent = unsafe extern "C" fn(Pointer, Pointer, Pointer, Pointer) -> u32;
pub type Terminate = unsafe extern "C" fn(Pointer) -> u32;
pub type Load = unsafe extern "C" fn(*const c_char) -> Pointer;

#[derive(Clone, Copy)]
pub enum Function {
    MakeCurrent,
    Terminate,
    GetProcAddress,
}

struct Slot {
    /// Never changes once it is set.
    real: AtomicPtr<c_void>,
    /// The `eglGetProcAddress` of the same library.
    load: AtomicPtr<c_void>,
}

macro_rules! wrappers {
    ($($slot:literal)*) => {
        [$([make_current::<$slot> as Pointer, terminate::<$slot> as Pointer, get_proc_address::<$slot> as Pointer]),*]
    };
}

const WRAPPERS: [[Pointer; 3]; 8] = wrappers!(0 1 2 3 4 5 6 7);
static SLOTS: [[Slot; 3]; WRAPPERS.len()] = [const { [const { Slot::empty() }; 3] }; WRAPPERS.len()];

impl Slot {
    const fn empty() -> Self {
        Self { real: AtomicPtr::new(null_mut()), load: AtomicPtr::new(null_mut()) }
    }
}

impl Function {
    pub fn name(self) -> &'static CStr {
        [c"eglMakeCurrent", c"eglTerminate", c"eglGetProcAddress"][self as usize]
    }

    pub fn named(name: &CStr) -> Option<Self> {
        [Self::MakeCurrent, Self::Terminate, Self::GetProcAddress].into_iter().find(|function| function.name() == name)
    }

    /// A stand-in for `real`, or `real` itself if there can be none.
    ///
    /// # Safety
    /// Each pointer is null, or this function and `eglGetProcAddress` of one library.
    pub unsafe fn wrap(self, real: Pointer, load: Pointer) -> Pointer {
        if real.is_null() || load.is_null() || is_own(real) {
            return real;
        }
        for (slots, wrappers) in SLOTS.iter().zip(WRAPPERS) {
            let slot = &slots[self as usize];
            if slot.real.compare_exchange(null_mut(), real, SeqCst, SeqCst).unwrap_or_else(|taken| taken).is_null()
                || slot.real.load(SeqCst) == real
            {
                slot.load.store(load, SeqCst);
                return wrappers[self as usize];
            }
        }
        real
    }
}

unsafe extern "C" fn make_current<const N: usize>(
    display: Pointer,
    draw: Pointer,
    read: Pointer,
    context: Pointer,
) -> u32 {
    let slot = &SLOTS[N][Function::MakeCurrent as usize];
    // SAFETY: `wrap` filled the slot before it gave this function out.
    unsafe {
        let done = transmute::<Pointer, MakeCurrent>(slot.real.load(SeqCst))(display, draw, read, context);
        if done != 0 && !context.is_null() {
            displays::has_current_context(display, transmute::<Pointer, GetProcAddress>(slot.load.load(SeqCst)));
        }
        done
    }
}

unsafe extern "C" fn terminate<const N: usize>(display: Pointer) -> u32 {
    displays::forget(display);
    // SAFETY: as in `make_current`.
    unsafe { transmute::<Pointer, Terminate>(SLOTS[N][Function::Terminate as usize].real.load(SeqCst))(display) }
}

unsafe extern "C" fn get_proc_address<const N: usize>(name: *const c_char) -> Pointer {
    let load = SLOTS[N][Function::GetProcAddress as usize].real.load(SeqCst);
    // SAFETY: as in `make_current`; and a name that was found is a string.
    unsafe {
        let found = transmute::<Pointer, Load>(load)(name);
        let function = (!found.is_null()).then(|| Function::named(CStr::from_ptr(name))).flatten();
        function.map_or(found, |function| function.wrap(found, load))
    }
}
