//! How a request was answered.

use crate::{Dropped, Miss};

/// Where a result came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// From the cache.
    Hit,
    /// From a compile that another thread had already begun.
    Shared,
    /// From the caller's compiler.
    Compiled {
        /// Why the cache could not answer.
        why: Miss,
        /// Whether the result was kept for next time.
        stored: Result<(), Dropped>,
    },
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Hit => f.write_str("hit"),
            Self::Shared => f.write_str("compiled by another thread"),
            Self::Compiled { why, stored: Ok(()) } => write!(f, "compiled ({why})"),
            Self::Compiled { why, stored: Err(dropped) } => {
                write!(f, "compiled ({why}), not stored ({dropped})")
            }
        }
    }
}

/// The answer to a request that must not wait.
#[derive(Debug)]
pub enum Poll<T> {
    /// The cached value.
    Hit(T),
    /// A thread is compiling it now, through this cache or a clone of it.
    Compiling,
    /// Nobody has it.
    Miss(Miss),
}
