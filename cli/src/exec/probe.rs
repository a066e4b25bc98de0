//! Questions to the file system, and their answers.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use shadercache_core::{Bucket, Space, Store};
use shadercache_metadata::{HashKind, KeyBuilder};

use super::places::{Place, Places, Root, is_plain};
use super::system::{self, installed, stamp};

/// From this size on, a file's hash is remembered.
const LARGE_BYTES: u64 = 64 << 10;
/// Where a stamp has the date of the last change.
const CHANGED_SECONDS: usize = 4;
/// A file that changed more recently could change again and keep its times.
const SETTLED: Duration = Duration::from_secs(2);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Probe {
    /// What does this file hold?
    Contents(Place),
    /// Is this a file, a folder or nothing?
    Kind(Place),
    /// Where does this link lead?
    Link(Place),
    /// What is in this folder?
    Listing(Place),
    /// Where does the loader's cache have libraries of these names? The rest of that file differs between machines.
    Installed(BTreeSet<OsString>),
    /// Where is this root? A result that asks this holds in one place only.
    Location(Root),
    /// As `Location`, but all paths that need no escape are alike.
    Spelling(Root),
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    Absent,
    Folder,
    /// It is there, and is no folder. For `Link`, it is no link.
    Other,
    Unreadable,
    Hash([u8; 32]),
}

pub struct Prober<'a> {
    places: &'a Places,
    notes: Bucket,
    answers: HashMap<Probe, Answer>,
}

impl<'a> Prober<'a> {
    pub fn new(store: &Store, places: &'a Places) -> Self {
        Self { places, notes: store.bucket(Space::Notes, ""), answers: HashMap::new() }
    }

    /// One that asks everything again.
    pub fn afresh(&self) -> Self {
        Self::new(self.notes.store(), self.places)
    }

    pub fn ask(&mut self, probe: &Probe) -> Answer {
        if let Some(&known) = self.answers.get(probe) {
            return known;
        }
        let answer = self.look(probe).unwrap_or_else(|error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Answer::Absent,
            io::ErrorKind::InvalidInput => Answer::Other,
            _ => Answer::Unreadable,
        });
        *self.answers.entry(probe.clone()).or_insert(answer)
    }

    fn look(&self, probe: &Probe) -> io::Result<Answer> {
        let hash = |bytes: &[u8]| Answer::Hash(blake3::hash(bytes).into());
        let root = |root| self.places.root(root).as_os_str().as_encoded_bytes();
        Ok(match probe {
            Probe::Contents(place) | Probe::Kind(place) => {
                let path = self.places.path(place);
                match fs::metadata(&path)? {
                    status if status.is_dir() => Answer::Folder,
                    status if status.is_file() && matches!(probe, Probe::Contents(_)) => {
                        self.hash_file(&path, &status)?
                    }
                    _ => Answer::Other,
                }
            }
            Probe::Link(place) => hash(fs::read_link(self.places.path(place))?.as_os_str().as_encoded_bytes()),
            Probe::Listing(place) => {
                let names =
                    fs::read_dir(self.places.path(place))?.map(|entry| Ok(entry?.file_name().into_encoded_bytes()));
                hash(&Vec::from_iter(names.collect::<io::Result<BTreeSet<_>>>()?).join(&0))
            }
            Probe::Installed(names) => hash(&installed(names)),
            Probe::Spelling(which) if !system::HAS_ONE_SPELLING || root(*which).iter().all(is_plain) => Answer::Other,
            Probe::Location(which) | Probe::Spelling(which) => hash(root(*which)),
        })
    }

    /// A compiler's libraries take longer to hash than a hit may, so their hashes are noted by inode and change time.
    fn hash_file(&self, path: &Path, status: &Metadata) -> io::Result<Answer> {
        if status.len() < LARGE_BYTES {
            return Ok(Answer::Hash(blake3::hash(&fs::read(path)?).into()));
        }
        let (mut key, before) = (KeyBuilder::new(HashKind::Blake3, "hash of a file"), stamp(path, status));
        let key = key.bytes(path.as_os_str().as_encoded_bytes()).list(before.into_iter(), KeyBuilder::number).finish();
        if let Some(hash) = self.notes.get_vec(&key).ok().and_then(|note| note.try_into().ok()) {
            return Ok(Answer::Hash(hash));
        }
        let changed = UNIX_EPOCH + Duration::from_secs(before[CHANGED_SECONDS].min(u32::MAX.into()));
        let has_settled = SystemTime::now().duration_since(changed).is_ok_and(|age| age > SETTLED);
        let file = File::open(path)?;
        let hash = blake3::Hasher::new().update_reader(&file)?.finalize();
        if has_settled && stamp(path, &file.metadata()?) == before {
            // A lost note costs only the time.
            let _ = self.notes.put(&key, hash.as_bytes());
        }
        Ok(Answer::Hash(hash.into()))
    }
}
