//! What libshadercache and its EGL hook share, as guests in a C program.
//!
//! This crate is a part of those two and of `shadercache run`. Its API may change in any release.

mod aside;
mod blob_cache;
mod callbacks;
mod exit;
mod install;
mod mesa_backend;
mod mesa_queue;
mod mesa_variables;
mod panics;
mod reserve;
mod run_counts;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use aside::{Aside, History};
pub use blob_cache::{BlobCache, MESA_BUFFER_BYTES};
pub use callbacks::{Callbacks, Get, Set};
pub use exit::FinishAtExit;
pub use install::{GetProcAddress, NotInstalled, install};
pub use mesa_backend::{MesaBackend, MesaKey};
pub use mesa_variables::{MesaStatistics, open_as_mesa};
pub use panics::contain;
pub use reserve::WithReserve;
pub use run_counts::{Event, RunCounts};
pub use system::{free, is_set_id, path_from_c};
