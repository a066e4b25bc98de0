//! Everything that one program is compiled from.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shadercache_metadata::{ApiState, Key, Keyer, Stage};

use super::scan::{self, Request, leading_directive};
use super::text::tidy;
use super::version::Version;
use super::walk::MAX_INCLUDE_DEPTH;

/// A program's units, every file that they could include, its defines and its API state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Input {
    /// What the application would set before linking.
    pub state: ApiState,
    pub(super) defines: Arc<BTreeMap<String, String>>,
    /// The stage of each unit.
    pub(super) stages: Vec<Stage>,
    /// The units, then their includes.
    pub(super) files: Vec<File>,
    /// The further paths by which some of those were reached.
    #[serde(skip)]
    pub(super) other_paths: Vec<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct File {
    /// A name that is the same in every checkout.
    pub name: Arc<str>,
    /// Where it was read. This stays in the process that read it.
    #[serde(skip)]
    pub path: Option<Arc<Path>>,
    pub text: Arc<Text>,
    /// For each of its text's requests, a position among the files, or why there is none.
    pub includes: Vec<Result<usize, String>>,
    /// The earlier file that this one is, by way of a link.
    pub original: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Text {
    pub body: String,
    /// The line of its file at which the body starts.
    pub first_line: u32,
    /// The `#version` that its file gives it from outside the body.
    pub version: Option<String>,
    pub requests: Vec<Request>,
    digest: [u8; 32],
}

impl Text {
    pub fn new(body: String) -> Arc<Self> {
        Self::section(body, 1, None)
    }

    pub fn section(body: String, first_line: u32, version: Option<String>) -> Arc<Self> {
        let (digest, requests) = (blake3::hash(body.as_bytes()).into(), scan::requests(&body));
        Arc::new(Self { body, first_line, version, requests, digest })
    }

    /// The body less the `#version` that it starts with. Its lines keep their numbers.
    pub fn without_version(&self) -> Cow<'_, str> {
        let Some(version) = leading_directive(&self.body).filter(|first| first.name == "version") else {
            return self.body.as_str().into();
        };
        let breaks: String = self.body[version.span.clone()].matches('\n').collect();
        [&self.body[..version.span.start], &breaks, &self.body[version.span.end..]].concat().into()
    }
}

impl File {
    pub fn new(name: Arc<str>, path: Option<&Path>, text: Arc<Text>) -> Self {
        Self { name, path: path.map(Arc::from), text, includes: Vec::new(), original: None }
    }

    pub fn path(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new(&*self.name))
    }

    /// What one of its `#include` lines leads to.
    pub fn include(&self, name: &str, local: bool) -> Result<usize, String> {
        let position = self.text.requests.binary_search_by_key(&(name, local), |known| (&known.name, known.local));
        self.includes[position.map_err(|_| "write the file's name in the directive, as plain text")?].clone()
    }
}

impl Input {
    /// A program from texts in memory, which can include nothing.
    pub fn from_texts(units: &[(Stage, &str)]) -> Self {
        let files = units.iter().map(|&(stage, text)| {
            let text = Text::new(tidy(text.into()));
            let includes = vec![Err("the shader was not read from a folder".into()); text.requests.len()];
            File { includes, ..File::new(stage.name().into(), None, text) }
        });
        Self { stages: units.iter().map(|&(stage, _)| stage).collect(), files: files.collect(), ..Self::default() }
    }

    /// The program's key under one compiler. It covers no path, and expands nothing.
    pub fn key(&self, keyer: &Keyer) -> Key {
        let mut key = keyer.builder("sources, as a preprocessor reads them");
        key.list(self.stages.iter(), |key, &stage| key.number(stage as u8));
        key.list(self.defines.iter(), |key, (name, value)| key.bytes(name).bytes(value));
        key.list(self.files.iter(), |key, File { text, includes, original, .. }| {
            key.bytes(text.digest).number(text.first_line).number(original.unwrap_or(0) as u64);
            key.optional(text.version.as_ref());
            key.list(includes.iter(), |key, included| match included {
                Ok(index) => key.number(true).number(*index as u64),
                Err(reason) => key.number(false).bytes(reason),
            })
        });
        // Units share their includes, so one hash stands for them all.
        keyer.program(&[(Stage::default(), key.finish())], &self.state)
    }

    /// The stage of each unit.
    pub fn stages(&self) -> &[Stage] {
        &self.stages
    }

    /// What follows `#version` in each unit.
    pub fn versions(&self) -> impl Iterator<Item = Option<&str>> {
        (0..self.stages.len()).map(|unit| Some(self.version(unit)?.0))
    }

    /// A unit's version, and the file that starts with it: the unit, or the include that the unit starts with.
    pub(super) fn version(&self, mut file: usize) -> Option<(&str, Option<usize>)> {
        if let Some(implied) = &self.files[file].text.version {
            return Some((implied, None));
        }
        for _ in 0..MAX_INCLUDE_DEPTH {
            let body = &self.files[file].text.body;
            let first = leading_directive(body)?;
            if first.name == "version" {
                return Some((first.rest, Some(file)));
            }
            let (_, request) = scan::mentions(&body[first.span.start..]).next().filter(|_| first.name == "include")?;
            file = self.files[file].include(&request.name, request.local).ok()?;
        }
        None
    }

    /// The `#version` line that a unit's text must start with, and the rest of that text.
    pub fn split_version(&self, unit: usize) -> (String, Cow<'_, str>) {
        let line = self.version(unit).map(|(version, _)| format!("#version {version}\n"));
        (line.unwrap_or_default(), self.files[unit].text.without_version())
    }

    /// The number that `#line` needs in a unit, for the next line to be `line`. Before GLSL 3.30 it numbers its own.
    pub(crate) fn line_number(&self, unit: usize, line: u32) -> u32 {
        let version = self.version(unit).and_then(|(rest, _)| Version::parse(rest));
        line - u32::from(version.unwrap_or(Version::oldest(false)).is_desktop_before(330))
    }

    /// The `#define` lines of [`Input::defines`].
    pub fn define_lines(&self) -> String {
        self.defines.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect()
    }

    /// The first of the files that are this one on disk.
    pub(crate) fn original(&self, file: usize) -> usize {
        self.files[file].original.unwrap_or(file)
    }

    /// The line of its file at which a unit starts.
    pub fn first_line(&self, unit: usize) -> u32 {
        self.files[unit].text.first_line
    }

    /// The macros defined from outside the source.
    pub fn defines(&self) -> &BTreeMap<String, String> {
        &self.defines
    }

    /// The path of each unit and each include, with a hash of its text.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &[u8; 32])> {
        self.files.iter().map(|f| (f.path(), &f.text.digest))
    }

    /// Every path by which a file was reached, with links as they were named.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(File::path).chain(self.other_paths.iter().map(PathBuf::as_path))
    }

    /// The text of each unit and each include.
    pub fn bodies(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.text.body.as_str())
    }

    /// The name that debug information gives each unit, and then each include.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.files.iter().map(|file| &*file.name)
    }
}
