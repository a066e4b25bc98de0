//! What a preprocessor and a reader say to each other about an `#include`.

use serde::{Deserialize, Serialize};

use super::file::File;

/// An `#include` that a preprocessor has reached. It holds no path, so it means the same in every checkout.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Request {
    /// The including file's position in the input.
    pub(crate) from: usize,
    pub(crate) name: String,
    /// Written in quotes, so the including file's folder is searched first.
    pub(crate) local: bool,
}

/// What a [`Request`] leads to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    /// A position in the input, or why there is none.
    pub(super) position: Result<usize, String>,
    /// The file, unless the input has it already.
    pub(super) new: Option<File>,
}

impl Answer {
    /// For a request that cannot be passed on to the reader.
    pub fn refused(reason: String) -> Self {
        Self { position: Err(reason), new: None }
    }
}

/// Answers a preprocessor's requests, as [`Reading::answer`](super::Reading::answer) does.
pub type Ask<'a> = &'a mut (dyn FnMut(&Request) -> Answer + Send);
