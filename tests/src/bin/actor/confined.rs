//! Hosts that are short of something: system calls, threads or memory.

use shadercache_core::{Dropped, Options};
use shadercache_tests::*;
use std::fs;
use std::io::ErrorKind;

/// From now on, each of `calls` has the result `action`.
fn filter_calls(calls: &[libc::c_long], action: u32) {
    let statement = |code: u32, jt: usize, k| libc::sock_filter { code: code as u16, jt: jt as u8, jf: 0, k };
    let mut filter = vec![statement(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for (index, call) in calls.iter().enumerate() {
        filter.push(statement(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, calls.len() - index, *call as u32));
    }
    filter.extend([libc::SECCOMP_RET_ALLOW, action].map(|result| statement(libc::BPF_RET, 0, result)));
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: `program` points to `filter`, and both outlive the call.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program), 0);
    }
}

/// Fills a store past its cap under a filter that kills the process if it starts a thread.
pub fn no_thread(options: Options) {
    filter_calls(&[libc::SYS_clone, libc::SYS_clone3], libc::SECCOMP_RET_KILL_PROCESS);
    let bucket = open_with(&Options { no_thread: true, ..options });
    fill(&bucket, 0..2000);
    bucket.try_put(&key(2000), &value(2000, 0)).unwrap();
    while bucket.store().upkeep() {}
    assert_eq!(count_hits(&bucket, 1990..2001), 11);
}

/// Uses a store where `call` is denied, and `statx` kills. Prints the hits of its last ten puts, and
/// whether it can list any key.
pub fn sandboxed(options: &Options, call: u64) {
    filter_calls(&[libc::SYS_statx], libc::SECCOMP_RET_KILL_PROCESS);
    filter_calls(&[call as libc::c_long], libc::SECCOMP_RET_ERRNO | libc::EPERM as u32);
    let bucket = open_with(options);
    for entry in 0..600 {
        let _ =
            (bucket.put(&key(entry), &value(entry, 0)), version_of(&bucket, entry / 2), bucket.remove(&key(entry / 3)));
    }
    bucket.store().wait_for_idle();
    println!("{} {}", count_hits(&bucket, 590..600), bucket.keys().len().min(1));
}

/// Puts until it has seen a thread at idle priority. No thread may block the signals that it causes itself.
pub fn watch_threads(options: &Options) {
    let bucket = open_with(options);
    for entry in 0.. {
        fill(&bucket, [entry]);
        for task in fs::read_dir("/proc/self/task").unwrap().flatten() {
            let id = task.file_name().to_str().unwrap().parse().unwrap();
            // SAFETY: it takes no pointer.
            let is_idle = unsafe { libc::sched_getscheduler(id) } == libc::SCHED_IDLE;
            let status = fs::read_to_string(task.path().join("status")).unwrap_or_default();
            let blocked = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigBlk:\t")?, 16).ok());
            let blocks = |signal: i32| blocked.is_some_and(|blocked| blocked >> (signal - 1) & 1 == 1);
            // The C library blocks everything while a thread starts or ends.
            if is_idle && blocks(libc::SIGTERM) && !blocks(libc::SIGSYS) && !blocks(libc::SIGSEGV) {
                return;
            }
        }
    }
}

/// Puts, gets and does upkeep with `spare` bytes of address space left.
pub fn short_of_memory(options: Options, spare: u64, value_len: u64) {
    let (bucket, value) = (open_with(&Options { no_thread: true, ..options }), compile(0, 0, value_len as usize));
    let pages: u64 = fs::read_to_string("/proc/self/statm").unwrap().split(' ').next().unwrap().parse().unwrap();
    let limit = (pages * 4096 + spare) as libc::rlim_t;
    // SAFETY: the call only reads the limit.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: limit, rlim_max: limit }) }, 0);
    for entry in 0..50 * MIB / value_len {
        assert!(matches!(bucket.put(&key(entry), &value), Ok(()) | Err(Dropped::Io(ErrorKind::OutOfMemory))));
        let _ = (bucket.get_vec(&key(entry)), bucket.try_put(&key(entry), &value));
    }
    bucket.store().wait_for_idle();
}
