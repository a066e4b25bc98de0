//! Turns what a compiler does into probes and a result.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use memchr::memmem;

use super::call::Call;
use super::entries::Produced;
use super::invocation::{Invocation, is_stream};
use super::places::{Place, Root};
use super::probe::{Answer, Probe, Prober};
use super::system::{self, installed, library_stem, stamp};
use super::uncached::Reason;

pub struct Recording<'a> {
    invocation: &'a Invocation<'a>,
    prober: Prober<'a>,
    /// As they were just before the compiler asked.
    answers: BTreeMap<Probe, Answer>,
    /// The files that it has read, each with its stamp at the time.
    read: BTreeMap<PathBuf, Option<[u64; 6]>>,
    /// In the order in which it opened them.
    outputs: Vec<PathBuf>,
    /// The names of its own libraries, found or not, and the folder of the last library that it tried.
    libraries: BTreeSet<OsString>,
    library_folder: PathBuf,
    /// The roots that must stay where they are for the result to hold.
    fixed: BTreeSet<Root>,
    /// Whether it has learnt where the checkout is.
    knows_checkout: bool,
    has_started: bool,
    has_read_source: bool,
    problem: Option<Reason>,
}

impl<'a> Recording<'a> {
    pub fn new(invocation: &'a Invocation<'a>, prober: Prober<'a>) -> Self {
        let in_checkout = |path| invocation.places.place(path).root == Some(Root::Checkout);
        let mut recording = Self {
            invocation,
            prober,
            answers: BTreeMap::new(),
            read: BTreeMap::new(),
            outputs: Vec::new(),
            libraries: BTreeSet::new(),
            library_folder: PathBuf::new(),
            fixed: BTreeSet::new(),
            knows_checkout: invocation.paths().any(|(_, path)| in_checkout(path)),
            has_started: false,
            has_read_source: false,
            problem: None,
        };
        recording.open_to_read(&invocation.compiler);
        recording
    }

    pub fn note(&mut self, call: Call) {
        match call {
            Call::Read(path)
            | Call::Write { path, .. }
            | Call::List(path)
            | Call::Examine(path)
            | Call::ReadLink(path)
                if describes_machine(&path) => {}
            Call::Write { path, is_whole } => {
                if !is_whole || self.read.contains_key(&path) || !self.invocation.may_write(&path) {
                    self.refuse("writes a file that is not one of its outputs");
                }
                self.add_output(path);
            }
            // slangc reads an output, and leaves it alone if it is right.
            Call::Read(path) if self.invocation.outputs().any(|output| output == path) => self.add_output(path),
            Call::List(path) => _ = self.ask(Probe::Listing, &path),
            Call::Read(path) => self.open_to_read(&path),
            Call::Examine(path) | Call::ReadLink(path) if self.invocation.places.leads_to_a_root(&path) => {
                self.knows_checkout |= path == self.invocation.places.root(Root::Checkout);
            }
            Call::Examine(path) => _ = self.ask(Probe::Kind, &path),
            Call::ReadLink(path) => _ = self.ask(Probe::Link, &path),
            Call::WorkingFolder => self.knows_checkout = true,
            Call::Execute if self.has_started => self.refuse("starts another program"),
            Call::Execute => self.has_started = true,
            Call::Other(what) => self.refuse(what),
        }
    }

    fn refuse(&mut self, what: &str) {
        self.problem.get_or_insert_with(|| format!("{} {what}", self.invocation.tool));
    }

    fn add_output(&mut self, path: PathBuf) {
        if !self.outputs.contains(&path) {
            self.outputs.push(path);
        }
    }

    fn open_to_read(&mut self, path: &Path) {
        if library_stem(path).is_some() {
            self.library_folder = path.with_file_name("");
            if system::belongs_to_machine(path) {
                return;
            }
            self.libraries.extend(path.file_name().filter(|_| system::may_be_installed(path)).map(Into::into));
        }
        self.has_read_source |= self.invocation.inputs.iter().any(|input| input.file_name() == path.file_name());
        let before = stamp_of(path);
        match self.ask(Probe::Contents, path) {
            Answer::Hash(_) => _ = self.read.entry(path.into()).or_insert(before),
            Answer::Other => self.refuse("reads from a pipe or a device"),
            _ => {}
        }
    }

    fn ask(&mut self, question: fn(Place) -> Probe, path: &Path) -> Answer {
        let place = self.invocation.places.place(path);
        // Such a path may have been worked out from the checkout's, and would then be another in another checkout.
        let is_given = |(_, given): (_, &Path)| path.starts_with(given) || given.starts_with(path);
        let is_loaders = library_stem(path).is_some() || path == self.library_folder;
        let is_outside = path.is_absolute() && place.root != Some(Root::Checkout);
        let is_compilers = self.invocation.compiler.parent().is_some_and(|own| path.starts_with(own));
        if self.has_read_source && is_outside && !is_loaders && !is_compilers && !self.invocation.paths().any(is_given)
        {
            self.fixed.insert(Root::Checkout);
        }
        self.knows_checkout |= self.has_read_source && place.root == Some(Root::Checkout);
        let probe = question(place);
        let answer = self.prober.ask(&probe);
        self.answers.insert(probe, answer);
        answer
    }

    /// The files that it read, with their hashes.
    pub fn files(&self) -> impl Iterator<Item = (PathBuf, &[u8; 32])> {
        self.answers.iter().filter_map(|found| match found {
            (Probe::Contents(place), Answer::Hash(hash)) => Some((self.invocation.places.path(place), hash)),
            _ => None,
        })
    }

    /// What the result of a successful run depends on, and that result.
    pub fn finish(mut self, output: &Output) -> Result<(BTreeMap<Probe, Answer>, Produced), Reason> {
        self.problem.take().map_or(Ok(()), Err)?;
        let (invocation, places) = (self.invocation, &self.invocation.places);
        // What was in an output's place before does not matter.
        let outputs: Vec<_> = self.outputs.iter().map(|path| places.working.join(path)).collect();
        self.answers.retain(|probe, _| match probe {
            Probe::Kind(place) | Probe::Link(place) => !outputs.contains(&places.working.join(places.path(place))),
            _ => true,
        });
        let hides_paths = self.search_what_was_read()? || invocation.hides_paths;

        let mut split = |bytes: Vec<u8>, is_text: bool| {
            let pieces = if is_text { places.split(&bytes) } else { vec![bytes] };
            self.fixed.extend(pieces.iter().flat_map(|piece| places.mentioned_in(piece)));
            pieces
        };
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|stream| split(stream.clone(), true));
        let mut files = Vec::new();
        for path in &self.outputs {
            let bytes = fs::metadata(path).is_ok_and(|file| file.is_file()).then(|| fs::read(path).ok()).flatten();
            files.push((
                places.place(path),
                split(bytes.ok_or("an output is no plain file")?, invocation.is_depfile(path)),
            ));
        }

        if hides_paths {
            self.fixed.extend([Root::Sdk].into_iter().chain(self.knows_checkout.then_some(Root::Checkout)));
        }
        // A library that the loader's cache has is loaded from there, wherever the compiler is.
        self.fixed.extend(places.mentioned_in(&installed(&self.libraries)));
        let spelling = self.knows_checkout.then_some(Probe::Spelling(Root::Checkout));
        for probe in
            self.fixed.into_iter().map(Probe::Location).chain(spelling).chain([Probe::Installed(self.libraries)])
        {
            let answer = self.prober.ask(&probe);
            self.answers.insert(probe, answer);
        }
        Ok((self.answers, Produced { name: invocation.name.clone(), files, stdout, stderr }))
    }

    /// Makes sure that no file changed meanwhile, and looks for what ties the result to a place or a time.
    /// Tells whether a source asks for its own path.
    fn search_what_was_read(&mut self) -> Result<bool, Reason> {
        let (places, mut again) = (&self.invocation.places, self.prober.afresh());
        let is_same = self.answers.iter().all(|(probe, &answer)| again.ask(probe) == answer);
        if !is_same || self.read.iter().any(|(path, &before)| stamp_of(path) != before) {
            return Err("a file changed while the compiler ran".into());
        }
        let mut asks_for_path = false;
        // The compiler's own search path matters only if it led to a library that could move.
        let moves = self.read.keys().any(|path| library_stem(path).is_some() && places.place(path).root.is_some());
        for path in self
            .read
            .keys()
            .filter(|path| library_stem(path).is_none() && (moves || **path != self.invocation.compiler))
        {
            let bytes = fs::read(path).map_err(|_| "a file changed while the compiler ran")?;
            // An absolute `#include`, or the compiler's own search path for libraries.
            self.fixed.extend(places.mentioned_in(&bytes));
            let has = |word: &str| *path != self.invocation.compiler && memmem::find(&bytes, word.as_bytes()).is_some();
            if ["__DATE__", "__TIME__", "__TIMESTAMP__"].into_iter().any(has) {
                return Err("a source asks for the time".into());
            }
            asks_for_path |= has("__FILE__");
        }
        Ok(asks_for_path)
    }
}

fn stamp_of(path: &Path) -> Option<[u64; 6]> {
    fs::metadata(path).ok().map(|status| stamp(path, &status))
}

/// What a runtime reads to count cores or to seed a hash table, and where output is thrown away.
fn describes_machine(path: &Path) -> bool {
    !is_stream(path) && ["/proc", "/sys", "/dev/null", "/dev/urandom"].iter().any(|known| path.starts_with(known))
}
