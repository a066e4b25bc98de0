//! The operator's commands. Each has its `Args`, with its help, and a `run`.

pub mod compact;
pub mod completions;
pub mod export;
pub mod import;
pub mod inspect;
pub mod limit;
pub mod list;
mod listed;
pub mod man;
#[cfg(feature = "share")]
pub mod pull;
pub mod purge;
#[cfg(feature = "share")]
pub mod push;
pub mod verify;

pub mod facts;
