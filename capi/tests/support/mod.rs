//! Building the libraries and C programs that tests run. `cargo test` builds no library for C by itself.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, str};

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Builds the two library packages in the profile of this test, and returns the folder that they are in.
pub fn build_libraries() -> PathBuf {
    let (test, target) = (env::current_exe().unwrap(), Path::new(env!("CARGO_TARGET_TMPDIR")).parent());
    let folder = test.ancestors().find(|folder| folder.parent() == target).unwrap().to_owned();
    let profile = folder.file_name().filter(|name| *name != "debug").unwrap_or("dev".as_ref());
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "-p", "shadercache-capi", "-p", "shadercache-egl-hook", "--profile"]).arg(profile);
    succeed(cargo.arg("--target-dir").arg(folder.parent().unwrap()).current_dir(workspace()));
    folder
}

/// A command that sees none of the developer's settings, and caches under `home`.
pub fn isolated(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", env::var_os("PATH").unwrap()).env("HOME", home).current_dir(home);
    command
}

pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}\n{}{}",
        output.status,
        text(&output.stdout),
        text(&output.stderr)
    );
    output
}

pub fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}
