//! One unit or header of a program.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::scan::leading_directive;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct File {
    /// A name that is the same in every checkout.
    pub name: Arc<str>,
    /// Where it was read. This stays in the process that read it.
    #[serde(skip)]
    pub path: Option<Arc<Path>>,
    pub text: Arc<Text>,
    /// The earlier file that this one is, by way of a link.
    pub original: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Text {
    pub body: String,
    /// The line of its file at which the body starts.
    pub first_line: u32,
    /// The `#version` that its file gives it from outside the body.
    pub version: Option<String>,
    pub digest: [u8; 32],
}

impl Text {
    pub fn new(body: String) -> Arc<Self> {
        Self::section(body, 1, None)
    }

    pub fn section(body: String, first_line: u32, version: Option<String>) -> Arc<Self> {
        let digest = blake3::hash(body.as_bytes()).into();
        Arc::new(Self { body, first_line, version, digest })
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
        Self { name, path: path.map(Arc::from), text, original: None }
    }

    pub fn path(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new(&*self.name))
    }
}
