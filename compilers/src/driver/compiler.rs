//! The driver of the caller's own GL context, as a compiler for the program cache.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};

use shadercache_core::programs::{CompileError, Compiler};
use shadercache_metadata::{Key, Program, Stage};

use super::describe::describe;
use super::gl::{Gl, ProgramObject};
use super::{NoDriver, enums as gl, glsl, identity, state};
use crate::source::{Ask, Input, Preprocessor};

/// Compiles, links and restores programs on a GL or GL ES context.
///
/// Each result is the name of a linked GL program object, which the caller owns and deletes. The
/// context's bindings and error flags are left as they were.
pub struct GlCompiler {
    pub(super) gl: Gl,
    pub(super) identity: Key,
    binary_formats: Vec<u32>,
    label: String,
    replaces_shaders: bool,
}

impl GlCompiler {
    /// A compiler on the current context. `find` is its `GetProcAddress`.
    ///
    /// # Safety
    /// For each name, `find` must return null or the GL function of that name. The context must
    /// be current now, and whenever the compiler is used.
    pub unsafe fn new(mut find: impl FnMut(&CStr) -> *const c_void) -> Result<Self, NoDriver> {
        // SAFETY: the caller's promise.
        let gl = unsafe { Gl::new(&mut find)? };
        Ok(Self {
            identity: identity::of(&gl),
            label: identity::label(&gl),
            binary_formats: gl.binary_formats(),
            replaces_shaders: identity::replacing_variable().is_some(),
            gl,
        })
    }

    /// The GPU and the driver's version, for people.
    pub fn label(&self) -> &str {
        &self.label
    }

    pub(super) fn build(&self, input: &Input) -> Result<(Program, ProgramObject<'_>), CompileError> {
        let texts = glsl::texts(input, &self.gl.features)?;
        let object = self.gl.create_program();
        state::apply(&object, &input.state)?;
        let has_binaries = !self.binary_formats.is_empty();
        if has_binaries {
            object.enable(gl::PROGRAM_BINARY_RETRIEVABLE_HINT);
        }
        let (info_log, units) = glsl::read_during(&texts, &self.gl.features, || self.link(&object, &texts))?;
        let binary = has_binaries.then(|| object.binary()).flatten();
        Ok((Program { binary, info_log, ..describe(&object, &texts, units.as_deref(), &input.state) }, object))
    }

    /// Returns the warnings.
    fn link(&self, object: &ProgramObject, texts: &[(Stage, String)]) -> Result<String, CompileError> {
        let start = |(stage, text): &(Stage, String)| {
            let shader = gl::shader_type(*stage).and_then(|kind| self.gl.compile(kind, text));
            shader.ok_or_else(|| {
                CompileError::new(format!("error: this GL context has no {} shaders", stage.long_name()))
            })
        };
        // All start before any is asked about, so that a driver can compile them side by side.
        let shaders = texts.iter().map(start).collect::<Result<Vec<_>, _>>()?;
        let compiled = shaders.iter().all(|shader| shader.parameter(gl::COMPILE_STATUS) != 0);
        let linked = compiled && object.link(&shaders);
        let logs = shaders.iter().map(|shader| shader.log()).chain([object.log()]);
        let log: String =
            logs.filter(|log| !log.trim().is_empty()).map(|log| format!("{}\n", log.trim_end())).collect();
        if linked { Ok(log) } else { Err(CompileError { log }) }
    }

    pub(super) fn restore(&self, program: &Program) -> Option<ProgramObject<'_>> {
        // An unknown format would raise a GL error.
        let binary = program.binary.as_ref().filter(|binary| self.binary_formats.contains(&binary.format))?;
        let object = self.gl.create_program();
        if program.separable {
            object.enable(gl::PROGRAM_SEPARABLE)?;
        }
        object.set_binary(binary).map(|()| object)
    }
}

impl Preprocessor for GlCompiler {
    fn request_includes(&self, mut input: Input, ask: Ask) {
        glsl::request_includes(&mut input, &self.gl.features, ask);
    }
}

impl Compiler for GlCompiler {
    type Input = Input;
    type Loaded = u32;

    fn key(&self, input: &Input) -> Key {
        identity::key(&self.identity, input)
    }

    fn compile(&self, input: &Input) -> Result<(Program, u32), CompileError> {
        self.build(input).map(|(program, object)| (program, object.into_id()))
    }

    fn load(&self, program: &Program) -> Option<u32> {
        self.restore(program).map(ProgramObject::into_id)
    }

    /// False where the driver has no binary format, as Mesa has none while its own cache is disabled, and
    /// while it [replaces shaders](super::replacing_variable).
    fn can_load(&self) -> bool {
        !self.binary_formats.is_empty() && !self.replaces_shaders
    }
}
