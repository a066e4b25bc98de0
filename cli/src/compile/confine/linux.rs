//! Keeps a worker process from harming the machine.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// A socket, which is the worker's standard input.
pub type Link = std::os::unix::net::UnixStream;

/// This very build, even if an update has replaced the file.
pub fn this_program() -> io::Result<Command> {
    let mut command = Command::new("/proc/self/exe");
    command.arg0("shadercache");
    Ok(command)
}

/// Starts a worker. A read or a write that takes over `timeout` gives [`io::ErrorKind::WouldBlock`].
pub fn start(command: &mut Command, timeout: Duration) -> io::Result<(Child, Link)> {
    let (ours, theirs) = Link::pair()?;
    ours.set_read_timeout(Some(timeout))?;
    ours.set_write_timeout(Some(timeout))?;
    let worker = command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).spawn()?;
    // Closes our copy of the worker's end.
    command.stdin(Stdio::null());
    Ok((worker, ours))
}

/// In a worker. It then ends with its parent, even in the middle of a compile that never returns.
pub fn join_parent() -> io::Result<Link> {
    // SAFETY: the call takes only integers.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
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
