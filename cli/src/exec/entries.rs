//! What `exec` keeps in the store.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shadercache_core::{Bucket, Miss, Space, Store};
use shadercache_metadata::{HashKind, Key, KeyBuilder};

use super::invocation::Invocation;
use super::places::Place;
use super::probe::{Answer, Probe, Prober};
use super::uncached::Reason;
use crate::names::EXEC_LABEL_END;
use crate::records::{Records, encode, get};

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
    records: Records<Probe>,
}

impl Entries {
    pub fn new(store: &Store, invocation: &Invocation, prober: &mut Prober) -> Self {
        let places = &invocation.places;
        let mut contents = |path| prober.ask(&Probe::Contents(places.place(path)));
        let build = contents(&invocation.compiler);
        // With the sources in this key, each version of them has its own few records.
        let sources: Vec<_> = invocation.inputs.iter().map(|input| contents(input)).collect();
        let compiler = (invocation.tool, places.place(&invocation.compiler), build);
        let words = (invocation.portable_arguments(), invocation.portable_variables());
        let key = hash("exec 1: a command", &(compiler, places.place(&invocation.places.working), words, sources));

        let label = format!("{} {}{EXEC_LABEL_END}", invocation.tool, &hash("", &build).to_string()[..8]);
        let bucket = store.bucket(Space::Bytes, &label).patient();
        Self { records: Records::get(&bucket, &key), bucket, label, key }
    }

    pub fn label(&self) -> &str {
        self.label.trim_end_matches(EXEC_LABEL_END)
    }

    pub fn find(&self, prober: &mut Prober) -> Result<Produced, Miss> {
        self.records.find(|probes| get(&self.bucket, &self.result_key(probes.iter().map(|p| (p, prober.ask(p))))))
    }

    pub fn put(self, answers: &BTreeMap<Probe, Answer>, result: &Produced, took: Duration) -> Result<(), Reason> {
        let key = self.result_key(answers.iter().map(|(probe, &answer)| (probe, answer)));
        let stored = self.bucket.put_compiled(&key, &encode(result), took);
        stored
            .and_then(|()| {
                self.records.put_with(&self.bucket, &self.key, &result.name, answers.keys().cloned().collect())
            })
            .map_err(|why| format!("the store refused it: {why}"))
    }

    fn result_key<'p>(&self, answers: impl Iterator<Item = (&'p Probe, Answer)>) -> Key {
        hash("exec 1: a result", &(self.key, Vec::from_iter(answers)))
    }
}

fn hash(purpose: &str, value: &impl Serialize) -> Key {
    KeyBuilder::new(HashKind::Blake3, purpose).bytes(encode(value)).finish()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use shadercache_core::{Options, Selector};

    /// They hit only with the very same compiler, so here they are read by their keys.
    #[test]
    fn a_released_record_and_result_decode_whole() {
        let dir = tempfile::tempdir().unwrap();
        let store =
            Store::open(&Options { dir: Some(dir.path().join("store")), disabled: Some(false), ..Options::default() });
        let pack = "e14ca8c9951fd6686762b9567d831cdabf665284ddc284f76f4ee7b568812ebc";
        let pack = format!("{}/../tests/released/remote-1/v1/packs/{pack}", env!("CARGO_MANIFEST_DIR"));
        store
            .import(&shadercache_core::Pack::open(pack.as_ref()).unwrap(), &Selector::default(), &mut |_, _| {})
            .unwrap();
        let bucket = store.bucket(Space::Bytes, "");
        let key = |text: &str| hex::decode(text).unwrap();

        let records: Records<Probe> =
            get(&bucket, &key("7f21e78682060de417aa90d953b46939d0e1aa12602b515dde5c8c40535fc98772656164")).unwrap();
        let is_read = |probe: &&Probe| matches!(probe, Probe::Contents(_));
        assert_eq!(records.find(|probes| Ok(probes.iter().filter(is_read).count())), Ok(4));
        let result: Produced =
            get(&bucket, &key("a96275a83a2e835107cd1828b2187a0f6a227cab43f2e3391873fce3cfb772bc")).unwrap();
        let starts = Vec::from_iter(result.files.iter().map(|(_, pieces)| &pieces[0][..4]));
        assert_eq!(starts, [*b"sky.", 0x0723_0203u32.to_le_bytes()]);
    }
}
