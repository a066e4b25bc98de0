//! How Linux names, finds and loads a compiler.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, io};

use memchr::{memchr, memmem, memrchr};

pub use crate::run::end_like;

pub const EXECUTABLE_MAGIC: &[u8] = b"\x7fELF";
/// A path is always the same bytes, so one in a compiler's output can be exchanged for another.
pub const HAS_ONE_SPELLING: bool = true;

const LOADER_CACHE: &str = "/etc/ld.so.cache";
/// The C and C++ runtimes belong to the machine. With them in a key, no two machines would share an entry.
const SYSTEM_LIBRARIES: [&str; 8] = ["libc", "libm", "libdl", "librt", "libpthread", "libgcc_s", "libstdc++", "libc++"];

pub fn program_name(file_name: &str) -> &str {
    file_name
}

/// The real path of the file that a shell would run.
pub fn find(program: &OsStr) -> Option<PathBuf> {
    let runs =
        |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    let path = match program.as_bytes().contains(&b'/') {
        true => program.into(),
        false => env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(runs)?,
    };
    path.canonicalize().ok()
}

pub fn command(program: &Path, typed: &OsStr) -> Command {
    let mut command = Command::new(program);
    command.arg0(typed);
    command
}

/// Returns only if the command cannot be run.
pub fn hand_over_to(command: &mut Command) -> io::Error {
    command.exec()
}

pub fn failure() -> ExitStatus {
    ExitStatus::from_raw(1 << 8)
}

/// What follows `folder` in `path`, as it is spelled.
pub fn rest_after<'a>(path: &'a Path, folder: &Path) -> Option<&'a OsStr> {
    let rest = path.as_os_str().as_bytes().strip_prefix(folder.as_os_str().as_bytes())?;
    matches!(rest, [] | [b'/', ..]).then(|| OsStr::from_bytes(rest))
}

/// The form in which a text is searched for a path.
pub fn searchable(text: &[u8]) -> Cow<'_, [u8]> {
    text.into()
}

/// What any change to a file changes, unless it comes within one tick of the last.
pub fn stamp(_: &Path, status: &Metadata) -> [u64; 6] {
    let [modified, changed, nanoseconds] =
        [status.mtime(), status.ctime(), status.ctime_nsec()].map(i64::cast_unsigned);
    [status.dev(), status.ino(), status.len(), modified, changed, nanoseconds]
}

/// `libc` for `/lib/libc.so.6`.
pub fn library_stem(path: &Path) -> Option<&str> {
    let (stem, rest) = path.file_name()?.to_str()?.split_once(".so")?;
    (path == Path::new(LOADER_CACHE) || rest.bytes().all(|byte| byte == b'.' || byte.is_ascii_digit())).then_some(stem)
}

pub fn belongs_to_machine(library: &Path) -> bool {
    library == Path::new(LOADER_CACHE) || library_stem(library).is_some_and(|stem| SYSTEM_LIBRARIES.contains(&stem))
}

/// Whether the loader might take a library of this name from among the [`installed`] ones instead.
pub fn may_be_installed(_library: &Path) -> bool {
    true
}

/// The paths in the loader's cache that end in one of these names. It keeps them as C strings.
pub fn installed(names: &BTreeSet<OsString>) -> Vec<u8> {
    let cache = fs::read(LOADER_CACHE).unwrap_or_default();
    let mut paths = Vec::new();
    for name in names {
        for at in memmem::find_iter(&cache, &[b"/", name.as_bytes(), b"\0"].concat()) {
            let start = memrchr(0, &cache[..at]).unwrap_or(0);
            paths.extend(&cache[start..at + memchr(0, &cache[at..]).unwrap_or(0)]);
        }
    }
    paths
}
