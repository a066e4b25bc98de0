//! The files that `-o` writes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, process};

use anyhow::{Context, bail};
use shadercache_compilers::source::Found;
use shadercache_metadata::Program;

use crate::outcome::Usage;

/// Refuses programs that would write the same files, such as `sky.vert` and `sky.vert.glsl`.
pub fn check_distinct(programs: &[Found]) -> anyhow::Result<()> {
    let mut owners = HashMap::new();
    for found in programs {
        if let Some(other) = owners.insert(found.output_name(), found) {
            let [first, second] = [other, found].map(|found| found.path().display());
            bail!(Usage(format!("{first} and {second} would have the same outputs; rename one")));
        }
    }
    Ok(())
}

/// Writes a program's binaries and metadata, and returns the paths of the binaries.
pub fn write(folder: &Path, found: &Found, program: &Program) -> anyhow::Result<Vec<PathBuf>> {
    let path = |name: &Path, extension| folder.join(name).with_added_extension(extension);
    let stages = program.stages.iter().filter(|stage| !stage.binary.is_empty());
    let spirv = stages.map(|stage| (path(&found.stage_name(stage.stage), "spv"), &stage.binary));
    let whole = program.binary.iter().map(|binary| (path(found.output_name(), "bin"), &binary.data));
    let mut paths = Vec::new();
    for (path, binary) in spirv.chain(whole) {
        write_if_changed(&path, binary)?;
        paths.push(path);
    }
    let mut json = serde_json::to_vec_pretty(program)?;
    json.push(b'\n');
    write_if_changed(&path(found.output_name(), "meta.json"), &json)?;
    Ok(paths)
}

/// Replaces a file whole, unless it has these bytes already.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let context = || format!("cannot write {}", path.display());
    match fs::symlink_metadata(path) {
        Ok(old) if old.len() == bytes.len() as u64 && fs::read(path).is_ok_and(|old| old == bytes) => {
            return Ok(());
        }
        // A rename would replace a device such as /dev/null.
        Ok(old) if !old.is_file() && !old.is_symlink() => {
            return fs::write(path, bytes).with_context(context);
        }
        _ => {}
    }
    let draft = path.with_added_extension(format!("{}.tmp", process::id()));
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(&draft, bytes))
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| drop(fs::remove_file(&draft)))
        .with_context(context)
}
