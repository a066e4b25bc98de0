//! Keeps a worker process from harming the machine. Each item does what the one in `linux` is described as doing.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::windows::io::AsHandle;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use windows_sys::Win32::System::JobObjects::*;

use crate::job::Job;

/// Two pipes, which are the worker's standard input and what was its standard output.
pub struct Link {
    from: PipeReader,
    to: PipeWriter,
    /// At the parent's end.
    watch: Option<Arc<Watch>>,
}

/// Pipes have no timeout, so a thread kills the worker when a call on them takes too long.
struct Watch {
    /// Closing it kills the worker too, so that ends with its parent.
    job: Job,
    /// Counts the starts and the ends of calls, and so is odd during one.
    steps: AtomicU64,
    has_timed_out: AtomicBool,
}

fn keep_watch(watch: &Weak<Watch>, timeout: Duration) {
    const INTERVAL: Duration = Duration::from_millis(100);
    let mut last = (0, Instant::now());
    while let Some(watch) = watch.upgrade() {
        let steps = watch.steps.load(SeqCst);
        if steps != last.0 {
            last = (steps, Instant::now());
        } else if steps % 2 == 1 && last.1.elapsed() >= timeout {
            watch.has_timed_out.store(true, SeqCst);
            return watch.job.kill();
        }
        drop(watch);
        thread::sleep(INTERVAL);
    }
}

fn watched(watch: Option<&Watch>, call: impl FnOnce() -> io::Result<usize>) -> io::Result<usize> {
    let Some(watch) = watch else { return call() };
    watch.steps.fetch_add(1, SeqCst);
    let result = call();
    watch.steps.fetch_add(1, SeqCst);
    if watch.has_timed_out.load(SeqCst) { Err(ErrorKind::WouldBlock.into()) } else { result }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        watched(self.watch.as_deref(), || self.from.read(buffer))
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        watched(self.watch.as_deref(), || self.to.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn this_program() -> io::Result<Command> {
    std::env::current_exe().map(Command::new)
}

pub fn start(command: &mut Command, timeout: Duration) -> io::Result<(Child, Link)> {
    // The second keeps a crash from waiting for somebody to close a dialog.
    let job = Job::new()?.limit(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION, 0)?;
    let watch = Arc::new(Watch { job, steps: 0.into(), has_timed_out: false.into() });
    let watched = Arc::downgrade(&watch);
    thread::Builder::new().spawn(move || keep_watch(&watched, timeout))?;
    let ((orders, to), (from, replies)) = (io::pipe()?, io::pipe()?);
    let worker = command.stdin(orders).stdout(replies).spawn();
    // Closes our copies of the worker's ends.
    command.stdin(Stdio::null()).stdout(Stdio::null());
    // It does nothing until its first order, and ends if the pipe is closed instead.
    let worker = worker.and_then(|worker| watch.job.add(&worker).map(|()| worker))?;
    Ok((worker, Link { from, to, watch: Some(watch) }))
}

#[allow(unsafe_code)]
pub fn join_parent() -> io::Result<Link> {
    let from = io::stdin().as_handle().try_clone_to_owned()?.into();
    let to = io::stdout().as_handle().try_clone_to_owned()?.into();
    // SAFETY: it takes no pointer. What the compiler prints then goes where its errors do.
    unsafe { libc::dup2(2, 1) };
    Ok(Link { from, to, watch: None })
}

/// A job lasts as long as it has a process.
pub fn limit_memory(bytes: u64) {
    let flags = JOB_OBJECT_LIMIT_PROCESS_MEMORY | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    let _ = Job::new().and_then(|job| job.limit(flags, bytes)?.add_this_process());
}
