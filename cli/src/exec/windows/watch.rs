//! Runs a compiler, and tells of each path that it *could* use.
//!
//! Windows lets no program watch another without changing it. So every file that a source mentions is taken as read,
//! whatever conditions are around the mention, from each folder in which any of the compilers would look for it.

#[path = "mentions.rs"]
mod mentions;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::{fs, io};

use super::call::Call;
use super::invocation::Invocation;
use super::system::{library_stem, stamp};
use super::tools::Role;
use crate::job::Job;

/// Past this many places to look in, a hit would be slower than a compile.
const MAX_PLACES: usize = 20_000;

pub fn run(invocation: &Invocation, note: &mut dyn FnMut(Call)) -> io::Result<Output> {
    note(Call::WorkingFolder);
    note_libraries(invocation, note)?;
    note_sources(invocation, note).unwrap_or_else(|what| note(Call::Other(what)));
    if !invocation.paths().any(|(role, _)| role == Role::Output) {
        note(Call::Other("is not told its output's name"));
    }
    let stamp_of = |path: &PathBuf| fs::metadata(path).ok().map(|status| stamp(path, &status));
    let outputs: Vec<_> = outputs(invocation).into_iter().map(|path| (stamp_of(&path), path)).collect();

    // What this process starts is in its job from the first instruction.
    let job = Job::new()?;
    job.add_this_process()?;
    let output = invocation.command().stdin(Stdio::inherit()).output()?;
    if !job.process_count().is_ok_and(|count| count <= 2) {
        note(Call::Other("starts another program"));
    }
    for (before, path) in outputs {
        match stamp_of(&path) {
            // slangc leaves an output alone if it is right.
            after if after.is_some() && (after != before || invocation.tool == "slangc") => {
                note(Call::Write { path, is_whole: true })
            }
            None if before.is_none() && !invocation.outputs().any(|named| named == path) => {}
            _ => note(Call::Other("does not write one of its outputs")),
        }
    }
    Ok(output)
}

/// Those that are named, and the names that a depfile may get by default.
fn outputs(invocation: &Invocation) -> Vec<PathBuf> {
    let mut outputs: Vec<PathBuf> = invocation.outputs().map(Into::into).collect();
    let wants_depfile = invocation.words.iter().any(|word| word == "-MD" || word == "/MD");
    if wants_depfile && !invocation.paths().any(|(role, _)| role == Role::Depfile) {
        outputs.extend(invocation.outputs().map(|output| output.with_added_extension("d")));
        outputs.extend(invocation.inputs.iter().map(|input| input.with_extension("d")));
    }
    outputs
}

/// All the libraries beside the compiler, and those that it is known to look for elsewhere if they are not there.
fn note_libraries(invocation: &Invocation, note: &mut dyn FnMut(Call)) -> io::Result<()> {
    let folder = invocation.compiler.with_file_name("");
    let wanted: &[&str] = match invocation.tool {
        "dxc" => &["dxcompiler.dll", "dxil.dll"],
        "slangc" => &["slang.dll", "slang-glslang.dll", "dxcompiler.dll", "dxil.dll", "d3dcompiler_47.dll"],
        _ => &[],
    };
    note(Call::List(folder.clone()));
    let beside = fs::read_dir(&folder)?.flatten().map(|entry| entry.path()).filter(|path| library_stem(path).is_some());
    beside.chain(wanted.iter().map(|name| folder.join(name))).for_each(|library| note(Call::Read(library)));
    Ok(())
}

/// An include is looked for beside each file that led to it, in the folders that the arguments name, and here.
fn note_sources(invocation: &Invocation, note: &mut dyn FnMut(Call)) -> Result<(), &'static str> {
    let paths = |wanted| invocation.paths().filter(move |(role, _)| *role == wanted).map(|(_, path)| path.to_owned());
    let mut everywhere: BTreeSet<_> = paths(Role::Folder).chain([PathBuf::new()]).collect();
    everywhere.extend(invocation.inputs.iter().map(|input| input.with_file_name("")));
    if invocation
        .words
        .iter()
        .any(|word| word.as_encoded_bytes().starts_with(b"-P") || word == "--P" || word == "--preamble-text")
    {
        return Err("may be given source text in an argument");
    }
    // The target that a depfile is to name is no source.
    let is_output = |path: &PathBuf| invocation.outputs().any(|output| output == path);
    let mut pending: Vec<_> =
        paths(Role::Path).filter(|path| !is_output(path)).map(|path| (path, everywhere.clone())).collect();
    // For each place: the names that its file mentions, and the folders in which they have been looked for.
    let mut places = BTreeMap::<PathBuf, (Vec<String>, BTreeSet<PathBuf>)>::new();
    while let Some((path, mut folders)) = pending.pop() {
        if !places.contains_key(&path) {
            note(Call::Read(path.clone()));
            let text = if path.is_file() {
                fs::read(&path).map_err(|_| "has a source that cannot be read")?
            } else {
                Vec::new()
            };
            places.insert(path.clone(), (mentions::files(&text, invocation.tool == "slangc")?, BTreeSet::new()));
        }
        if places.len() > MAX_PLACES {
            return Err("has too many includes to follow");
        }
        let (names, searched) = places.get_mut(&path).expect("it was just put there");
        folders.insert(path.with_file_name(""));
        if !names.is_empty() && !folders.is_subset(searched) {
            searched.append(&mut folders);
            for (folder, name) in searched.iter().flat_map(|folder| names.iter().map(move |name| (folder, name))) {
                pending.push((without_dots(&folder.join(name)), searched.clone()));
            }
        }
    }
    Ok(())
}

/// As Windows resolves them: by the text alone.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components().filter(|part| part.as_os_str() != ".") {
        if part.as_os_str() == ".." && plain.file_name().is_some() {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
