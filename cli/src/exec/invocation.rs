//! One command line, understood.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::places::{Place, Places};
use super::system;
use super::tools::{Role, Tool};
use super::uncached::Reason;

/// Variables that start with one of these configure a compiler or its loader.
const VARIABLES: [&str; 6] = ["LD_", "SLANG", "DXC_", "GLSLANG", "SHADERC_", "SPIRV"];

/// A word of the command line, or an item of a variable: plain text, and then perhaps a path.
pub type Word = (OsString, Option<Place>);

pub struct Invocation<'a> {
    pub words: &'a [OsString],
    pub tool: &'a str,
    /// The real path of its executable.
    pub compiler: PathBuf,
    /// For people: the first input.
    pub name: String,
    pub inputs: Vec<&'a Path>,
    pub places: Places,
    /// Whether it may put the sources' paths in an output, in a form that cannot be searched.
    pub hides_paths: bool,
    /// Each argument: plain text, and then perhaps a path.
    arguments: Vec<(&'a str, Option<(Role, &'a Path)>)>,
}

impl<'a> Invocation<'a> {
    pub fn parse(words: &'a [OsString]) -> Result<Self, Reason> {
        let tool = Path::new(&words[0]).file_name().and_then(OsStr::to_str).unwrap_or_default();
        let tool = system::program_name(tool);
        let options = Tool::named(tool).ok_or_else(|| format!("{tool} is not a compiler that is understood"))?;
        let compiler = system::find(&words[0]).ok_or_else(|| format!("{tool} was not found"))?;
        let mut magic = [0; 4];
        if fs::File::open(&compiler).and_then(|mut file| file.read_exact(&mut magic)).is_err()
            || !magic.starts_with(system::EXECUTABLE_MAGIC)
        {
            return Err(format!("{tool} is a script, which any variable may affect"));
        }

        let (mut arguments, mut inputs, mut hides_paths) = (Vec::new(), Vec::new(), false);
        let texts: Option<Vec<_>> = words[1..].iter().map(|word| word.to_str()).collect();
        let mut texts = texts.ok_or("an argument is not UTF-8")?.into_iter();
        while let Some(text) = texts.next() {
            let is_file = !text.starts_with('-') && Path::new(text).is_file();
            match options.option(text).filter(|_| !is_file) {
                Some((role @ (Role::Plain | Role::Debugging), _)) => {
                    hides_paths |= role == Role::Debugging;
                    arguments.push((text, None));
                }
                Some((Role::Valued, _)) => {
                    arguments.extend([Some(text), texts.next()].into_iter().flatten().map(|t| (t, None)))
                }
                Some((role, length)) if length < text.len() => {
                    arguments.push((&text[..length], Some((role, Path::new(&text[length..])))));
                }
                Some((role, _)) => {
                    arguments.extend([(text, None), ("", texts.next().map(|path| (role, Path::new(path))))])
                }
                None if text == "-" || is_stream(text.as_ref()) => {
                    return Err("the source comes from a stream".into());
                }
                None if text.starts_with('@') => return Err("the arguments are in a response file".into()),
                None if text.starts_with('-') => {
                    let option = text.split(['=', '/']).next().unwrap_or(text);
                    return Err(format!("{tool}'s option {option} is not understood"));
                }
                None if is_file => {
                    inputs.push(Path::new(text));
                    arguments.push(("", Some((Role::Path, Path::new(text)))));
                }
                // A number or a stage after an option, or a file whose absence the compiler will report.
                None => arguments.push((text, None)),
            }
        }

        let first = inputs.first().ok_or("the command names no source file")?;
        let working = env::current_dir().map_err(|_| "the working folder is gone")?;
        let name = first
            .strip_prefix(&working)
            .ok()
            .or(first.is_relative().then_some(first))
            .or(first.file_name().map(Path::new));
        let name = name.unwrap_or(first).to_string_lossy().into();
        let folders = arguments
            .iter()
            .filter_map(|&(_, path)| path)
            .filter(|(role, path)| *role == Role::Folder && path.is_relative());
        let places = Places::new(working, inputs.iter().copied().chain(folders.map(|(_, path)| path)), &compiler);
        let mut invocation = Self { words, tool, compiler, name, inputs, places, hides_paths, arguments };
        let makes_module = invocation.outputs().any(|path| path.extension() == Some("slang-module".as_ref()));
        invocation.hides_paths |= makes_module;
        if invocation.outputs().any(|output| invocation.inputs.contains(&output)) {
            return Err("an output is also a source".into());
        }
        Ok(invocation)
    }

    pub fn command(&self) -> Command {
        let mut command = system::command(&self.compiler, &self.words[0]);
        command.args(&self.words[1..]);
        command
    }

    pub fn paths(&self) -> impl Iterator<Item = (Role, &'a Path)> {
        self.arguments.iter().filter_map(|&(_, path)| path)
    }

    /// The outputs that the arguments name.
    pub fn outputs(&self) -> impl Iterator<Item = &'a Path> {
        self.paths().filter(|(role, _)| matches!(role, Role::Output | Role::Depfile)).map(|(_, path)| path)
    }

    /// Whether this is an output that the arguments name, or one to which a compiler gives a name of its own.
    /// No entry can write to any other file, wherever the entry came from.
    pub fn may_write(&self, path: &Path) -> bool {
        let is_default = |path: &Path| {
            path.parent() == Some("".as_ref()) && path.extension().is_some_and(|end| end == "spv" || end == "spvasm")
        };
        let is_output = |path: &Path| self.outputs().any(|named| named == path) || is_default(path);
        let is_default_depfile = path.extension() == Some("d".as_ref())
            && (is_output(&path.with_extension(""))
                || self.inputs.iter().any(|input| input.with_extension("d") == path));
        (is_output(path) || is_default_depfile) && !is_stream(path)
    }

    pub fn is_depfile(&self, path: &Path) -> bool {
        let role = self.paths().find(|&(role, named)| named == path && role != Role::Path).map(|(role, _)| role);
        role.map_or(path.extension() == Some("d".as_ref()), |role| role == Role::Depfile)
    }

    /// The arguments, as they would be in any checkout.
    pub fn portable_arguments(&self) -> Vec<Word> {
        self.arguments
            .iter()
            .map(|&(text, path)| (text.into(), path.map(|(_, path)| self.places.place(path))))
            .collect()
    }

    /// The variables that count, likewise.
    pub fn portable_variables(&self) -> Vec<Word> {
        let items = |(name, value): (OsString, OsString)| {
            env::split_paths(&value).map(|path| (name.clone(), Some(self.places.place(&path)))).collect::<Vec<_>>()
        };
        variables().flat_map(items).collect()
    }
}

/// Whether a path names a descriptor, which is another in each process.
pub fn is_stream(path: &Path) -> bool {
    let path = path.to_string_lossy();
    path.starts_with("/dev/std") || (path.starts_with("/dev/") || path.starts_with("/proc/")) && path.contains("/fd/")
}

/// The variables that count, by name.
pub fn variables() -> impl Iterator<Item = (OsString, OsString)> {
    let counts = |name: &OsStr| VARIABLES.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()));
    let mut variables: Vec<_> = env::vars_os().filter(|(name, _)| counts(name)).collect();
    variables.sort();
    variables.into_iter()
}
