//! Standing in for the program: signals sent here reach it, and its end is ours.
#![allow(unsafe_code)]

use std::io;
use std::mem::MaybeUninit;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitStatus};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use libc::{SIGCHLD, SIGCONT, SIGINT, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU, SIGWINCH, c_int, pid_t, sigset_t};

/// Rust ignores SIGPIPE before `main`, so only a constructor can see how our caller left it.
static PIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);

#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_SIGPIPE: extern "C" fn() = {
    extern "C" fn note() {
        let mut action = MaybeUninit::<libc::sigaction>::zeroed();
        // SAFETY: this changes nothing, and zeros are a valid action.
        let handler = unsafe {
            libc::sigaction(libc::SIGPIPE, null_mut(), action.as_mut_ptr());
            action.assume_init().sa_sigaction
        };
        PIPE_WAS_IGNORED.store(handler == libc::SIG_IGN, Relaxed);
    }
    note
};

fn signal_set(fill: impl FnOnce(*mut sigset_t) -> c_int) -> sigset_t {
    let mut set = MaybeUninit::zeroed();
    fill(set.as_mut_ptr());
    // SAFETY: zeros are the empty set.
    unsafe { set.assume_init() }
}

/// Runs the command to its end. Every signal stays blocked afterwards.
pub fn supervise(mut command: Command) -> io::Result<ExitStatus> {
    let parent = process::id().cast_signed();
    // SAFETY: the sets are valid, and the closure makes only async-signal-safe calls.
    let all = unsafe {
        let all = signal_set(|set| libc::sigfillset(set));
        let mask = signal_set(|before| libc::sigprocmask(libc::SIG_BLOCK, &all, before));
        // If it were left ignored, there would be no status to wait for.
        let on_child = libc::signal(SIGCHLD, libc::SIG_DFL);
        command.pre_exec(move || {
            // SIGKILL is the one signal that cannot be passed on by hand.
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            if libc::getppid() != parent {
                libc::raise(libc::SIGKILL);
            }
            libc::signal(SIGCHLD, on_child);
            if PIPE_WAS_IGNORED.load(Relaxed) {
                libc::signal(libc::SIGPIPE, libc::SIG_IGN);
            }
            libc::sigprocmask(libc::SIG_SETMASK, &mask, null_mut());
            Ok(())
        });
        all
    };
    Ok(relay(command.spawn()?.id().cast_signed(), &all))
}

fn relay(child: pid_t, all: &sigset_t) -> ExitStatus {
    let (mut asked_to_stop, mut child_is_stopped) = (false, false);
    loop {
        let (mut info, mut status) = (MaybeUninit::zeroed(), 0);
        // SAFETY: the pointers are valid, and the child's id is its own until it has been waited for.
        unsafe {
            match libc::sigwaitinfo(all, info.as_mut_ptr()) {
                -1 => continue,
                SIGCHLD => {
                    while libc::waitpid(child, &mut status, libc::WNOHANG | libc::WUNTRACED | libc::WCONTINUED) > 0 {
                        if libc::WIFEXITED(status) || libc::WIFSIGNALED(status) {
                            return ExitStatus::from_raw(status);
                        }
                        child_is_stopped = libc::WIFSTOPPED(status);
                    }
                }
                signal => {
                    let info = info.assume_init();
                    let is_stop = matches!(signal, SIGTSTP | SIGTTIN | SIGTTOU);
                    // A terminal signals its whole foreground group, so the child has had these.
                    let from_terminal =
                        info.si_code == libc::SI_KERNEL && (is_stop || matches!(signal, SIGINT | SIGQUIT | SIGWINCH));
                    if !from_terminal && info.si_pid() != child {
                        libc::kill(child, signal);
                    }
                    asked_to_stop = is_stop || asked_to_stop && signal != SIGCONT;
                }
            }
            // The shell sees only this process, so it stops when the job does.
            if asked_to_stop && child_is_stopped {
                (asked_to_stop, child_is_stopped) = (false, false);
                libc::raise(libc::SIGSTOP);
            }
        }
    }
}

/// Exits with the same code, or dies of the same signal.
pub fn end_like(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        // SAFETY: the set is valid, and no other call takes a pointer.
        unsafe {
            // A core of this process would only hide the program's.
            libc::prctl(libc::PR_SET_DUMPABLE, 0);
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
            libc::sigprocmask(libc::SIG_UNBLOCK, &signal_set(|set| libc::sigaddset(set, signal)), null_mut());
        }
    }
    process::exit(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1))
}
