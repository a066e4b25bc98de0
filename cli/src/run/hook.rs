//! Finding the library that `run` preloads.

use std::env;
use std::ffi::OsString;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

const FILE: &str = "libshadercache_egl_hook.so";
/// The library, since `cargo install` installs only programs. It is empty in a debug build.
static BUILT_IN: &[u8] = include_bytes!(env!("EGL_HOOK"));

/// `LD_PRELOAD` with the hook at its end, since a sanitizer's library must stay first.
pub fn preload_list(mut hook: PathBuf, scratch: &Path) -> Result<OsString> {
    if !can_be_listed(&hook) {
        let link = scratch.join(FILE);
        ensure!(can_be_listed(&link), "LD_PRELOAD cannot name {}, for the space or colon in it", hook.display());
        std::os::unix::fs::symlink(&hook, &link).context("cannot make a temporary link")?;
        hook = link;
    }
    let mut list = env::var_os("LD_PRELOAD").unwrap_or_default();
    if !list.is_empty() {
        list.push(":");
    }
    list.push(hook);
    Ok(list)
}

/// The list has no way to quote.
fn can_be_listed(path: &Path) -> bool {
    !path.as_os_str().as_bytes().iter().any(|byte| b" :$".contains(byte))
}

pub fn find(scratch: &Path) -> Result<PathBuf> {
    let executable = env::current_exe().context("cannot find this program's own file")?;
    let beside = executable.parent().unwrap_or(&executable);
    let installed = beside.parent().unwrap_or(beside).join("lib").join(FILE);
    if installed.is_file() {
        return Ok(installed);
    }
    if !BUILT_IN.is_empty() {
        let kept = own_folder().and_then(|folder| unpack(&folder).ok());
        return kept.map_or_else(|| unpack(scratch), Ok).with_context(|| format!("cannot write {FILE}"));
    }
    Some(beside.join(FILE)).filter(|hook| hook.is_file()).with_context(|| {
        format!("a debug build's `run` needs {FILE} in {}: cargo build -p shadercache-egl-hook", beside.display())
    })
}

/// A folder that outlives the run, as the program's children may, and in which nobody else can swap the library.
pub fn own_folder() -> Option<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|cache| cache.is_absolute());
    let cache = named.or_else(|| Some(env::home_dir()?.join(".cache"))).filter(|cache| cache.is_absolute())?;
    let folder = cache.join("shadercache-hook");
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
    let user = fs::metadata("/proc/self").ok()?.uid();
    let is_own = |path: &Path| fs::metadata(path).is_ok_and(|found| found.uid() == user && found.mode() & 0o022 == 0);
    (is_own(&cache) && is_own(&folder)).then_some(folder)
}

/// The file is replaced, never rewritten: running programs have the old one mapped.
fn unpack(folder: &Path) -> io::Result<PathBuf> {
    let hook = folder.join(FILE);
    if !is_current(&hook).unwrap_or(false) {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(BUILT_IN)?;
        file.as_file().sync_data()?;
        file.persist(&hook)?;
    }
    Ok(hook)
}

/// The first page has the build id. Comparing the rest would double what `run` adds to a launch.
fn is_current(hook: &Path) -> io::Result<bool> {
    let (mut file, mut first_page) = (File::open(hook)?, [0; 4096]);
    file.read_exact(&mut first_page)?;
    Ok(file.metadata()?.len() == BUILT_IN.len() as u64 && BUILT_IN.starts_with(&first_page))
}
