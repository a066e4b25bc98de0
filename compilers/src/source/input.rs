//! Everything that one program is compiled from.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shadercache_metadata::{ApiState, Key, Keyer, Stage};

use super::directives::includes;
use super::text::tidy;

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
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct File {
    /// A name that is the same in every checkout.
    pub name: Arc<str>,
    /// Where it was read. This stays in the process that read it.
    #[serde(skip)]
    pub path: Option<Arc<Path>>,
    pub text: Arc<Text>,
    /// What each of its `#include` lines leads to.
    pub includes: Vec<Included>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Text {
    pub body: String,
    /// The line of its file at which the body starts.
    pub first_line: u32,
    /// The `#version` that its file gives it from outside the body.
    pub version: Option<String>,
    digest: [u8; 32],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Included {
    /// As the directive spells it.
    pub name: Arc<str>,
    /// A position among the files, or why there is none.
    pub file: Result<usize, String>,
}

impl Text {
    pub fn new(body: String) -> Self {
        Self::section(body, 1, None)
    }

    pub fn section(body: String, first_line: u32, version: Option<String>) -> Self {
        Self { digest: blake3::hash(body.as_bytes()).into(), body, first_line, version }
    }
}

impl File {
    pub fn new(name: Arc<str>, path: Option<&Path>, text: Text) -> Self {
        Self { name, path: path.map(Arc::from), text: Arc::new(text), includes: Vec::new() }
    }

    pub fn path(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new(&*self.name))
    }
}

impl Input {
    /// A program from texts in memory, which can include nothing.
    pub fn from_texts(units: &[(Stage, &str)]) -> Self {
        let files = units.iter().map(|&(stage, text)| {
            let mut file = File::new(stage.name().into(), None, Text::new(tidy(text.into())));
            let refused = includes(&file.text.body).map(|include| Included {
                name: include.name.into(),
                file: Err("the shader was not read from a folder".into()),
            });
            file.includes = refused.collect();
            file
        });
        Self { stages: units.iter().map(|&(stage, _)| stage).collect(), files: files.collect(), ..Self::default() }
    }

    /// The program's key under one compiler. It covers no path, and expands nothing.
    pub fn key(&self, keyer: &Keyer) -> Key {
        let mut key = keyer.builder("sources");
        key.list(self.stages.iter(), |key, &stage| key.number(stage as u8));
        key.list(self.defines.iter(), |key, (name, value)| key.bytes(name).bytes(value));
        key.list(self.files.iter(), |key, File { text, includes, .. }| {
            key.bytes(text.digest).number(text.first_line);
            key.optional(text.version.as_ref());
            key.list(includes.iter(), |key, included| match &included.file {
                Ok(index) => key.number(true).number(*index as u64),
                Err(reason) => key.number(false).bytes(reason),
            })
        });
        // Units share their includes, so one hash stands for them all.
        keyer.program(&[(Stage::default(), key.finish())], &self.state)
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

    /// The text of each unit and each include, unexpanded.
    pub fn bodies(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.text.body.as_str())
    }

    /// The name that debug information gives each unit, and then each include.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.files.iter().map(|file| &*file.name)
    }
}
