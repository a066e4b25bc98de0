//! Sets the API state on a program before it links.
//!
//! GL ignores a bad request and links without it, leaving only an error flag that belongs to the
//! host. So each request is checked here first.

use std::collections::BTreeSet;
use std::ffi::CString;

use shadercache_core::programs::CompileError;
use shadercache_metadata::{ApiState, Bindings, XfbMode};

use super::enums as gl;
use super::gl::ProgramObject;

pub fn apply(program: &ProgramObject, state: &ApiState) -> Result<(), CompileError> {
    let ApiState { bindings, xfb_varyings, xfb_mode, separable } = state;
    if *separable {
        needs(
            "separable programs",
            program.gl.features.separable() && program.enable(gl::PROGRAM_SEPARABLE).is_some(),
        )?;
    }
    bind(program, bindings)?;
    if xfb_varyings.is_empty() { Ok(()) } else { capture(program, xfb_varyings, *xfb_mode) }
}

fn bind(program: &ProgramObject, bindings: &Bindings) -> Result<(), CompileError> {
    let Bindings { attribute_locations, frag_data_locations, frag_data_indices } = bindings;
    let features = &program.gl.features;
    for (name, &location) in attribute_locations {
        below(name, "attribute location", location, program.gl.integer(gl::MAX_VERTEX_ATTRIBS))?;
        program.bind_attribute(&user_name(name)?, location);
    }
    for name in frag_data_locations.keys().chain(frag_data_indices.keys()).collect::<BTreeSet<_>>() {
        let [location, index] = [frag_data_locations, frag_data_indices].map(|map| map.get(name).copied().unwrap_or(0));
        needs("fragment output bindings", features.frag_data_locations())?;
        below(name, "blend index", index, if features.dual_source() { 2 } else { 1 })?;
        let limit = if index == 0 { gl::MAX_DRAW_BUFFERS } else { gl::MAX_DUAL_SOURCE_DRAW_BUFFERS };
        below(name, "output location", location, program.gl.integer(limit))?;
        needs("fragment output bindings", program.bind_output(&user_name(name)?, location, index).is_some())?;
    }
    Ok(())
}

fn capture(program: &ProgramObject, varyings: &[String], mode: XfbMode) -> Result<(), CompileError> {
    needs("transform feedback", program.gl.features.transform_feedback())?;
    let mut buffer = 0;
    for (position, name) in (0..).zip(varyings) {
        let is_marker = name == "gl_NextBuffer" || name.starts_with("gl_SkipComponents");
        match mode {
            XfbMode::Separate if is_marker => return Err(refusal(name, "needs the interleaved buffer mode")),
            XfbMode::Separate => {
                below(name, "buffer", position, program.gl.integer(gl::MAX_TRANSFORM_FEEDBACK_SEPARATE_ATTRIBS))?
            }
            XfbMode::Interleaved if name == "gl_NextBuffer" && program.gl.features.xfb_markers() => {
                buffer += 1;
                below(name, "buffer", buffer, program.gl.integer(gl::MAX_TRANSFORM_FEEDBACK_BUFFERS))?;
            }
            XfbMode::Interleaved => {}
        }
    }
    let names = varyings.iter().map(|name| c_name(name)).collect::<Result<Vec<_>, _>>()?;
    let mode = if mode == XfbMode::Separate { gl::SEPARATE_ATTRIBS } else { gl::INTERLEAVED_ATTRIBS };
    needs("transform feedback", program.set_xfb_varyings(&names, mode).is_some())
}

fn needs(feature: &str, present: bool) -> Result<(), CompileError> {
    if present { Ok(()) } else { Err(CompileError::new(format!("error: this GL context has no {feature}"))) }
}

fn below(name: &str, what: &str, value: u32, limit: u32) -> Result<(), CompileError> {
    if value < limit {
        Ok(())
    } else {
        Err(refusal(name, &format!("asks for {what} {value}, and this driver has {limit}")))
    }
}

fn user_name(name: &str) -> Result<CString, CompileError> {
    if name.starts_with("gl_") { Err(refusal(name, "is built in, and cannot be bound")) } else { c_name(name) }
}

fn c_name(name: &str) -> Result<CString, CompileError> {
    CString::new(name).map_err(|_| refusal(name, "is not a name"))
}

fn refusal(name: &str, problem: &str) -> CompileError {
    CompileError::new(format!("error: `{}` {problem}", name.escape_debug()))
}
