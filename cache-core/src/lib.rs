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
mod format;
mod hit;
mod os;
mod outcome;
mod pack;
pub mod programs;
mod session;
mod settings;
#[cfg(test)]
mod simulations;
mod size;
mod space;
mod store;
mod upkeep;

pub use admin::{Band, Entry, Group, Progress, Purged, Selector, Summary, Verified};
pub use bucket::Bucket;
pub use counters::Counters;
pub use format::record::{MAX_KEY_BYTES, MAX_VALUE_BYTES};
pub use hit::Hit;
pub use outcome::{Dropped, Error, Miss, Off};
pub use pack::{Imported, Pack};
pub use settings::{DEFAULT_CAP_BYTES, Options, Origin, Setting, Settings};
pub use size::{MIN_CAP_BYTES, SizeError, parse_size};
pub use space::Space;
pub use store::Store;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/store.md")]
struct Manual;
