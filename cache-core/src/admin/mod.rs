//! The operator's jobs: seeing what a store holds, pruning it, checking it, and exchanging packs.

mod export;
mod import;
mod look;
mod purge;
mod shrink;
mod summary;

pub use import::Imported;
pub use purge::Purged;
pub use summary::{Band, Group, Summary};

pub(crate) use export::{export, pack_entries};
pub(crate) use import::import;
pub(crate) use look::{list, read, verify};
pub(crate) use purge::purge;
pub(crate) use shrink::{compact, set_limit};
pub(crate) use summary::summary;

use crate::errors::Failure;
use std::time::{Duration, Instant};

/// Does a job again while another program holds a file that it needs. A virus scanner soon lets go.
fn despite_holders<T>(mut job: impl FnMut() -> Result<T, Failure>) -> Result<T, Failure> {
    const PATIENCE: Duration = Duration::from_secs(2);
    const PAUSE: Duration = Duration::from_millis(50);
    let mut first_failure = None;
    loop {
        match job() {
            Err(failure)
                if failure.is_file_held() && first_failure.get_or_insert_with(Instant::now).elapsed() < PATIENCE =>
            {
                std::thread::sleep(PAUSE);
            }
            done => return done,
        }
    }
}
