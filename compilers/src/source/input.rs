//! Everything that one program is compiled from.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shadercache_metadata::{ApiState, Key, Keyer, Stage};

use super::file::{File, Text};
use super::includes::{Answer, Request};
use super::scan::{self, leading_directive};
use super::text::tidy;
use super::version::Version;

/// How deep includes may nest.
pub const MAX_INCLUDE_DEPTH: usize = 64;

/// A program's units, the files that they include, its defines and its API state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Input {
    /// What the application would set before linking.
    pub state: ApiState,
    pub(super) defines: Arc<BTreeMap<String, String>>,
    /// The stage of each unit.
    pub(super) stages: Vec<Stage>,
    /// The units, then their includes.
    pub(super) files: Vec<File>,
    /// Where each `#include` leads: a position among the files, or why there is none.
    pub(super) includes: BTreeMap<Request, Result<usize, String>>,
    /// The further paths by which some of those were reached.
    #[serde(skip)]
    pub(super) other_paths: Vec<PathBuf>,
}

impl Input {
    /// A program from texts in memory, which can include nothing.
    pub fn from_texts(units: &[(Stage, &str)]) -> Self {
        let files =
            units.iter().map(|&(stage, text)| File::new(stage.name().into(), None, Text::new(tidy(text.into()))));
        Self { stages: units.iter().map(|&(stage, _)| stage).collect(), files: files.collect(), ..Self::default() }
    }

    /// The program's key under one compiler. It covers no path, and expands nothing.
    pub fn key(&self, keyer: &Keyer) -> Key {
        let mut key = keyer.builder("sources, as a preprocessor reads them");
        key.list(self.stages.iter(), |key, &stage| key.number(stage as u8));
        key.list(self.defines.iter(), |key, (name, value)| key.bytes(name).bytes(value));
        key.list(self.files.iter(), |key, File { text, original, .. }| {
            key.bytes(text.digest).number(text.first_line).number(original.unwrap_or(0) as u64);
            key.optional(text.version.as_ref())
        });
        key.list(self.includes.iter(), |key, (Request { from, name, local }, position)| {
            key.number(*from as u64)
                .bytes(name)
                .number(*local)
                .number(position.as_ref().map_or(u64::MAX, |&n| n as u64))
        });
        // Units share their includes, so one hash stands for them all.
        keyer.program(&[(Stage::default(), key.finish())], &self.state)
    }

    pub(super) fn add(&mut self, request: &Request, answer: Answer) {
        self.files.extend(answer.new);
        self.includes.insert(request.clone(), answer.position);
    }

    /// The `#include` that a file starts with.
    pub(super) fn leading_include(&self, from: usize) -> Option<Request> {
        let body = &self.files[from].text.body;
        let first = leading_directive(body).filter(|first| first.name == "include")?;
        let mention = scan::mentions(&body[first.span.start..]).next()?;
        Some(Request { from, name: mention.name.into(), local: mention.local })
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
            let first = leading_directive(&self.files[file].text.body)?;
            if first.name == "version" {
                return Some((first.rest, Some(file)));
            }
            file = *self.includes.get(&self.leading_include(file)?)?.as_ref().ok()?;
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

    /// The name that debug information gives a file.
    #[cfg(feature = "glslang")]
    pub(crate) fn name(&self, file: usize) -> &str {
        &self.files[file].name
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
        self.bodies_from(0)
    }

    pub(crate) fn bodies_from(&self, file: usize) -> impl Iterator<Item = &str> {
        self.files[file..].iter().map(|file| file.text.body.as_str())
    }

    /// The name that debug information gives each unit, and then each include.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.files.iter().map(|file| &*file.name)
    }
}
