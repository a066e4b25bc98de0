//! The files that `-o` writes.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, process};

use anyhow::{Context, bail};
use shadercache_compilers::source::Found;
use shadercache_metadata::Program;

use crate::status::Usage;

const USE_A_FOLDER: &str = "end -o with a slash to name a folder";

/// Whether `-o` names one binary, and not a folder.
fn is_file(output: &Path) -> bool {
    let is_binary = |extension: &OsStr| ["spv", "bin"].iter().any(|known| extension.eq_ignore_ascii_case(known));
    output.extension().is_some_and(is_binary) && !output.to_string_lossy().ends_with(std::path::is_separator)
}

/// Refuses programs that would write the same files, such as `sky.vert` and `sky.vert.glsl`.
pub fn check_distinct(output: &Path, programs: &[Found]) -> anyhow::Result<()> {
    if is_file(output) && programs.len() != 1 {
        bail!(Usage(format!(
            "{} can hold one program, and there are {}; {USE_A_FOLDER}",
            output.display(),
            programs.len()
        )));
    }
    let mut owners = HashMap::new();
    for found in programs {
        if let Some(other) = owners.insert(found.output_name(), found) {
            let [first, second] = [other, found].map(|found| found.path().display());
            bail!(Usage(format!("{first} and {second} would have the same outputs; rename one")));
        }
    }
    Ok(())
}

/// Writes a program's binaries, and perhaps its metadata. Returns the paths of the binaries.
pub fn write(output: &Path, found: &Found, program: &Program, with_metadata: bool) -> anyhow::Result<Vec<PathBuf>> {
    let path = |name: &Path, extension| output.join(name).with_added_extension(extension);
    let stages = program.stages.iter().filter(|stage| !stage.binary.is_empty());
    let spirv = stages.map(|stage| (path(&found.stage_name(stage.stage), "spv"), &stage.binary));
    let whole = program.binary.iter().map(|binary| (path(found.output_name(), "bin"), &binary.data));
    let mut binaries: Vec<_> = spirv.chain(whole).collect();
    let mut metadata = path(found.output_name(), "meta.json");
    if is_file(output) {
        let [(only, _)] = &mut binaries[..] else {
            bail!("{} can hold one stage, and there are {}; {USE_A_FOLDER}", output.display(), binaries.len());
        };
        (*only, metadata) = (output.into(), output.with_extension("meta.json"));
    }
    binaries.iter().try_for_each(|(path, binary)| write_if_changed(path, binary))?;
    if with_metadata {
        let mut json = serde_json::to_vec_pretty(program)?;
        json.push(b'\n');
        write_if_changed(&metadata, &json)?;
    }
    Ok(binaries.into_iter().map(|(path, _)| path).collect())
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
