//! A program as C holds it.

use super::draft::{self, Drafts, Owner, shadercache_draft};
use super::view::shadercache_view;
use crate::boundary::*;
use crate::result::*;
use shadercache_metadata::Program;
use shadercache_metadata::fields::Node;
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;

/// A linked program: its metadata, binaries and log.
#[derive(Default)]
pub struct shadercache_program {
    pub program: Arc<Program>,
    pub drafts: Drafts,
}

impl Owner for shadercache_program {
    fn parts(&mut self) -> (&mut dyn Node, &mut Drafts) {
        (&mut self.program, &mut self.drafts)
    }
}

impl shadercache_program {
    pub fn holding(program: impl Into<Arc<Program>>) -> Box<Self> {
        Box::new(Self { program: program.into(), drafts: Drafts::default() })
    }

    /// The program, if it is fit to store.
    pub fn checked(&mut self) -> CallResult<&Arc<Program>> {
        self.drafts.mistake.check()?;
        self.program.validate().map_err(|invalid| self.drafts.mistake.note(SHADERCACHE_ERROR_INVALID, invalid))?;
        Ok(&self.program)
    }
}

/// An empty program, for shadercache_link to fill, or a driver that has its own linker.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_program_new(
    program: Option<&mut MaybeUninit<Box<shadercache_program>>>,
) -> shadercache_result {
    answer(program, || Ok(Box::default()))
}

/// Frees a program.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_program_free(program: Option<Box<shadercache_program>>) {
    free(program);
}

/// The whole program, for reading.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_program_view(
    program: Option<&shadercache_program>,
    view: Option<&mut MaybeUninit<shadercache_view>>,
) -> shadercache_result {
    answer(view, || Ok(shadercache_view::of(&need(program)?.program)))
}

/// The whole program, for writing: its binaries, driver sections and log, or any of its tables.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_program_edit(
    program: *mut shadercache_program,
    draft: *mut shadercache_draft,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { draft::whole(program, draft) }
}

/// The first thing that went wrong in compiling, linking, editing or checking the program, in words that
/// last until it is linked again or freed. Null if nothing did. A program with an error is never stored.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_program_error(program: Option<&shadercache_program>) -> *const c_char {
    let message = program.map_or(Some(c"the program is null"), |program| program.drafts.mistake.message());
    message.map_or(std::ptr::null(), std::ffi::CStr::as_ptr)
}
