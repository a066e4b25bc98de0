//! Remembers what each program was last compiled from, so that `--explain` can name the change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shadercache_compilers::source::{Found, Input};
use shadercache_core::{Bucket, Miss, Space, Store};
use shadercache_metadata::{HashKind, Key, KeyBuilder};

use super::args::Args;
use super::backend::Backend;
use crate::history::{Ingredients, LOST, NEVER_COMPILED, absolute};

pub struct History {
    notes: Bucket,
    target: &'static str,
    /// What all the programs of this run share.
    settings: BTreeMap<String, String>,
}

/// One compile of a program. Its note holds the last for each target, the latest at the end.
#[derive(Serialize, Deserialize)]
struct Compile {
    target: String,
    key: Key,
    #[serde(flatten)]
    ingredients: Ingredients,
}

impl History {
    pub fn new(store: &Store, args: &Args, backend: &Backend) -> Self {
        // Two builds of a driver can have one label, but not one key for the same input.
        let build = backend.key(&Input::default()).to_string();
        let compiler = format!("{} [{}]", backend.label(), &build[..8]);
        let debug_info = args.debug_info.then(|| ("-g".into(), "on".into()));
        let spirv = args.target_spv.map(|version| ("--target-spv".into(), version.name().into()));
        Self {
            notes: store.bucket(Space::Notes, &backend.label()).patient(),
            target: args.target.name(),
            settings: [("the compiler".into(), compiler)].into_iter().chain(debug_info).chain(spirv).collect(),
        }
    }

    pub fn record(&self, found: &Found, input: &Input, key: Key) {
        let mut compiles = self.read(found);
        compiles.retain(|compile| compile.target != self.target);
        compiles.push(self.describe(input, key));
        if let Ok(note) = serde_json::to_vec(&compiles) {
            // A lost note costs only an explanation.
            let _ = self.notes.put(&note_key(found), &note);
        }
    }

    /// Why a program missed.
    pub fn explain(&self, found: &Found, input: &Input, key: Key, miss: Miss) -> Vec<String> {
        let compiles = self.read(found);
        let same_target = compiles.iter().find(|compile| compile.target == self.target);
        let reason = match (miss, same_target.or(compiles.last())) {
            (Miss::Off, _) => "the cache is off",
            (Miss::Damaged, _) => "its entry was damaged",
            (Miss::Rejected, _) => "the driver rejected its binary",
            (Miss::Absent, None) => NEVER_COMPILED,
            (Miss::Absent, Some(last)) if last.key == key => LOST,
            (Miss::Absent, Some(last)) => return changes(last, self.describe(input, key)),
        };
        vec![reason.into()]
    }

    fn read(&self, found: &Found) -> Vec<Compile> {
        let note = self.notes.get(&note_key(found)).ok();
        note.and_then(|note| serde_json::from_slice(&note).ok()).unwrap_or_default()
    }

    fn describe(&self, input: &Input, key: Key) -> Compile {
        let mut settings = self.settings.clone();
        let mut set = |name: String, value: &dyn ToString| settings.insert(name, value.to_string());
        for (name, value) in input.defines() {
            set(format!("define {name}"), value);
        }
        let (state, bindings) = (&input.state, &input.state.bindings);
        for (kind, names) in [
            ("attribute", &bindings.attribute_locations),
            ("fragment output", &bindings.frag_data_locations),
            ("the blend index of", &bindings.frag_data_indices),
        ] {
            for (name, value) in names {
                set(format!("{kind} {name}"), value);
            }
        }
        if !state.xfb_varyings.is_empty() {
            set("the list of xfb varyings".into(), &state.xfb_varyings.join(","));
        }
        set("the xfb mode".into(), &state.xfb_mode);
        set("separable".into(), &state.separable);
        let mut files = BTreeMap::<String, String>::new();
        for (path, digest) in input.files() {
            // The sections of a .shader_test share a path.
            let hashes = files.entry(absolute(path)).or_default();
            *hashes += &blake3::Hash::from_bytes(*digest).to_hex()[..16];
        }
        Compile { target: self.target.into(), key, ingredients: Ingredients { settings, files } }
    }
}

fn changes(last: &Compile, mut now: Compile) -> Vec<String> {
    let mut changes = Vec::new();
    if last.target != now.target {
        changes.push(format!("the target changed from {} to {}", last.target, now.target));
    }
    // The target and these options are part of the compiler's identity, and say it better.
    let (old, new) = (&last.ingredients.settings, &mut now.ingredients.settings);
    if !changes.is_empty() || ["-g", "--target-spv"].iter().any(|&option| old.get(option) != new.get(option)) {
        new.extend(old.get_key_value("the compiler").map(|(name, value)| (name.clone(), value.clone())));
    }
    changes.extend(last.ingredients.changes_to(&now.ingredients));
    if changes.is_empty() {
        changes.push("its files are named, placed or included differently".into());
    }
    changes
}

fn note_key(found: &Found) -> Key {
    let name = found.name().file_name().unwrap_or_default();
    let program = absolute(&found.path().with_file_name(name));
    KeyBuilder::new(HashKind::Blake3, "last compile").bytes(program).finish()
}
