//! What went wrong with a program or a linker.

use crate::result::*;
use std::cell::OnceCell;
use std::ffi::{CStr, CString};
use std::fmt::Display;

/// The first failure of an owner's drafts.
#[derive(Clone, Default)]
pub struct Mistake(OnceCell<(shadercache_result, CString)>);

impl Mistake {
    pub fn note(&self, result: shadercache_result, message: impl Display) -> shadercache_result {
        self.0.get_or_init(|| (result, CString::new(message.to_string().replace('\0', "")).unwrap_or_default()));
        result
    }

    pub fn check(&self) -> CallResult {
        self.0.get().map_or(Ok(()), |(result, _)| Err(*result))
    }

    pub fn message(&self) -> Option<&CStr> {
        self.0.get().map(|(_, message)| &**message)
    }
}
