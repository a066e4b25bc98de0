//! Threads that nobody waits for.
//!
//! A host may close its store in `DllMain` or in a global's destructor, and then holds the *loader lock*. A thread
//! needs that lock to start and to end, so waiting for one could last for ever. Instead, whoever closes a store does
//! the last writing itself, and each thread keeps this code loaded for as long as it runs.
#![allow(unsafe_code)]

use crate::host::Alarm;
use std::ffi::{CStr, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;
use windows_sys::Win32::Foundation::{CloseHandle, FreeLibrary, HMODULE};
use windows_sys::Win32::System::LibraryLoader::*;
use windows_sys::Win32::System::SystemServices::DLL_PROCESS_DETACH;
use windows_sys::Win32::System::Threading::*;

/// As on Linux. The default is the executable's, which may be small.
const STACK_BYTES: usize = 8 << 20;

pub(crate) struct Thread(Arc<Running>);

#[derive(Default)]
struct Running {
    alarm: Alarm,
    is_done: AtomicBool,
}

impl Thread {
    /// `None` if the host allows no thread, or is unloading this library.
    pub fn spawn(_name: &'static CStr, work: impl FnOnce(&Alarm) + Send + 'static) -> Option<Thread> {
        // A static library's object is linked only if something in it is used.
        std::hint::black_box(&ON_LOADER_EVENT);
        let running = Arc::new(Running::default());
        let own = running.clone();
        let work = move || {
            let _ = panic::catch_unwind(AssertUnwindSafe(|| work(&own.alarm)));
            own.is_done.store(true, SeqCst);
        };
        (!is_unloading() && start(work)).then_some(Thread(running))
    }

    pub fn is_done(&self) -> bool {
        self.0.is_done.load(SeqCst)
    }

    pub fn wake(&self) {
        if !is_last_thread() {
            self.0.alarm.ring();
        }
    }

    /// Whether the caller may go on as if the thread had ended, which here it always may.
    pub fn ends_within(&self, _: Duration) -> bool {
        true
    }

    pub fn join(&self) {}
}

fn start<F: FnOnce() + Send + 'static>(work: F) -> bool {
    extern "system" fn run<F: FnOnce()>(argument: *mut c_void) -> u32 {
        // SAFETY: it is the box that `start` gave up.
        let (work, module) = *unsafe { Box::from_raw(argument.cast::<(F, HMODULE)>()) };
        work();
        // SAFETY: this thread has a count on the module, and nothing left to drop. It never returns to this code.
        unsafe { FreeLibraryAndExitThread(module, 0) }
    }

    let mut module = null_mut();
    // SAFETY: the address only names the module. The box and the count are the thread's if that starts.
    unsafe {
        if GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (&raw const UNLOADING).cast(), &mut module) == 0 {
            return false;
        }
        let (argument, flags) = (Box::into_raw(Box::new((work, module))), STACK_SIZE_PARAM_IS_A_RESERVATION);
        let thread = CreateThread(null(), STACK_BYTES, Some(run::<F>), argument.cast(), flags, null_mut());
        if thread.is_null() {
            drop(Box::from_raw(argument));
            FreeLibrary(module);
            return false;
        }
        CloseHandle(thread);
    }
    true
}

/// Background mode also puts the thread's reads and writes last.
pub(crate) fn become_idle() {
    // SAFETY: it takes no pointer. A refusal leaves the priority as it was.
    unsafe { SetThreadPriority(GetCurrentThread(), THREAD_MODE_BACKGROUND_BEGIN) };
}

static UNLOADING: AtomicBool = AtomicBool::new(false);

/// The loader calls this before `DllMain`, and so before any destructor that might start a thread whose code is
/// about to go.
extern "system" fn on_loader_event(_module: *mut c_void, reason: u32, _: *mut c_void) {
    if reason == DLL_PROCESS_DETACH {
        UNLOADING.store(true, SeqCst);
    }
}

// SAFETY: the section is a list of such functions, the module's TLS callbacks. `std` has one too, and sees to it
// that the list is linked.
#[unsafe(link_section = ".CRT$XLB")]
#[used]
static ON_LOADER_EVENT: extern "system" fn(*mut c_void, u32, *mut c_void) = on_loader_event;

pub(crate) fn is_unloading() -> bool {
    UNLOADING.load(SeqCst) || is_last_thread()
}

/// Whether the process is exiting, and has killed its other threads wherever they were.
#[inline]
pub(crate) fn is_last_thread() -> bool {
    #[cfg_attr(not(target_arch = "x86"), link(name = "ntdll", kind = "raw-dylib"))]
    #[cfg_attr(target_arch = "x86", link(name = "ntdll", kind = "raw-dylib", import_name_type = "undecorated"))]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }
    RtlDllShutdownInProgress() != 0
}
