//! A persistent shader program cache that many processes share.
//! It may forget, but it never lies and never harms its host.
//!
//! A [`Store`] keeps bytes by key, and [`programs`] builds on it: one call returns the cached
//! program or runs the caller's compiler.
//!
//! ```
//! use shadercache_core::{Miss, Options, Space, Store};
//!
//! # let folder = tempfile::tempdir()?;
//! let store = Store::open(&Options { dir: Some(folder.path().into()), ..Options::default() });
//! let bucket = store.bucket(Space::Bytes, "my driver 1.2");
//! assert_eq!(bucket.get(b"key").err(), Some(Miss::Absent));
//! bucket.put(b"key", b"machine code")?;
//! assert_eq!(&*bucket.get(b"key")?, b"machine code");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod admin;
mod bucket;
mod counters;
mod disk;
mod entry;
mod errors;
mod format;
mod handle;
mod hit;
mod host;
mod maintenance;
mod origin;
mod pack;
mod policy;
pub mod programs;
mod recent;
mod selector;
mod settings;
#[cfg(test)]
mod simulations;
mod size;
mod space;
mod store;
mod vfs;

pub use admin::{Band, Group, Imported, Purged, Summary};
pub use bucket::Bucket;
pub use counters::Counters;
pub use entry::{Entry, Progress, Verified};
pub use errors::{Dropped, Error, Miss, Off};
pub use format::record::{MAX_KEY_BYTES, MAX_VALUE_BYTES};
pub use hit::Hit;
pub use pack::Pack;
pub use selector::Selector;
pub use settings::{DEFAULT_CAP_BYTES, Options, Origin, Setting, Settings};
pub use size::{MIN_CAP_BYTES, SizeError, parse_size};
pub use space::Space;
pub use store::Store;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/store.md")]
struct Manual;
