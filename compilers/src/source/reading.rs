//! A program whose includes are being read.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use super::file::File;
use super::headers::{Headers, Inode};
use super::includes::{Answer, Ask, Request};
use super::input::{Input, MAX_INCLUDE_DEPTH};
use super::scan::may_include;

/// A compiler's preprocessor, which alone decides what a program includes.
pub trait Preprocessor {
    /// Preprocesses each unit, and asks for each `#include` that it reaches and that `input` lacks. It reports no
    /// error, since the compile will.
    fn request_includes(&self, input: Input, ask: Ask);
}

/// A program's units, and the includes that have been asked for so far.
#[derive(Clone, Debug)]
pub struct Reading<'a> {
    headers: &'a Mutex<Headers>,
    input: Input,
    requests: Vec<Request>,
    /// By a header's folder and its own inode.
    positions: HashMap<(Inode, Inode), usize>,
    /// The first position of each file on disk.
    originals: HashMap<Inode, usize>,
    names: HashSet<Arc<str>>,
}

impl<'a> Reading<'a> {
    pub(super) fn new(input: Input, headers: &'a Mutex<Headers>) -> Self {
        let names = input.files.iter().map(|file| file.name.clone()).collect();
        let (positions, originals) = Default::default();
        let mut reading = Self { headers, input, requests: Vec::new(), positions, originals, names };
        // No preprocessor can start without the `#version`, which may be in the include that a unit starts with.
        for mut file in 0..reading.input.stages.len() {
            for _ in 0..MAX_INCLUDE_DEPTH {
                let first = reading.input.leading_include(file);
                let Some(Ok(next)) = first.map(|request| reading.answer(&request).position) else { break };
                file = next;
            }
        }
        reading
    }

    /// False if the units have no `#include` at all, so that no preprocessor is needed.
    pub fn may_include(&self) -> bool {
        self.input.bodies().any(may_include)
    }

    /// Searches the disk for an include, and adds it to the input.
    pub fn answer(&mut self, request: &Request) -> Answer {
        if let Some(known) = self.input.includes.get(request) {
            return Answer { position: known.clone(), new: None };
        }
        let answer = self.search(request).unwrap_or_else(Answer::refused);
        self.input.add(request, answer.clone());
        self.requests.push(request.clone());
        answer
    }

    fn search(&mut self, Request { from, name, local }: &Request) -> Result<Answer, String> {
        let files = &self.input.files;
        // An earlier run's request may come from a file that this run did not find.
        let beside = files.get(*from).ok_or("no file includes it")?.path().parent().filter(|_| *local);
        let (path, header) = self.headers.lock().unwrap_or_else(PoisonError::into_inner).find(beside, name)?;
        let position = *self.positions.entry((header.folder, header.inode)).or_insert(files.len());
        if let Some(known) = files.get(position) {
            if known.path() != path {
                self.input.other_paths.push(path);
            }
            return Ok(Answer { position: Ok(position), new: None });
        }
        let mut name: Arc<str> = name.as_str().into();
        if !self.names.insert(name.clone()) {
            name = format!("{name} ({position})").into();
        }
        let original = Some(*self.originals.entry(header.inode).or_insert(position)).filter(|&first| first != position);
        Ok(Answer { position: Ok(position), new: Some(File { original, ..File::new(name, Some(&path), header.text) }) })
    }

    /// What has been asked, in order.
    ///
    /// A later run can [`follow`](Self::follow) this list in place of running a preprocessor.
    pub fn requests(&self) -> &[Request] {
        &self.requests
    }

    /// The input that an earlier run's requests lead to now.
    ///
    /// Each is searched for anew. So the input has the earlier key only if every header has the same text and no
    /// other shadows it. A list that is out of date gives a key under which there is no program.
    pub fn follow(&self, requests: &[Request]) -> Input {
        let mut reading = self.clone();
        requests.iter().for_each(|request| drop(reading.answer(request)));
        reading.input
    }

    /// The input so far.
    pub fn input(&self) -> &Input {
        &self.input
    }

    /// Ends the reading.
    pub fn into_input(self) -> Input {
        self.input
    }
}
