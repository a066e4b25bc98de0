//! The keys of shaders and programs.

use super::linker::shadercache_linker;
use crate::boundary::*;
use crate::keys::{shadercache_key, shadercache_keyer, shadercache_span};
use crate::result::*;
use shadercache_metadata::{Include, Stage};
use std::ffi::{c_char, c_void};

/// A place where the preprocessor looked for an #include.
#[repr(C)]
pub struct shadercache_include {
    /// The place, named so that it is the same wherever the tree is checked out.
    pub name: shadercache_span,
    /// The text found there, or its hash.
    pub contents: shadercache_span,
    /// False if there was no file. One that appears there later would shadow another.
    pub found: bool,
}

/// A shader of a program.
#[repr(C)]
pub struct shadercache_shader {
    /// Its stage, as a file extension: "vert", "frag", "comp" and so on.
    pub stage: *const c_char,
    /// From shadercache_keyer_shader.
    pub key: shadercache_key,
}

/// # Safety
/// `stage` is null or a string.
unsafe fn stage_named(stage: *const c_char) -> CallResult<Stage> {
    // SAFETY: the caller's promise.
    Stage::from_name(unsafe { name(stage) }?).ok_or(SHADERCACHE_ERROR_INVALID)
}

/// The key of one shader: its stage, its source, and each place searched for an include, in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_keyer_shader(
    keyer: Option<&shadercache_keyer>,
    stage: *const c_char,
    source: *const c_void,
    source_size: usize,
    includes: *const shadercache_include,
    include_count: usize,
    key: *mut shadercache_key,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe {
        answer_in_place(key, || {
            let include = |place: &shadercache_include| {
                Ok(Include {
                    name: place.name.bytes()?,
                    contents: place.found.then(|| place.contents.bytes()).transpose()?,
                })
            };
            let includes = items(includes, include_count)?.iter().map(include).collect::<CallResult<Vec<_>>>()?;
            Ok(need(keyer)?.0.shader(stage_named(stage)?, bytes(source, source_size)?, &includes).as_bytes().into())
        })
    }
}

/// The key of a program: its shaders, and the "state" of a linker, whose units can wait for a miss.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_keyer_program(
    keyer: Option<&shadercache_keyer>,
    shaders: *const shadercache_shader,
    shader_count: usize,
    linker: Option<&shadercache_linker>,
    key: *mut shadercache_key,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe {
        answer_in_place(key, || {
            let shader = |shader: &shadercache_shader| Ok((stage_named(shader.stage)?, shader.key.get()?));
            let shaders = items(shaders, shader_count)?.iter().map(shader).collect::<CallResult<Vec<_>>>()?;
            Ok(need(keyer)?.0.program(&shaders, need(linker)?.state()?).as_bytes().into())
        })
    }
}
