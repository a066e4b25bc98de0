//! Keeps a worker process from harming the machine.
#![allow(unsafe_code)]

/// Ends this process with its parent, even in the middle of a compile that never returns.
pub fn die_with_parent() {
    // SAFETY: the call takes only integers.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
}

/// Lowers the limit on this process's heap, unless it is lower already.
pub fn limit_memory(bytes: u64) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls get a pointer to a live `rlimit`.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_DATA, &mut limit) == 0 {
            let bytes = libc::rlim_t::try_from(bytes).unwrap_or(libc::RLIM_INFINITY);
            limit.rlim_cur = limit.rlim_cur.min(bytes);
            libc::setrlimit(libc::RLIMIT_DATA, &limit);
        }
    }
}
