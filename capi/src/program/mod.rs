//! A linked program's metadata.
//!
//! The model has some 250 fields and will gain more, so C reaches them by name rather than through structs
//! that could never change. `node` is that view of a Rust value, and `model` applies it to every record.

mod cache;
mod draft;
mod keys;
mod linker;
mod model;
mod node;
mod types;
mod view;

use crate::boundary::*;
use crate::result::*;
use draft::{Mistake, shadercache_draft};
use shadercache_metadata::Program;
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;
use view::shadercache_view;

/// A linked program: its metadata, binaries and log.
#[derive(Default)]
pub struct shadercache_program {
    program: Arc<Program>,
    mistake: Mistake,
}

impl shadercache_program {
    fn holding(program: impl Into<Arc<Program>>) -> Box<Self> {
        Box::new(Self { program: program.into(), mistake: Mistake::default() })
    }

    /// The program, if it is fit to store.
    fn checked(&mut self) -> Outcome<&Arc<Program>> {
        self.mistake.check()?;
        self.program.validate().map_err(|invalid| self.mistake.note(SHADERCACHE_ERROR_INVALID, invalid))?;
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
pub extern "C" fn shadercache_program_edit(
    program: Option<&mut shadercache_program>,
    draft: Option<&mut MaybeUninit<shadercache_draft>>,
) -> shadercache_result {
    draft::give(draft, || need(program).map(|program| shadercache_draft::of(&mut program.program, &program.mistake)))
}

/// The first thing that went wrong in compiling, linking, editing or checking the program, in words that
/// last until it is linked again or freed. Null if nothing did. A program with an error is never stored.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_program_error(program: Option<&shadercache_program>) -> *const c_char {
    let message = program.map_or(Some(c"the program is null"), |program| program.mistake.message());
    message.map_or(std::ptr::null(), std::ffi::CStr::as_ptr)
}
