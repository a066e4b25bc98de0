//! Keys that no other application has.
//!
//! They derive from the application's label. Two executables in different folders can have one name, and so one label.
//! Then the first to store something keeps the label's keys, for as long as its file is there, and the other gets keys
//! that derive from its path too. So a program that has been moved or updated still finds what it stored.

use crate::settings::application;
use crate::{Bucket, Space, Store};
use once_cell::race::OnceBox;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Opening a store makes one of these, so nothing is looked up until a key is needed.
#[derive(Clone)]
pub(super) struct Scope {
    notes: Bucket,
    settled: Arc<OnceBox<Settled>>,
}

struct Settled {
    seed: [u8; 32],
    /// The note that keeps these keys for this file: its key, and the path.
    claim: Option<([u8; 32], String)>,
    is_claimed: AtomicBool,
}

impl Scope {
    pub fn new(store: &Store) -> Self {
        Self { notes: store.bucket(Space::Notes, "any"), settled: Arc::default() }
    }

    pub fn key(&self, name: &[u8]) -> [u8; 32] {
        blake3::keyed_hash(&self.settled().seed, name).into()
    }

    /// The same, for a put. It waits for nothing.
    pub fn key_to_store(&self, name: &[u8]) -> [u8; 32] {
        let Settled { claim, is_claimed, .. } = self.settled();
        if let Some((key, path)) = claim.as_ref().filter(|_| !is_claimed.load(Relaxed)) {
            is_claimed.store(self.notes.try_put(key, path.as_bytes()).is_ok(), Relaxed);
        }
        self.key(name)
    }

    fn settled(&self) -> &Settled {
        self.settled.get_or_init(|| Box::new(self.settle()))
    }

    fn settle(&self) -> Settled {
        let label = &self.notes.store().settings().app;
        let of_label: [u8; 32] = blake3::hash(label.value.as_bytes()).into();
        let Some(file) = application::file_behind(label) else {
            return Settled { seed: of_label, claim: None, is_claimed: true.into() };
        };
        // A note is text, so a path that is not Unicode cannot be looked for later, and is taken to be there.
        let path = file.to_string_lossy().into_owned();
        let is_there = |other: &str| other.contains(char::REPLACEMENT_CHARACTER) || Path::new(other).exists();
        let of_file: [u8; 32] = blake3::keyed_hash(&of_label, file.as_os_str().as_encoded_bytes()).into();
        let owner_of = |seed: &[u8; 32]| String::from_utf8(self.notes.get_vec(seed).ok()?).ok();
        let (seed, is_claimed) = match owner_of(&of_label) {
            Some(owner) if owner == path => (of_label, true),
            _ if owner_of(&of_file).is_some() => (of_file, true),
            Some(owner) if is_there(&owner) => (of_file, false),
            _ => (of_label, false),
        };
        Settled { seed, claim: Some((seed, path)), is_claimed: is_claimed.into() }
    }
}
