//! Remembers the system driver's identity, so that a run of hits need not load the driver.
//!
//! A note holds only while nothing that selects the driver has changed: the same boot, the same
//! environment, and the same inode and change time for each file that the driver had mapped. Those
//! decide only whether to ask again. The identity itself always comes from the driver.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use shadercache_core::{Space, Store};
use shadercache_metadata::{HashKind, Key, KeyBuilder};

use super::{Identity, NoDriver, SystemDriver, drirc, libraries};

/// Any variable may configure some driver. These few change from one run to the next, and configure none.
#[rustfmt::skip]
const PASSING_VARIABLES: [&str; 13] = [
    "_", "PWD", "OLDPWD", "SHLVL", "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "MAKE_TERMOUT", "MAKE_TERMERR", "TERM_SESSION_ID",
    "WINDOWID", "SHADERCACHE_APP", "HYPERFINE_RANDOMIZED_ENVIRONMENT_OFFSET",
];

/// Variables with these prefixes can name files that a driver reads.
#[rustfmt::skip]
const VARIABLES: [&str; 21] = [
    "LD_", "EGL_", "__EGL_", "__GL", "__NV", "LIBGL_", "MESA_", "GALLIUM_", "GALLIVM_", "DRI_", "DRIRC_", "LP_", "VK_", "ZINK_", "AMD_",
    "R600_", "RADV_", "INTEL_", "NOUVEAU_", "NVK_", "NIR_",
];

/// A new GPU, driver or configuration shows in one of these, or in a file directly inside it.
#[rustfmt::skip]
const PLACES: [&str; 7] = [
    "/dev/dri", "/etc/ld.so.cache", "/run/opengl-driver",
    "/etc/glvnd/egl_vendor.d", "/usr/share/glvnd/egl_vendor.d", "/etc/vulkan/icd.d", "/usr/share/vulkan/icd.d",
];

/// A driver's identity as the process that loaded it reports it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Introduction {
    identity: Identity,
    note: Option<String>,
}

impl SystemDriver {
    /// What [`Identity::noted_or`] needs of this driver.
    pub fn introduce(&self) -> Introduction {
        Introduction { identity: self.identity().clone(), note: write(self.identity()) }
    }
}

impl Identity {
    /// The identity of the system's driver. This loads the driver only if `store` has no note of
    /// it that still holds.
    pub fn of_system(store: &Store) -> Result<Self, NoDriver> {
        Self::noted_or(store, || Ok(SystemDriver::open()?.introduce()))
    }

    /// As [`of_system`](Self::of_system), for a caller that loads the driver in another process.
    pub fn noted_or<E>(store: &Store, load: impl FnOnce() -> Result<Introduction, E>) -> Result<Self, E> {
        let key = note_key();
        let notes = store.bucket(Space::Notes, "");
        if let Some(identity) = key.and_then(|key| read(&notes.get(&key).ok()?)) {
            return Ok(identity);
        }
        let Introduction { identity, note } = load()?;
        if let Some((key, note)) = key.zip(note) {
            // A dropped note only costs loading the driver again.
            let _ = notes.put(&key, note.as_bytes());
        }
        Ok(identity)
    }
}

fn variables() -> BTreeSet<(String, String)> {
    let all = std::env::vars_os()
        .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()));
    all.filter(|(name, _)| !PASSING_VARIABLES.contains(&name.as_str())).collect()
}

fn note_key() -> Option<Key> {
    let mut key = KeyBuilder::new(
        HashKind::Blake3,
        concat!("system driver in its whole environment, noted by shadercache ", env!("CARGO_PKG_VERSION")),
    );
    key.number(usize::BITS).list(variables().iter(), |key, (name, value)| key.bytes(name).bytes(value));
    key.list(drirc::own_names().iter(), KeyBuilder::bytes);
    key.bytes(std::env::current_exe().ok()?.as_os_str().as_encoded_bytes());
    // Containers that share a store can have different drivers at the same paths.
    Some(key.number(stamp("/")?[1]).finish())
}

/// Lines of text: the state of the files, the label, the contexts, the extensions, then the files.
fn write(identity: &Identity) -> Option<String> {
    let Identity { label, contexts, compatibility_only } = identity;
    let files = watched_files()?;
    let contexts = contexts.map(|key| key.map(|key| key.to_string()).unwrap_or_default()).join(" ");
    let state = state_of(files.iter().map(String::as_str))?.to_string();
    Some(
        [state, label.replace('\n', " "), contexts, compatibility_only.join(" ")]
            .into_iter()
            .chain(files)
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

fn read(note: &[u8]) -> Option<Identity> {
    let mut lines = str::from_utf8(note).ok()?.split('\n');
    let [state, label, contexts, extensions] = [lines.next()?, lines.next()?, lines.next()?, lines.next()?];
    (Key::from_hex(state)? == state_of(lines)?).then_some(Identity {
        label: label.into(),
        contexts: contexts.split(' ').map(Key::from_hex).collect::<Vec<_>>().try_into().ok()?,
        compatibility_only: extensions.split_whitespace().map(Into::into).collect(),
    })
}

/// The loaded libraries, their folders, and the places that decide which get loaded.
fn watched_files() -> Option<BTreeSet<String>> {
    let mut files = BTreeSet::new();
    for library in &libraries::loaded()? {
        match library.strip_suffix(" (deleted)") {
            // It has been replaced since it was loaded.
            Some(path) if path.contains(".so") => return None,
            Some(_) => {}
            None => files.extend([library.as_str(), Path::new(library).parent()?.to_str()?].map(String::from)),
        }
    }
    for path in PLACES.into_iter().flat_map(|place| drirc::with_contents(place.into())).chain(drirc::paths()) {
        files.insert(path.to_str()?.into());
    }
    for (name, value) in variables() {
        if VARIABLES.iter().any(|prefix| name.starts_with(prefix)) {
            files.extend(value.split(':').filter(|path| path.contains('/') && !path.contains('\n')).map(String::from));
        }
    }
    Some(files)
}

/// The device, the inode, and what any change to a file changes.
#[cfg(unix)]
fn stamp(file: &str) -> Option<[u64; 5]> {
    use std::os::unix::fs::MetadataExt;
    let file = std::fs::metadata(file).ok()?;
    Some([file.dev(), file.ino(), file.size(), file.ctime() as u64, file.ctime_nsec() as u64])
}

/// So no note is kept.
#[cfg(not(unix))]
fn stamp(_: &str) -> Option<[u64; 5]> {
    None
}

fn state_of<'a>(files: impl Iterator<Item = &'a str>) -> Option<Key> {
    let mut state = KeyBuilder::new(HashKind::Blake3, "files");
    state.bytes(std::fs::read("/proc/sys/kernel/random/boot_id").ok()?);
    for file in files {
        state.list(stamp(file).unwrap_or_default().into_iter(), KeyBuilder::number);
    }
    Some(state.finish())
}
