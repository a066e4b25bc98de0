//! From declarations to a linked program.

use super::draft::{self, Drafts, Owner, shadercache_draft};
use super::object::shadercache_program;
use crate::boundary::*;
use crate::result::*;
use shadercache_metadata::ApiState;
use shadercache_metadata::fields::Node;
use shadercache_metadata::link::{Inputs, link};
use std::mem::MaybeUninit;

/// What goes into a link. Its fields are "state" (what the application set on the program object), "units"
/// (the declarations of each shader) and "limits" (the driver's; llvmpipe's to begin with).
#[derive(Default)]
pub struct shadercache_linker {
    inputs: Inputs,
    drafts: Drafts,
}

impl Owner for shadercache_linker {
    fn parts(&mut self) -> (&mut dyn Node, &mut Drafts) {
        (&mut self.inputs, &mut self.drafts)
    }
}

impl shadercache_linker {
    pub fn state(&self) -> CallResult<&ApiState> {
        self.drafts.mistake.check().map(|()| &self.inputs.state)
    }
}

/// A linker with no state and no units.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_linker_new(
    linker: Option<&mut MaybeUninit<Box<shadercache_linker>>>,
) -> shadercache_result {
    answer(linker, || Ok(Box::default()))
}

/// Frees a linker.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_linker_free(linker: Option<Box<shadercache_linker>>) {
    free(linker);
}

/// The whole linker, for writing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_linker_edit(
    linker: *mut shadercache_linker,
    draft: *mut shadercache_draft,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { draft::whole(linker, draft) }
}

/// Applies the link rules, and replaces `program` with the result: uniforms, remap tables, blocks,
/// transform feedback, stage info and the resource list. The caller then adds the binaries.
///
/// SHADERCACHE_FAILED if a rule is broken. After any failure, shadercache_program_error says why.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_link(
    linker: Option<&shadercache_linker>,
    program: Option<&mut shadercache_program>,
) -> shadercache_result {
    call(|| {
        let (shadercache_linker { inputs, drafts }, program) = (need(linker)?, need(program)?);
        (program.program, program.drafts.mistake) = (Default::default(), drafts.mistake.clone());
        drafts.mistake.check()?;
        let linked = link(&inputs.units, &inputs.state, &inputs.limits);
        program.program = linked.map_err(|error| program.drafts.mistake.note(SHADERCACHE_FAILED, error))?.into();
        Ok(())
    })
}
