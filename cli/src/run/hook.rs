//! Finding the library that `run` preloads.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

const FILE: &str = "libshadercache_egl_hook.so";

/// `LD_PRELOAD` with the hook at its end, since a sanitizer's library must stay first.
pub fn preload_list(scratch: &Path) -> Result<OsString> {
    let mut hook = find()?;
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

fn find() -> Result<PathBuf> {
    let executable = env::current_exe().context("cannot find this program's own file")?;
    let beside = executable.parent().unwrap_or(&executable);
    let in_lib = beside.parent().unwrap_or(beside).join("lib");
    [beside, &in_lib].iter().map(|folder| folder.join(FILE)).find(|hook| hook.is_file()).with_context(|| {
        format!(
            "`run` needs {FILE} in {} or {}\n\
             `cargo install` cannot install libraries. Use a release archive, or in the source tree:\n  \
             cargo build --release -p shadercache-egl-hook && cp target/release/{FILE} {:?}",
            beside.display(),
            in_lib.display(),
            beside,
        )
    })
}
