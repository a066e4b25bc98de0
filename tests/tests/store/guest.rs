//! The library in somebody else's process, with whatever that process is allowed.

use crate::support::*;
use shadercache_core::{Dropped, Miss, Off, Selector};
use shadercache_tests::*;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use tempfile::tempdir;

const CAP: u64 = 64 * MIB;
const NOBODY: u32 = 65534;

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn is_root(made_by_us: &Path) -> bool {
    have(made_by_us.metadata().unwrap().uid() == 0, "to run as root, to act as another user")
}

/// A copy of the actor that another user can reach, run as that user.
fn as_nobody(folder: &Path, mode: u32) -> Command {
    let copy = folder.join("actor");
    // Copied by another process: if we held it open for writing, so might a child of another test.
    output(Command::new("cp").arg(ACTOR).arg(&copy));
    chmod(&copy, mode);
    chmod(folder, 0o755);
    let mut command = Command::new(copy);
    with_role(&mut command, Path::new(""), 0, "defaults").uid(NOBODY).gid(NOBODY);
    command
}

fn defaults(variables: &[(&str, &str)]) -> String {
    output(actor(Path::new(""), 0, "defaults").envs(variables.iter().copied()))
}

#[test]
fn descriptors_address_space_and_heap_are_bounded() {
    let dir = tempdir().unwrap();
    let (bucket, large) = (open_without_upkeep(dir.path(), "game", 256 * MIB), compile(0, 0, 1 << 20));
    (0..200).for_each(|entry| bucket.put(&key(entry), &large).unwrap());
    assert!(files(dir.path(), "hot").len() > 20);
    let [descriptors, mapped, heap] = numbers(&mut actor(dir.path(), CAP, "footprint 200"));
    assert!(descriptors <= 32 && mapped <= 128 * MIB && heap < 16 * MIB, "{descriptors} {mapped} {heap}");
    assert_eq!(mapped > 0, IS_LINUX_FLAVOUR);
}

#[test]
fn where_a_map_fails_it_reads() {
    let dir = tempdir().unwrap();
    let (bucket, large) = (open(dir.path(), "game", 4096 * MIB), compile(0, 0, 1 << 20));
    (0..30).for_each(|entry| bucket.put(&key(entry), &large).unwrap());
    let mut limited = Command::new("sh");
    with_role(limited.args(["-c", r#"ulimit -v 24000 && exec "$0" "$@""#, ACTOR]), dir.path(), CAP, "footprint 30");
    let [_, mapped, _] = numbers(&mut limited);
    assert!(mapped < 16 * MIB, "a whole segment was mapped");
}

#[test]
fn a_file_size_limit_drops_puts_and_raises_no_signal() {
    let dir = tempdir().unwrap();
    let mut limited = Command::new("sh");
    with_role(limited.args(["-c", r#"ulimit -f 8 && exec "$0" "$@""#, ACTOR]), dir.path(), CAP, "defaults");
    assert!(output(limited.env("SHADERCACHE_DIR", dir.path())).contains("put=Err(Io(FileTooLarge))"));
}

#[test]
fn the_mode_with_no_thread_starts_none() {
    let dir = tempdir().unwrap();
    output(&mut actor(dir.path(), MIB, "no-thread"));
    assert!(disk_bytes(dir.path()) <= MIB);
}

#[test]
fn settings_come_from_the_environment_in_order() {
    let home = tempdir().unwrap();
    let path = |name: &str| format!("{}/{name}", home.path().display());
    let (plain, xdg, own) = (path("home"), path("xdg"), path("own"));
    let mut variables = vec![("HOME", &*plain), ("XDG_CACHE_HOME", "relative"), ("SteamAppId", "0")];
    for (more, dir, app) in [
        (vec![], path("home/.cache/shadercache"), "actor"),
        (vec![("XDG_CACHE_HOME", &*xdg), ("FLATPAK_ID", "org.game")], path("xdg/shadercache"), "org.game"),
        (vec![("SHADERCACHE_DIR", &*own), ("SteamAppId", "440")], path("own"), "440"),
        (vec![("SHADERCACHE_APP", "mine"), ("SHADERCACHE_DISABLE", "0")], path("own"), "mine"),
    ] {
        variables.extend(more);
        assert_eq!(defaults(&variables), format!("dir={dir:?} app={app} get=Err(Absent) put=Ok(()) off=None"));
    }
}

#[test]
fn a_cache_that_is_off_says_why_and_touches_nothing() {
    let dir = tempdir().unwrap();
    fill(&open(dir.path(), "game", CAP), [0]);
    for (variable, why) in [
        (("SHADERCACHE_DISABLE", "True"), "disabled by SHADERCACHE_DISABLE"),
        (("SHADERCACHE_MAX_SIZE", "4"), "has no unit"),
    ] {
        let report = defaults(&[("SHADERCACHE_DIR", dir.path().to_str().unwrap()), variable]);
        assert!(report.contains("get=Err(Off) put=Err(Off)") && report.contains(why), "{report}");
    }
    assert_eq!(count_hits(&open(dir.path(), "game", CAP), 0..2), 1);
}

#[test]
fn the_log_tells_of_hits_and_misses() {
    let dir = tempdir().unwrap();
    fill(&open(dir.path(), "game", CAP), [0]);
    let log = actor(dir.path(), CAP, "count 0 2").env("SHADERCACHE_LOG", "1").output().unwrap().stderr;
    let expected =
        format!("shadercache: bytes {}: hit\nshadercache: bytes {}: miss (absent)\n", hex(&key(0)), hex(&key(1)));
    assert_eq!(String::from_utf8(log).unwrap(), expected);
}

#[test]
fn with_no_writable_home_a_readable_store_hits_and_nothing_is_printed() {
    let folder = tempdir().unwrap();
    if !is_root(folder.path()) {
        return;
    }
    let (mut command, dir) = (as_nobody(folder.path(), 0o755), folder.path().join("cache"));
    assert!(output(command.env("HOME", folder.path())).contains("get=Err(Absent) put=Err(Io(PermissionDenied))"));
    fill(&open(&dir, "game", CAP), [0]);
    files(&dir, "").iter().chain([&dir, &dir.join("v2"), &dir.join("v2/index")]).for_each(|path| chmod(path, 0o755));
    assert!(output(command.env("SHADERCACHE_DIR", &dir)).contains("get=Ok(()) put=Err(Io(PermissionDenied)) off=None"));
}

#[test]
fn a_set_id_process_does_not_cache() {
    let folder = tempdir().unwrap();
    if is_root(folder.path()) {
        let dir = folder.path().join("cache");
        assert!(output(as_nobody(folder.path(), 0o4755).env("SHADERCACHE_DIR", &dir)).contains("set-user-ID"));
        assert!(!dir.exists());
    }
}

#[test]
fn a_new_folder_is_private_and_tagged_and_reading_creates_nothing() {
    let parent = tempdir().unwrap();
    let dir = parent.path().join("cache");
    assert_eq!(count_hits(&open(&dir, "game", CAP), [0]), 0);
    assert!(!dir.exists());
    fill(&open(&dir, "game", CAP), [0]);
    assert_eq!([&dir, &dir.join("v2")].map(|folder| folder.metadata().unwrap().mode() & 0o777), [0o700; 2]);
    assert!(
        fs::read_to_string(dir.join("CACHEDIR.TAG"))
            .unwrap()
            .starts_with("Signature: 8a477f597d28d172789f06886806bc55")
    );
}

#[test]
fn a_folder_that_another_user_can_write_is_not_trusted() {
    let dir = tempdir().unwrap();
    fill(&open(dir.path(), "game", CAP), [0]);
    let assert_untrusted = |folder: &Path| {
        let bucket = open(dir.path(), "game", CAP);
        assert_eq!(bucket.store().off(), Some(&Off::Untrusted(folder.to_owned())));
        assert_eq!((bucket.get_vec(&key(0)), bucket.put(b"", b"")), (Err(Miss::Off), Err(Dropped::Off)));
    };
    for folder in [dir.path(), &dir.path().join("v2")] {
        chmod(folder, 0o707);
        assert_untrusted(folder);
        chmod(folder, 0o700);
    }
    if is_root(dir.path()) {
        chown(dir.path(), None, Some(NOBODY)).unwrap();
        chmod(dir.path(), 0o770);
        assert_untrusted(dir.path());
        chmod(dir.path(), 0o700);
        chown(dir.path(), Some(NOBODY), None).unwrap();
        assert_untrusted(dir.path());
    }
}

#[test]
fn it_touches_only_its_own_files_and_follows_no_link() {
    let dir = tempdir().unwrap();
    let precious = dir.path().join("thesis.txt");
    fs::write(&precious, "years of work").unwrap();
    let bucket = open(dir.path(), "game", CAP);
    fill(&bucket, 0..10);
    assert!(!dir.path().join("CACHEDIR.TAG").exists(), "backups must not skip the user's file");
    fs::write(dir.path().join("v2/hot-notes"), "mine too").unwrap();
    for name in ["hot-0000000010", "incoming", "dictionary-0001", "log-taken"] {
        symlink(&precious, dir.path().join("v2").join(name)).unwrap();
    }
    purge(&bucket, &Selector::default());
    fill(&bucket, 0..10);
    assert_eq!(fs::read(&precious).unwrap(), b"years of work");
    assert_eq!(fs::read(dir.path().join("v2/hot-notes")).unwrap(), b"mine too");
}

#[test]
fn root_makes_nothing_in_another_users_folder() {
    let home = tempdir().unwrap();
    if is_root(home.path()) {
        chown(home.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        let bucket = open(&home.path().join(".cache/shadercache"), "game", CAP);
        assert_eq!(bucket.store().off(), Some(&Off::AnotherUsers(home.path().to_owned())));
        assert!(bucket.put(b"key", b"value").is_err() && bucket.store().set_limit(CAP).is_err());
        assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
    }
}

#[test]
fn a_denied_system_call_has_a_way_round_or_gives_a_miss() {
    use libc::*;
    let spared = [
        SYS_getrandom,
        SYS_madvise,
        SYS_fstatfs,
        SYS_statfs,
        SYS_clone3,
        SYS_sched_setscheduler,
        SYS_ftruncate,
        SYS_prctl,
    ];
    let needed =
        [SYS_fcntl, SYS_pread64, SYS_pwrite64, SYS_pwritev, SYS_getdents64, SYS_fdatasync, SYS_fsync, SYS_fstat];
    for call in spared.iter().chain(&needed) {
        let dir = tempdir().unwrap();
        let found = numbers(&mut actor(dir.path(), MIB, &format!("sandboxed {call}")));
        assert!(found == [10, 1] || needed.contains(call), "without call {call}: {found:?}");
    }
}

#[test]
#[cfg(not(feature = "posix"))]
fn upkeep_runs_at_idle_priority_and_leaves_sigsys_unblocked() {
    output(&mut actor(tempdir().unwrap().path(), MIB, "watch-threads"));
}

#[test]
fn a_host_that_is_short_of_memory_is_not_aborted() {
    for (spare, value_len) in [(2 * MIB, 20_000), (6 * MIB, 100_000), (3 * MIB, 4 * MIB), (10 * MIB, 4 * MIB)] {
        output(&mut actor(tempdir().unwrap().path(), 256 * MIB, &format!("short-of-memory {spare} {value_len}")));
    }
}
