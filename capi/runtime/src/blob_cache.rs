//! What the callbacks of `EGL_ANDROID_blob_cache` do.

use crate::{Event, FinishAtExit, Tally};
use shadercache_core::{Bucket, Dropped, Space, Store};
use std::borrow::Cow;
use std::mem::MaybeUninit;

/// Mesa offers a buffer of this size, once, and takes any size that it is told as success.
const MESA_BUFFER_BYTES: usize = 64 << 10;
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
    tally: Option<&'static Tally>,
    _at_exit: FinishAtExit,
}

impl BlobCache {
    /// The entries of the driver that `identity` stands for. `label` names it for people.
    pub fn new(store: &Store, label: &str, identity: &[u8]) -> Self {
        Self {
            bucket: store.bucket(Space::Egl, label),
            identity: *blake3::hash(identity).as_bytes().first_chunk().expect("a hash is longer"),
            mesa_release: None,
            tally: None,
            _at_exit: FinishAtExit::new(store),
        }
    }

    /// The entries of the driver with these `GL_RENDERER` and `GL_VERSION` strings.
    pub(crate) fn of_driver(store: &Store, renderer: &str, version: &str, tally: Option<&'static Tally>) -> Self {
        // What precedes "Mesa" describes the context, and one driver has contexts of many kinds.
        let mesa = version.find("Mesa ").map(|start| &version[start..]);
        let label = format!("{renderer}, {}", mesa.unwrap_or(version));
        let mesa_release = mesa.and_then(|mesa| mesa["Mesa ".len()..].split('.').next()?.parse().ok());
        Self { mesa_release, tally, ..Self::new(store, &label, label.as_bytes()) }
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
    /// drivers are only expected to do the same.
    fn stored_key<'a>(&self, key: &'a [u8]) -> Cow<'a, [u8]> {
        if self.mesa_release >= Some(FIRST_FRAMING_MESA) { key.into() } else { [key, &self.identity].concat().into() }
    }

    fn count(&self, event: Event) {
        self.tally.inspect(|tally| tally.add(event));
    }

    pub(crate) fn set(&self, key: &[u8], value: &[u8]) {
        let stored_key = self.stored_key(key);
        if key.get(..MARK_BYTES) == Some(value) {
            self.bucket.mark(&stored_key);
        } else if self.mesa_release.is_some() && value.len() > MESA_BUFFER_BYTES {
            self.count(Event::TooLarge);
        } else {
            // The lock may be with another of the driver's threads, which at the lowest priority can be slow.
            let defer = |why| if why == Dropped::Busy { self.bucket.try_put(&stored_key, value) } else { Err(why) };
            self.count(self.bucket.put(&stored_key, value).or_else(defer).map_or(Event::Dropped, |()| Event::Stored));
        }
    }

    /// The size of the value, or 0. The buffer is written only if the value fits.
    pub(crate) fn get(&self, key: &[u8], buffer: &mut [MaybeUninit<u8>]) -> usize {
        let stored_key = self.stored_key(key);
        if let Some(mark) = key.get(..MARK_BYTES).filter(|_| buffer.len() == MARK_BYTES) {
            if self.bucket.is_marked(&stored_key) {
                return buffer.write_copy_of_slice(mark).len();
            }
            if self.mesa_release.is_some() {
                return 0;
            }
        }
        let Ok(value) = self.bucket.get(&stored_key) else {
            self.count(Event::Miss);
            return 0;
        };
        if let Some(start) = buffer.get_mut(..value.len()) {
            start.write_copy_of_slice(&value);
            self.count(Event::Hit);
        } else if buffer.len() == MESA_BUFFER_BYTES {
            // Told the real size, Mesa would decompress past the end of a buffer that holds nothing.
            self.bucket.reject(&stored_key);
            self.count(Event::Miss);
            return 0;
        }
        value.len()
    }
}
