//! Runs a program, and tells of each path that it uses before the kernel acts on it.
//!
//! A seccomp filter holds those system calls until this process lets them go on, unchanged. Unlike a depfile it shows
//! the libraries that are loaded and the places that are tried in vain. Unlike ptrace it works under a debugger.
#![allow(unsafe_code)]

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::sync::mpsc;
use std::thread;

use libc::{c_int, c_long, seccomp_notif, sock_filter};

use super::call::Call;
use super::invocation::Invocation;

/// How a system call's arguments are read. A number is the position of the flags, and `true` means that a folder's
/// descriptor comes before the path.
#[derive(Clone, Copy)]
enum Form {
    Open(bool, usize),
    Examine(bool),
    /// It follows a final link unless its flags say otherwise. With none, it never does.
    ExamineLink(bool, Option<usize>),
    ReadLink(bool),
    WorkingFolder,
    Execute,
    Other(&'static str),
}

const REARRANGES: Form = Form::Other("moves, removes or links files");
const UNSEEN: Form = Form::Other("reaches files in a way that is not watched");

/// `AUDIT_ARCH_X86_64` or `AUDIT_ARCH_AARCH64`.
const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };

const CALLS: &[&[(c_long, Form)]] = &[
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    &[
        (libc::SYS_openat, Form::Open(true, 2)),
        (libc::SYS_newfstatat, Form::ExamineLink(true, Some(3))),
        (libc::SYS_statx, Form::ExamineLink(true, Some(2))),
        (libc::SYS_faccessat, Form::Examine(true)),
        (libc::SYS_faccessat2, Form::ExamineLink(true, Some(3))),
        (libc::SYS_readlinkat, Form::ReadLink(true)),
        (libc::SYS_getcwd, Form::WorkingFolder),
        (libc::SYS_execve, Form::Execute),
        (libc::SYS_execveat, Form::Execute),
        (libc::SYS_renameat, REARRANGES),
        (libc::SYS_renameat2, REARRANGES),
        (libc::SYS_unlinkat, REARRANGES),
        (libc::SYS_mkdirat, REARRANGES),
        (libc::SYS_linkat, REARRANGES),
        (libc::SYS_symlinkat, REARRANGES),
        (libc::SYS_truncate, REARRANGES),
        (libc::SYS_chdir, UNSEEN),
        (libc::SYS_fchdir, UNSEEN),
        (libc::SYS_openat2, UNSEEN),
        (libc::SYS_io_uring_setup, UNSEEN),
        (libc::SYS_connect, UNSEEN),
    ],
    #[cfg(target_arch = "x86_64")]
    &[
        (libc::SYS_open, Form::Open(false, 1)),
        (libc::SYS_stat, Form::Examine(false)),
        (libc::SYS_lstat, Form::ExamineLink(false, None)),
        (libc::SYS_access, Form::Examine(false)),
        (libc::SYS_readlink, Form::ReadLink(false)),
        (libc::SYS_rename, REARRANGES),
        (libc::SYS_unlink, REARRANGES),
        (libc::SYS_mkdir, REARRANGES),
        (libc::SYS_rmdir, REARRANGES),
        (libc::SYS_link, REARRANGES),
        (libc::SYS_symlink, REARRANGES),
        (libc::SYS_creat, UNSEEN),
    ],
];

/// Runs the compiler to its end. After an error it has not run, or not far enough to write anything.
pub fn run(invocation: &Invocation, note: &mut dyn FnMut(Call)) -> io::Result<Output> {
    if CALLS.is_empty() {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let mut command = invocation.command();
    let (sender, receiver) = mpsc::channel();
    let (finished, finishing) = io::pipe()?;
    // A filter binds one thread and its children, so this one starts the program while the caller's answers.
    let starter = thread::Builder::new().spawn(move || {
        let _closed_at_the_end = finishing;
        sender.send(install_filter()?).map_err(io::Error::other)?;
        command.stdin(Stdio::inherit()).output()
    })?;
    // Closing the listener fails every call that waits, so the starter always ends.
    let served = receiver.recv().map_or(Ok(()), |listener| serve(&listener, &finished, note));
    let output = starter.join().expect("starting a program does not panic");
    served.and(output)
}

fn install_filter() -> io::Result<OwnedFd> {
    let instruction =
        |code: u32, k: u32, jt: usize, jf: usize| sock_filter { code: code as u16, jt: jt as u8, jf: jf as u8, k };
    let load = |offset: usize| instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32, 0, 0);
    let skip =
        |value, if_equal, if_not| instruction(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, value, if_equal, if_not);
    let calls = CALLS.concat();
    let mut program = vec![
        load(std::mem::offset_of!(libc::seccomp_data, arch)),
        skip(ARCHITECTURE, 0, calls.len() + 2),
        load(std::mem::offset_of!(libc::seccomp_data, nr)),
    ];
    program.extend(calls.iter().enumerate().map(|(index, &(number, _))| skip(number as u32, calls.len() - index, 0)));
    let verdicts = [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF];
    program.extend(verdicts.map(|verdict| instruction(libc::BPF_RET | libc::BPF_K, verdict, 0, 0)));
    let program = libc::sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr() };
    // This is no sandbox, so the program need not be slowed to defend one.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the kernel copies the live program, and returns a new descriptor.
    unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1 as c_long, 0 as c_long, 0 as c_long, 0 as c_long);
        let listener =
            checked(libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) as c_int)?;
        Ok(OwnedFd::from_raw_fd(listener))
    }
}

fn serve(listener: &OwnedFd, finished: &io::PipeReader, note: &mut dyn FnMut(Call)) -> io::Result<()> {
    let fd = listener.as_raw_fd();
    /// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`: the two take turns on one core. Before Linux 6.6 they are only slower.
    const TAKE_TURNS: libc::c_ulong = 1;
    // SAFETY: the call takes only numbers.
    unsafe { libc::ioctl(fd, libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, TAKE_TURNS) };
    let mut memory = Memory::default();
    let mut answer_one = || {
        let mut waiting = [fd, finished.as_raw_fd()].map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
        // SAFETY: each call gets a live value of the type that it expects, and a request is plain numbers.
        unsafe {
            checked(libc::poll(waiting.as_mut_ptr(), 2, -1))?;
            if waiting[0].revents & libc::POLLIN == 0 {
                return Ok(false);
            }
            let mut request: seccomp_notif = std::mem::zeroed();
            checked(libc::ioctl(fd, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut request))?;
            describe(&request, &mut memory, note);
            let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
            let reply = libc::seccomp_notif_resp { id: request.id, val: 0, error: 0, flags };
            checked(libc::ioctl(fd, libc::SECCOMP_IOCTL_NOTIF_SEND, &reply)).map(|_| true)
        }
    };
    loop {
        match answer_one() {
            Ok(true) => {}
            Ok(false) => return Ok(()),
            // A signal came to this process, or to the caller, which will then ask again.
            Err(error) if matches!(error.raw_os_error(), Some(libc::EINTR | libc::ENOENT)) => {}
            Err(error) => return Err(error),
        }
    }
}

fn describe(request: &seccomp_notif, memory: &mut Memory, note: &mut dyn FnMut(Call)) {
    let data = &request.data;
    let known = CALLS
        .iter()
        .copied()
        .flatten()
        .find(|(number, _)| *number == c_long::from(data.nr) && data.arch == ARCHITECTURE);
    let form = known.map_or(Form::Other("is for another architecture"), |&(_, form)| form);
    let after_folder = match form {
        Form::Open(at, _) | Form::Examine(at) | Form::ExamineLink(at, _) | Form::ReadLink(at) => at,
        Form::WorkingFolder => return note(Call::WorkingFolder),
        Form::Execute => {
            *memory = Memory::default();
            return note(Call::Execute);
        }
        Form::Other(what) => return note(Call::Other(what)),
    };
    let Some(path) = memory.read_path(request.pid, data.args[usize::from(after_folder)]) else {
        return note(Call::Other("does not let its memory be read"));
    };
    if path.as_os_str().is_empty() {
        // The call is about a file that is open already.
        return;
    } else if after_folder && path.is_relative() && data.args[0] as c_int != libc::AT_FDCWD {
        return note(Call::Other("names files from an open folder"));
    }
    match form {
        Form::Open(_, flags) => note(match data.args[flags] as c_int {
            flags if flags & libc::O_ACCMODE != libc::O_RDONLY => {
                Call::Write { path, is_whole: flags & libc::O_TRUNC != 0 }
            }
            flags if flags & libc::O_DIRECTORY != 0 => Call::List(path),
            _ => Call::Read(path),
        }),
        Form::ReadLink(_) => note(Call::ReadLink(path)),
        Form::ExamineLink(_, flags)
            if flags.is_none_or(|at| data.args[at] as c_int & libc::AT_SYMLINK_NOFOLLOW != 0) =>
        {
            note(Call::ReadLink(path.clone()));
            note(Call::Examine(path));
        }
        _ => note(Call::Examine(path)),
    }
}

/// That of the thread which called last. It stays open until that starts another program.
#[derive(Default)]
struct Memory(Option<(u32, File)>);

impl Memory {
    fn read_path(&mut self, thread: u32, address: u64) -> Option<PathBuf> {
        // `statx` may be given no path.
        if address == 0 {
            return Some(PathBuf::new());
        }
        if self.0.as_ref().is_none_or(|(last, _)| *last != thread) {
            self.0 = Some((thread, File::open(format!("/proc/{thread}/mem")).ok()?));
        }
        let (_, file) = self.0.as_ref()?;
        // Most paths are short. A read stops early at the end of a mapping.
        [256, libc::PATH_MAX as usize].into_iter().find_map(|most| {
            let mut bytes = vec![0; most];
            let length = file.read_at(&mut bytes, address).ok()?;
            bytes.truncate(memchr::memchr(0, &bytes[..length])?);
            Some(OsString::from_vec(bytes).into())
        })
    }
}

fn checked(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
