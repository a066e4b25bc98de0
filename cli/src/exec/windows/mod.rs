//! How Windows names, finds and loads a compiler. Each item does what the one in `linux` is described as doing.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::os::windows::fs::MetadataExt;
use std::os::windows::process::ExitStatusExt;
use std::path::{Path, PathBuf, is_separator};
use std::process::{self, Command, ExitStatus};
use std::{env, io};

pub const EXECUTABLE_MAGIC: &[u8] = b"MZ";
/// Letter case, the kind of slash and the encoding all vary.
pub const HAS_ONE_SPELLING: bool = false;

pub fn program_name(file_name: &str) -> &str {
    file_name.rsplit_once('.').filter(|(_, end)| end.eq_ignore_ascii_case("exe")).map_or(file_name, |(name, _)| name)
}

fn on_path(name: &Path) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}

pub fn find(program: &OsStr) -> Option<PathBuf> {
    let file = Path::new(program).with_extension("exe");
    let path = if file.components().count() > 1 { file } else { on_path(&file)? };
    // A compiler may not cope with the form of path that `canonicalize` gives.
    let path = if path.is_symlink() { path.with_file_name(path.read_link().ok()?) } else { path };
    std::path::absolute(path).ok().filter(|path| path.is_file())
}

pub fn command(program: &Path, _typed: &OsStr) -> Command {
    Command::new(program)
}

pub fn end_like(status: ExitStatus) -> ! {
    process::exit(status.code().unwrap_or(1))
}

pub fn hand_over_to(command: &mut Command) -> io::Error {
    command.status().map_or_else(|error| error, |status| end_like(status))
}

pub fn failure() -> ExitStatus {
    ExitStatus::from_raw(1)
}

pub fn rest_after<'a>(path: &'a Path, folder: &Path) -> Option<&'a OsStr> {
    let (start, rest) = path.to_str()?.split_at_checked(folder.as_os_str().len())?;
    (Path::new(start) == folder && (rest.is_empty() || rest.starts_with(is_separator))).then(|| rest.as_ref())
}

/// Only the letters and digits of ASCII, which no spelling, escape or encoding of a path changes.
pub fn searchable(text: &[u8]) -> Cow<'_, [u8]> {
    text.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase).collect()
}

/// A program can set the time of the last write, as an archive's unpacker does. So this has that of the last change.
#[allow(unsafe_code)]
pub fn stamp(path: &Path, status: &Metadata) -> [u64; 6] {
    use std::os::windows::{fs::OpenOptionsExt, io::AsRawHandle};
    use windows_sys::Win32::Storage::FileSystem::*;
    const TICKS_IN_A_SECOND: u64 = 10_000_000;
    const SECONDS_BEFORE_1970: u64 = 11_644_473_600;
    let mut times = FILE_BASIC_INFO::default();
    if let Ok(file) = std::fs::File::options().access_mode(FILE_READ_ATTRIBUTES).open(path) {
        // SAFETY: the call writes at most the size that it is given.
        unsafe {
            let size = size_of_val(&times) as u32;
            GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, (&raw mut times).cast(), size)
        };
    }
    // FAT keeps no such time.
    let changed = times.ChangeTime.cast_unsigned().max(status.last_write_time());
    let seconds = (changed / TICKS_IN_A_SECOND).saturating_sub(SECONDS_BEFORE_1970);
    [0, status.creation_time(), status.len(), status.last_write_time(), seconds, changed]
}

pub fn library_stem(path: &Path) -> Option<&str> {
    path.extension().filter(|end| end.eq_ignore_ascii_case("dll")).and(path.file_stem()?.to_str())
}

/// Only those beside the compiler are ever named.
pub fn belongs_to_machine(_library: &Path) -> bool {
    false
}

/// One beside the compiler always wins.
pub fn may_be_installed(library: &Path) -> bool {
    !library.exists()
}

/// The path and the stamp of each of these libraries that is on the `PATH`.
pub fn installed(names: &BTreeSet<OsString>) -> Vec<u8> {
    let describe = |path: PathBuf| Some(format!("{} {:?}\n", path.display(), stamp(&path, &path.metadata().ok()?)));
    names.iter().filter_map(|name| describe(on_path(name.as_ref())?)).collect::<String>().into()
}
