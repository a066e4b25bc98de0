//! Why a command missed.

use std::path::PathBuf;

use shadercache_core::{Bucket, Miss, Space, Store};
use shadercache_metadata::{HashKind, Key, KeyBuilder};

use super::invocation::{Invocation, variables};
use crate::history::{Ingredients, LOST, NEVER_COMPILED, absolute};
use crate::terminal::{FAINT, Text};

/// This run, and the place of the last that had the same sources and outputs.
pub struct History {
    notes: Bucket,
    key: Key,
    now: Ingredients,
}

impl History {
    pub fn new<'a>(
        store: &Store,
        invocation: &Invocation,
        compiler: &str,
        files: impl Iterator<Item = (PathBuf, &'a [u8; 32])>,
    ) -> Self {
        let mut now = Ingredients::default();
        let arguments: Vec<_> = invocation.words[1..].iter().map(|word| word.to_string_lossy()).collect();
        now.settings.insert("the compiler".into(), compiler.into());
        now.settings.insert("the command".into(), format!("`{}`", arguments.join(" ")));
        now.settings.extend(variables().map(|(name, value)| (name.display().to_string(), value.display().to_string())));
        let files = files.filter(|(path, _)| *path != invocation.compiler);
        now.files.extend(files.map(|(path, hash)| (absolute(&path), hex::encode(&hash[..8]))));
        let paths: Vec<_> = invocation.inputs.iter().copied().chain(invocation.outputs()).map(absolute).collect();
        let key = KeyBuilder::new(HashKind::Blake3, "last exec").list(paths.iter(), KeyBuilder::bytes).finish();
        Self { notes: store.bucket(Space::Notes, ""), key, now }
    }

    pub fn record(&self) {
        if let Ok(note) = serde_json::to_vec(&self.now) {
            // A lost note costs only an explanation.
            let _ = self.notes.put(&self.key, &note);
        }
    }

    pub fn explain(&self, miss: Miss) -> Vec<String> {
        let last = self.notes.get(&self.key).ok().and_then(|note| serde_json::from_slice::<Ingredients>(&note).ok());
        match last.map(|last| last.changes_to(&self.now)) {
            _ if miss == Miss::Damaged => vec!["its entry was damaged".into()],
            None => vec![NEVER_COMPILED.into()],
            Some(changes) if changes.is_empty() => vec![format!("{LOST}, or a folder or a link is another")],
            Some(changes) => changes,
        }
    }
}

pub fn say(name: &str, verdict: &str, reason: &str) {
    anstream::eprintln!("{}: {FAINT}{verdict}:{FAINT:#} {}", Text::new(name), Text::new(reason));
}
