//! What libshadercache and its EGL hook share, as guests in a C program.
//!
//! This crate is a part of those two. Its API may change in any release.

mod exit;
mod panics;

pub use exit::FinishAtExit;
pub use panics::contain;
