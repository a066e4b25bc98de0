//! Mesa hands values over on threads of the lowest priority, and at exit drops those that are still queued.
//! A program that never terminates its display would lose its last shaders on every run.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{fs, thread};

const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// Call this once Mesa has started those threads: exit handlers run in reverse, and its own stops them.
pub fn drain_at_exit() {
    static REGISTERED: AtomicBool = AtomicBool::new(false);
    if !REGISTERED.swap(true, Relaxed) {
        // SAFETY: the C library runs the handler before it unloads this code.
        unsafe { libc::atexit(drain) };
    }
}

extern "C" fn drain() {
    crate::contain(|| {
        let start = Instant::now();
        while is_at_work() && start.elapsed() < LONGEST_WAIT {
            thread::sleep(Duration::from_millis(1));
        }
    });
}

/// The threads are named `program:disk$0` and so on, and sleep when their queue is empty.
fn is_at_work() -> bool {
    fs::read_dir("/proc/self/task").into_iter().flatten().flatten().any(|task| {
        let status = fs::read(task.path().join("stat")).unwrap_or_default();
        let status = String::from_utf8_lossy(&status);
        status.rsplit_once(") ").is_some_and(|(name, state)| name.contains("disk$") && state.starts_with(['R', 'D']))
    })
}
