//! The program cannot tell that it is under `run`, and nor can its caller.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::shadercache;
use crate::support::*;

fn shell(home: &Path, script: &str) -> Command {
    let mut command = shadercache(home);
    command.args(["run", "--", "sh", "-c", script, "sh"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Returns once the script has printed a line.
fn start(home: &Path, script: &str) -> Child {
    let mut child = shell(home, script).env("TMPDIR", home).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    child
}

fn signal(child: &Child, name: &str) {
    succeed(Command::new("sh").arg("-c").arg(format!("kill -{name} {}", child.id())));
}

#[test]
fn arguments_streams_and_status_are_kept() {
    let home = tempfile::tempdir().unwrap();
    let mut command = shell(home.path(), r#"printf '[%s]' "$@"; cat; echo warning >&2; exit 7"#);
    let mut child = command.args(["--json", "", "a b"]).arg(OsStr::from_bytes(b"\xff")).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"input").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stdout), (Some(7), &b"[--json][][a b][\xff]input"[..]));
    assert!(
        text(&output.stderr)
            .starts_with("warning\nshadercache: the cache was not used: no EGL context or Vulkan device was seen")
    );
    assert!(!home.path().join(".cache/shadercache").exists());
}

#[test]
fn the_program_has_its_callers_signal_state_descriptors_and_preloads() {
    let home = tempfile::tempdir().unwrap();
    let run = shadercache(home.path());
    for ignored in ["USR2", "PIPE,HUP,CHLD"] {
        let state_under = |wrapper: &[&OsStr]| {
            let signals = [&format!("--ignore-signal={ignored}"), "--block-signal=USR1"];
            [&["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"][..], &["ls", "/proc/self/fd"]]
                .map(|probe| succeed(isolated("env", home.path()).args(signals).args(wrapper).args(probe)).stdout)
        };
        assert_eq!(state_under(&[run.get_program(), "run".as_ref(), "--".as_ref()]), state_under(&[]));
    }
    let preloads = succeed(shell(home.path(), "echo $LD_PRELOAD").env("LD_PRELOAD", "libm.so.6"));
    assert!(text(&preloads.stdout).starts_with("libm.so.6:/"));
}

#[test]
fn signals_reach_the_program_and_its_death_is_passed_on() {
    let home = tempfile::tempdir().unwrap();
    let mut handler = start(home.path(), "trap 'exit 42' USR1; echo; read line");
    let _open_input = handler.stdin.take();
    signal(&handler, "USR1");
    assert_eq!(handler.wait().unwrap().code(), Some(42));

    for (name, number) in [("INT", libc::SIGINT), ("TERM", libc::SIGTERM), ("KILL", libc::SIGKILL)] {
        let mut child = start(home.path(), "echo; exec sleep 600");
        signal(&child, name);
        // This ends only when `sleep` has gone too.
        child.stdout.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(number));
    }
    let crashed = shell(home.path(), "ulimit -c 0; kill -SEGV $$").output().unwrap();
    assert_eq!(crashed.status.signal(), Some(libc::SIGSEGV));
}

#[test]
fn a_missing_program_is_status_127() {
    let home = tempfile::tempdir().unwrap();
    let output = shadercache(home.path()).args(["run", "--", "./absent"]).output().unwrap();
    assert_eq!(output.status.code(), Some(127));
    assert!(text(&output.stderr).contains("cannot run ./absent"));
}

#[test]
fn the_hook_is_found_in_lib_whatever_the_path_and_a_release_build_carries_it() {
    let home = tempfile::tempdir().unwrap();
    let (prefix, built) =
        (home.path().join("my tools: new"), Path::new(shadercache(home.path()).get_program()).to_owned());
    let install = |file: &Path, folder: &str| {
        succeed(Command::new("install").arg("-Dt").arg(prefix.join(folder)).arg(file));
    };
    install(&built, "bin");
    let mut command = isolated(prefix.join("bin/shadercache"), home.path());
    command.args(["run", "--", "grep", "-q", "libshadercache_egl_hook", "/proc/self/maps"]);

    let alone = command.output().unwrap();
    assert_eq!(alone.status.success(), !cfg!(debug_assertions));
    assert_eq!(text(&alone.stderr).contains("cargo build -p shadercache-egl-hook"), cfg!(debug_assertions));
    install(&built.with_file_name("libshadercache_egl_hook.so"), "lib");
    succeed(&mut command);
}
