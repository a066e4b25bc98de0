//! Serves one unit's includes to the preprocessor that asks for them.

use std::borrow::Cow;

use super::input::Input;

/// How deep includes may nest.
pub const MAX_INCLUDE_DEPTH: usize = 64;

/// How much text one unit may include. A file counts each time that it is included.
pub const MAX_EXPANDED_BYTES: usize = 256 << 20;

/// What a smaller file counts as, since entering it is work too.
const LEAST_BYTES: usize = 1 << 10;

/// Where a preprocessor stands among the files of an input.
pub(crate) struct Walk<'a> {
    input: &'a Input,
    /// The files being read, the unit first.
    open: Vec<usize>,
    /// For each file, whether the preprocessor has met its `#pragma once`.
    once: Vec<bool>,
    /// The header whose `#version` the unit has taken.
    version_from: Option<usize>,
    bytes: usize,
    /// A limit has been passed, and reported.
    exhausted: bool,
}

impl<'a> Walk<'a> {
    pub fn new(input: &'a Input, unit: usize) -> Self {
        let version_from = input.version(unit).and_then(|(_, file)| file);
        Self { input, open: vec![unit], once: vec![false; input.files.len()], version_from, bytes: 0, exhausted: false }
    }

    /// The file that an `#include` in the current one leads to.
    pub fn resolve(&self, name: &str, local: bool) -> Result<usize, String> {
        self.input.files[self.open[self.open.len() - 1]].include(name, local)
    }

    /// Goes into an included file, and returns it with its text. `None` means that there is nothing to read.
    pub fn enter(&mut self, name: &str, local: bool) -> Result<Option<(usize, Cow<'a, str>)>, String> {
        let refuse = |reason: &str| format!("cannot include {name}: {reason}");
        let index = self.resolve(name, local).map_err(|reason| refuse(&reason))?;
        let file = &self.input.files[index];
        if self.exhausted || self.once[self.input.original(index)] {
            return Ok(None);
        }
        self.bytes += file.text.body.len().max(LEAST_BYTES);
        let problem = if self.bytes > MAX_EXPANDED_BYTES {
            format!("the includes expand past the limit of {} MiB", MAX_EXPANDED_BYTES >> 20)
        } else if self.open.len() <= MAX_INCLUDE_DEPTH {
            self.open.push(index);
            let hoisted = self.version_from == Some(index);
            return Ok(Some((
                index,
                if hoisted { file.text.without_version() } else { file.text.body.as_str().into() },
            )));
        } else if self.open.contains(&index) {
            "the includes form a cycle; add an include guard".into()
        } else {
            format!("the includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}")
        };
        self.exhausted = true;
        Err(refuse(&problem))
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }

    /// The current file is not to be read again, by any name.
    pub fn mark_once(&mut self) {
        self.once[self.input.original(self.open[self.open.len() - 1])] = true;
    }
}
