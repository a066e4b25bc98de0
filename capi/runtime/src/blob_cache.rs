//! What the callbacks of `EGL_ANDROID_blob_cache` do.

use crate::aside::History;
use crate::{Aside, Event, FinishAtExit, RunCounts};
use shadercache_core::{Bucket, Space, Store};
use std::borrow::Cow;
use std::mem::MaybeUninit;

/// Mesa offers a buffer of this size, once, and takes any size that it is told as success.
pub const MESA_BUFFER_BYTES: usize = 64 << 10;
/// Mesa remembers a key alone as a value of the key's first four bytes.
const MARK_BYTES: usize = 4;
/// Mesa has put a size and a compressed frame in each value since a release before this one. Older ones
/// pass bare values, and must not be served the frames that `shadercache import` makes.
const FIRST_FRAMING_MESA: u32 = 24;

/// One driver's entries.
pub struct BlobCache {
    bucket: Bucket,
    identity: [u8; 8],
    mesa_release: Option<u32>,
    history: Option<History>,
    _at_exit: FinishAtExit,
}

impl BlobCache {
    /// The entries of the driver that `identity` stands for. `label` names it for people.
    pub fn new(store: &Store, label: &str, identity: &[u8]) -> Self {
        Self {
            bucket: store.bucket(Space::Egl, label),
            identity: *blake3::hash(identity).as_bytes().first_chunk().expect("a hash is longer"),
            mesa_release: None,
            history: None,
            _at_exit: FinishAtExit::new(store),
        }
    }

    /// The entries of the driver with these `GL_RENDERER` and `GL_VERSION` strings, unless its own cache is better.
    pub(crate) fn of_driver(store: &Store, renderer: &str, version: &str) -> Result<Self, Aside> {
        // What precedes "Mesa" describes the context, and one driver has contexts of many kinds.
        let mesa = version.find("Mesa ").map(|start| &version[start..]);
        let label = format!("{renderer}, {}", mesa.unwrap_or(version));
        let mesa_release = mesa.and_then(|mesa| mesa["Mesa ".len()..].split('.').next()?.parse().ok());
        let history = History::new(store, &label, renderer);
        match history.reason_to_stand_aside(mesa.is_some()) {
            Some(why) => Err(why),
            None => Ok(Self { mesa_release, history: Some(history), ..Self::new(store, &label, label.as_bytes()) }),
        }
    }

    /// Whether both read and write the same entries, for the same application.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.bucket.store(), other.bucket.store());
        (self.identity, self.mesa_release, ours.off()) == (other.identity, other.mesa_release, theirs.off())
            && ours.settings().dir.value == theirs.settings().dir.value
            && ours.settings().app.value == theirs.settings().app.value
            && ours.settings().packs.value == theirs.settings().packs.value
    }

    /// Mesa's keys cover its build, and are kept as they are, so that an imported cache hits. Other
    /// drivers are only expected to do the same. There is no key if memory has run out.
    fn stored_key<'a>(&self, key: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        if self.mesa_release >= Some(FIRST_FRAMING_MESA) {
            return Some(key.into());
        }
        let mut stored = Vec::new();
        stored.try_reserve_exact(key.len() + self.identity.len()).ok()?;
        stored.extend(key.iter().chain(&self.identity));
        Some(stored.into())
    }

    fn note_use(&self, bytes: usize) {
        self.history.as_ref().inspect(|history| history.note_use(bytes));
    }

    pub(crate) fn set(&self, key: &[u8], value: &[u8]) {
        let Some(stored_key) = self.stored_key(key) else { return RunCounts::count_in_run(Event::Dropped) };
        if key.get(..MARK_BYTES) == Some(value) {
            self.bucket.mark(&stored_key);
        } else if self.mesa_release.is_some() && value.len() > MESA_BUFFER_BYTES {
            self.history.as_ref().inspect(|history| history.note_large_value());
            RunCounts::count_in_run(Event::TooLarge);
        } else {
            self.note_use(value.len());
            RunCounts::count_in_run(self.bucket.put(&stored_key, value).map_or(Event::Dropped, |()| Event::Stored));
        }
        self.history.as_ref().inspect(|history| history.keep_note());
    }

    /// The size of the value, or 0. The buffer is written only if the value fits.
    pub(crate) fn get(&self, key: &[u8], buffer: &mut [MaybeUninit<u8>]) -> usize {
        let Some(stored_key) = self.stored_key(key) else { return 0 };
        if let Some(mark) = key.get(..MARK_BYTES).filter(|_| buffer.len() == MARK_BYTES) {
            if self.bucket.is_marked(&stored_key) {
                return fill(buffer, mark);
            }
            if self.mesa_release.is_some() {
                return 0;
            }
        }
        let Ok(value) = self.bucket.get_vec(&stored_key) else {
            RunCounts::count_in_run(Event::Miss);
            return 0;
        };
        if value.len() <= buffer.len() {
            self.note_use(fill(buffer, &value));
            RunCounts::count_in_run(Event::Hit);
        } else if buffer.len() == MESA_BUFFER_BYTES {
            // Told the real size, Mesa would decompress past the end of a buffer that holds nothing.
            self.bucket.reject(&stored_key);
            RunCounts::count_in_run(Event::Miss);
            return 0;
        }
        value.len()
    }
}

fn fill(buffer: &mut [MaybeUninit<u8>], value: &[u8]) -> usize {
    for (to, &byte) in buffer.iter_mut().zip(value) {
        to.write(byte);
    }
    value.len()
}
