//! Read-only access to Mesa's three shader cache formats.
//!
//! Both key widths are read, also where they share a folder: 20 bytes before Mesa 26.0, and 32
//! since. One entry is in memory at a time, no length is believed before it has been held against
//! its file, and no lock is taken. Only caches from little-endian machines are understood.
//!
//! ```no_run
//! let cache = shadercache_mesa_formats::Cache::open("mesa_shader_cache".as_ref())?;
//! let survey = cache.survey(&mut |_, _| {});
//! println!("{} entries, {} damaged", survey.entries, survey.damaged);
//! # Ok::<(), shadercache_mesa_formats::Error>(())
//! ```

mod cache;
mod database;
mod discover;
mod entry;
mod error;
mod file;
mod format;
mod indexed;
mod marks;
mod multi_file;
mod single_file;
mod survey;

pub use cache::{Cache, oldest_first};
pub use entry::{DriverBuild, Entry};
pub use error::{Damage, Error, Fault};
pub use file::MAX_ENTRY_BYTES;
pub use format::Format;
pub use survey::{BuildTotal, Survey};

/// Mesa changed its key width in 26.0 without changing any version field.
const KEY_WIDTHS: [usize; 2] = [32, 20];
