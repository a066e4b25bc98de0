//! What `exec` keeps in the store.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::time::Duration;

use bincode::config::{self, Config};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shadercache_core::{Bucket, Entry, MAX_VALUE_BYTES, Miss, Space, Store};
use shadercache_metadata::{HashKind, Key, KeyBuilder};

use super::invocation::Invocation;
use super::places::Place;
use super::probe::{Answer, Probe, Prober};
use super::uncached::Reason;

/// A command has a list of probes for each set of files that it has read. An edit to a file makes no new list.
const MAX_LISTS: usize = 16;

const LABEL_END: &str = " (exec)";

/// What a command has asked of the file system, the latest run first.
#[derive(Serialize, Deserialize)]
struct Questions {
    name: String,
    lists: Vec<Vec<Probe>>,
}

/// Bytes, cut wherever the checkout's path belongs.
type Pieces = Vec<Vec<u8>>;

/// What a successful run left behind.
#[derive(Serialize, Deserialize)]
pub struct Produced {
    pub name: String,
    pub files: Vec<(Place, Pieces)>,
    pub stdout: Pieces,
    pub stderr: Pieces,
}

impl Produced {
    /// Writes each file in place, as the compiler does, so that its time is new and links to it hold.
    pub fn replay(&self, invocation: &Invocation) -> io::Result<()> {
        let places = &invocation.places;
        for (place, pieces) in &self.files {
            let path = places.path(place);
            if !invocation.may_write(&path) {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            fs::write(path, places.join(pieces))?;
        }
        io::stdout().write_all(&places.join(&self.stdout)).and_then(|()| io::stdout().flush())?;
        print_streams(&[], &places.join(&self.stderr));
        Ok(())
    }
}

/// Tells whether the standard output took all of its part, which may be the compiled shader.
pub fn print_streams(stdout: &[u8], stderr: &[u8]) -> bool {
    // There is nowhere to report that stderr is closed.
    let _ = io::stderr().write_all(stderr);
    io::stdout().write_all(stdout).and_then(|()| io::stdout().flush()).is_ok()
}

/// The entries of one command.
pub struct Entries {
    bucket: Bucket,
    label: String,
    key: Key,
    known: Questions,
    /// What became of looking for those.
    miss: Miss,
}

impl Entries {
    pub fn new(store: &Store, invocation: &Invocation, prober: &mut Prober) -> Self {
        let places = &invocation.places;
        let mut contents = |path| prober.ask(&Probe::Contents(places.place(path)));
        let build = contents(&invocation.compiler);
        // With the sources in this key, each version of them has its own few lists.
        let sources: Vec<_> = invocation.inputs.iter().map(|input| contents(input)).collect();
        let compiler = (invocation.tool, places.place(&invocation.compiler), build);
        let words = (invocation.portable_arguments(), invocation.portable_variables());
        let key = hash("exec 1: a command", &(compiler, places.place(&invocation.places.working), words, sources));

        let label = format!("{} {}{LABEL_END}", invocation.tool, &hash("", &build).to_string()[..8]);
        let bucket = store.bucket(Space::Bytes, &label).patient();
        let (known, miss) = match get(&bucket, &key) {
            Ok(known) => (known, Miss::Absent),
            Err(miss) => (Questions { name: format!("{} (what it reads)", invocation.name), lists: Vec::new() }, miss),
        };
        Self { bucket, label, key, known, miss }
    }

    pub fn label(&self) -> &str {
        self.label.trim_end_matches(LABEL_END)
    }

    pub fn find(&self, prober: &mut Prober) -> Result<Produced, Miss> {
        let mut miss = self.miss;
        for probes in &self.known.lists {
            let answers = probes.iter().map(|probe| (probe, prober.ask(probe)));
            match get(&self.bucket, &self.result_key(answers)) {
                Ok(result) => return Ok(result),
                Err(Miss::Absent) => {}
                Err(other) => miss = other,
            }
        }
        Err(miss)
    }

    pub fn put(mut self, answers: &BTreeMap<Probe, Answer>, result: &Produced, took: Duration) -> Result<(), Reason> {
        let key = self.result_key(answers.iter().map(|(probe, &answer)| (probe, answer)));
        let probes: Vec<_> = answers.keys().cloned().collect();
        self.known.lists.retain(|list| *list != probes);
        self.known.lists.insert(0, probes);
        self.known.lists.truncate(MAX_LISTS);
        let stored = self.bucket.put_compiled(&key, &encode(result), took);
        stored
            .and_then(|()| self.bucket.put(&self.key, &encode(&self.known)))
            .map_err(|why| format!("the store refused it: {why}"))
    }

    fn result_key<'p>(&self, answers: impl Iterator<Item = (&'p Probe, Answer)>) -> Key {
        hash("exec 1: a result", &(self.key, Vec::from_iter(answers)))
    }
}

/// The name in an entry of `exec`. Both kinds start with one.
pub fn name_of(entry: &Entry, read: impl FnOnce() -> Result<Vec<u8>, Miss>) -> Option<String> {
    let is_ours = entry.space == Space::Bytes && entry.driver.ends_with(LABEL_END);
    decode(&is_ours.then(read)?.ok()?)
}

fn get<T: DeserializeOwned>(bucket: &Bucket, key: &Key) -> Result<T, Miss> {
    decode(&bucket.get_vec(key)?).ok_or(Miss::Damaged)
}

fn hash(purpose: &str, value: &impl Serialize) -> Key {
    KeyBuilder::new(HashKind::Blake3, purpose).bytes(encode(value)).finish()
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, format()).expect("these types are plain data")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    Some(bincode::serde::decode_from_slice(bytes, format()).ok()?.0)
}

fn format() -> impl Config {
    config::standard().with_limit::<MAX_VALUE_BYTES>()
}
