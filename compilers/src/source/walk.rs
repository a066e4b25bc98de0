//! Serves one unit's includes to the preprocessor that asks for them.

use std::collections::HashSet;
use std::sync::Arc;

use super::file::Text;
use super::includes::{Ask, Request};
use super::input::{Input, MAX_INCLUDE_DEPTH};

/// How much text one unit may include. A file counts each time that it is included.
pub const MAX_EXPANDED_BYTES: usize = 256 << 20;

/// What a smaller file counts as, since entering it is work too.
const LEAST_BYTES: usize = 1 << 10;

enum Files<'a> {
    Fixed(&'a Input),
    /// Each include that the input lacks is asked for, and added.
    Growing(&'a mut Input, Ask<'a>),
}

/// Where a preprocessor stands among the files of an input.
pub(crate) struct Walk<'a> {
    files: Files<'a>,
    /// The files being read, the unit first.
    open: Vec<usize>,
    /// The files whose `#pragma once` the preprocessor has met.
    once: HashSet<usize>,
    /// The header whose `#version` the unit has taken.
    version_from: Option<usize>,
    bytes: usize,
    /// A limit has been passed, and reported.
    exhausted: bool,
}

impl<'a> Walk<'a> {
    /// Over the files that the input has.
    pub fn new(input: &'a Input, unit: usize) -> Self {
        Self::over(Files::Fixed(input), unit)
    }

    pub fn growing(input: &'a mut Input, ask: Ask<'a>, unit: usize) -> Self {
        Self::over(Files::Growing(input, ask), unit)
    }

    fn over(files: Files<'a>, unit: usize) -> Self {
        let walk =
            Self { files, open: vec![unit], once: HashSet::new(), version_from: None, bytes: 0, exhausted: false };
        Self { version_from: walk.input().version(unit).and_then(|(_, file)| file), ..walk }
    }

    pub fn input(&self) -> &Input {
        match &self.files {
            Files::Fixed(input) => input,
            Files::Growing(input, _) => input,
        }
    }

    /// The file that an `#include` in the current one leads to.
    pub fn resolve(&mut self, name: &str, local: bool) -> Result<usize, String> {
        let request = Request { from: self.open[self.open.len() - 1], name: name.into(), local };
        if let Files::Growing(input, ask) = &mut self.files
            && !input.includes.contains_key(&request)
        {
            input.add(&request, ask(&request));
        }
        let unread = || Err("the shader was not read from a folder for this compiler".into());
        self.input().includes.get(&request).cloned().unwrap_or_else(unread)
    }

    /// Goes into an included file, and returns it with its text. `None` means that there is nothing to read.
    pub fn enter(&mut self, name: &str, local: bool) -> Result<Option<(usize, Arc<Text>)>, String> {
        let refuse = |reason: &str| format!("cannot include {name}: {reason}");
        let index = self.resolve(name, local).map_err(|reason| refuse(&reason))?;
        if self.exhausted || self.once.contains(&self.input().original(index)) {
            return Ok(None);
        }
        let text = self.input().files[index].text.clone();
        self.bytes += text.body.len().max(LEAST_BYTES);
        let problem = if self.bytes > MAX_EXPANDED_BYTES {
            format!("the includes expand past the limit of {} MiB", MAX_EXPANDED_BYTES >> 20)
        } else if self.open.len() <= MAX_INCLUDE_DEPTH {
            self.open.push(index);
            let hoisted = self.version_from == Some(index);
            return Ok(Some((index, if hoisted { Text::new(text.without_version().into()) } else { text })));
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
        self.once.insert(self.input().original(self.open[self.open.len() - 1]));
    }
}
