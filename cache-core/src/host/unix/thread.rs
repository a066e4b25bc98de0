//! Threads that the host never notices, even if it unloads this library while one runs.
#![allow(unsafe_code)]

use super::{PerProcess, flavour};
use crate::host::{Alarm, lock};
use once_cell::race::OnceBox;
use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Signals that a thread causes itself. If one is blocked it kills the process, where a sandbox's
/// or a crash reporter's handler should have run.
const SYNCHRONOUS: [i32; 6] = [libc::SIGSYS, libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP];

/// A thread on which no signal that is sent to the host will be handled. Dropping it waits for nothing.
///
/// It is not one of `std`'s, which take the dynamic loader's lock as they start. A driver that closes
/// its store in a destructor holds that lock, and would wait for the thread for ever.
pub(crate) struct Thread(Arc<Running>);

#[derive(Default)]
struct Running {
    /// Taken by whoever joins it.
    id: Mutex<Option<Id>>,
    alarm: Alarm,
    end: Alarm,
    is_done: AtomicBool,
}

struct Id(libc::pthread_t);

// SAFETY: any thread may join another. The id is a pointer in some C libraries.
unsafe impl Send for Id {}

impl Thread {
    /// `None` if the host allows no thread, or is unloading this library.
    pub fn spawn(name: &'static CStr, work: impl FnOnce(&Alarm) + Send + 'static) -> Option<Thread> {
        let mut all = lock(unjoined());
        if is_unloading() {
            return None;
        }
        all.iter().filter(|thread| thread.is_done()).for_each(Thread::join);
        all.retain(|thread| lock(&thread.0.id).is_some());

        let running = Arc::new(Running::default());
        let own = running.clone();
        *lock(&running.id) = Some(start(move || {
            flavour::name_thread(name);
            let _ = panic::catch_unwind(AssertUnwindSafe(|| work(&own.alarm)));
            own.is_done.store(true, SeqCst);
            own.end.ring();
        })?);
        all.push(Thread(running.clone()));
        Some(Thread(running))
    }

    pub fn is_done(&self) -> bool {
        self.0.is_done.load(SeqCst)
    }

    pub fn wake(&self) {
        self.0.alarm.ring();
    }

    /// Unlike joining, this frees no memory.
    pub fn ends_within(&self, timeout: Duration) -> bool {
        self.is_done() || self.0.end.sleep(timeout)
    }

    pub fn join(&self) {
        let id = lock(&self.0.id).take();
        if let Some(Id(id)) = id {
            // SAFETY: the thread is joinable, and this was the only copy of its id.
            unsafe { libc::pthread_join(id, null_mut()) };
        }
    }
}

fn start<F: FnOnce() + Send + 'static>(work: F) -> Option<Id> {
    extern "C" fn run<F: FnOnce()>(work: *mut c_void) -> *mut c_void {
        // SAFETY: `work` is the box that `start` gave up.
        (unsafe { Box::from_raw(work.cast::<F>()) })();
        null_mut()
    }

    let work = Box::into_raw(Box::new(work));
    let (mut blocked, mut before, mut id) = (MaybeUninit::uninit(), MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each of the three is filled before it is read. The box is the thread's if that starts.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        for signal in SYNCHRONOUS {
            libc::sigdelset(blocked.as_mut_ptr(), signal);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, blocked.as_ptr(), before.as_mut_ptr());
        let error = libc::pthread_create(id.as_mut_ptr(), null_mut(), run::<F>, work.cast());
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), null_mut());
        if error != 0 {
            drop(Box::from_raw(work));
            return None;
        }
        Some(Id(id.assume_init()))
    }
}

/// `exit` leaves other threads running.
#[inline]
pub(crate) fn is_last_thread() -> bool {
    false
}

static UNJOINED: OnceBox<PerProcess<Mutex<Vec<Thread>>>> = OnceBox::new();
static EXITING: AtomicBool = AtomicBool::new(false);
static UNLOADING: AtomicBool = AtomicBool::new(false);

/// Once this is true, every thread must end soon.
pub(crate) fn is_unloading() -> bool {
    UNLOADING.load(SeqCst)
}

fn unjoined() -> &'static Mutex<Vec<Thread>> {
    extern "C" fn on_exit() {
        EXITING.store(true, SeqCst);
    }

    /// `exit` runs the `atexit` handlers before this, and `dlclose` runs them after it. Only for
    /// `dlclose` is there a need to wait: the threads' code is about to go.
    extern "C" fn on_unloading() {
        if !EXITING.load(SeqCst) {
            UNLOADING.store(true, SeqCst);
            let all = UNJOINED.get().map(|all| std::mem::take(&mut *lock(all.get(Mutex::default))));
            all.iter().flatten().for_each(Thread::wake);
            all.iter().flatten().for_each(Thread::join);
        }
    }

    // SAFETY: the section is a list of such functions. macOS never unloads a library that has thread-local
    // variables, as all of Rust's have.
    #[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".fini_array"))]
    #[used]
    static ON_UNLOADING: extern "C" fn() = on_unloading;

    let all = UNJOINED.get_or_init(|| {
        // A static library's object is linked only if something in it is used.
        std::hint::black_box(&ON_UNLOADING);
        // SAFETY: the C library runs the handler before it unloads this code.
        unsafe { libc::atexit(on_exit) };
        Box::new(PerProcess::new(Mutex::default()))
    });
    all.get(Mutex::default)
}
