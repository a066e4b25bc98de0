//! Owned handles over glslang's C interface.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::ptr::{self, NonNull};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use glslang_sys as sys;
use shadercache_metadata::Stage;

use super::includer::{Includer, shadercache_glslang_read};
use super::limits::LIMITS;
use super::target::{SpirvVersion, Target};
use super::units::{Units, c_string, file_name};
use crate::source::Walk;

/// The version of a unit with no `#version`. glslang also gives it to the `VULKAN` and `GL_SPIRV`
/// macros, which must be 100.
const DEFAULT_VERSION: i32 = 100;

/// The target that glslang's tables of built-in symbols were made for. It does not tell versions
/// of Vulkan or SPIR-V apart, so they are made anew when the target changes.
static TABLES: RwLock<Option<(Target, SpirvVersion)>> = RwLock::new(None);

/// Proof that glslang is set up for one target.
pub(super) struct Session {
    pub target: Target,
    spirv: SpirvVersion,
    debug_info: bool,
    _tables: RwLockReadGuard<'static, Option<(Target, SpirvVersion)>>,
}

impl Session {
    pub fn new(target: Target, spirv: SpirvVersion, debug_info: bool) -> Self {
        let mut tables = TABLES.read().unwrap_or_else(PoisonError::into_inner);
        if *tables != Some((target, spirv)) {
            drop(tables);
            let mut made_for = TABLES.write().unwrap_or_else(PoisonError::into_inner);
            // SAFETY: every shader and program borrows a session, and the lock excludes those.
            unsafe {
                if made_for.replace((target, spirv)).is_some() {
                    sys::glslang_finalize_process();
                }
                sys::glslang_initialize_process();
            }
            tables = RwLockWriteGuard::downgrade(made_for);
        }
        Self { target, spirv, debug_info, _tables: tables }
    }

    fn messages(&self) -> sys::glslang_messages_t {
        use sys::glslang_messages_t as Messages;
        let mut messages = Messages::SPV_RULES | Messages::CASCADING_ERRORS;
        if self.target != Target::OpenGl {
            messages |= Messages::VULKAN_RULES;
        }
        if self.debug_info {
            messages |= Messages::DEBUG_INFO;
        }
        messages
    }
}

/// One unit of one stage.
pub(super) struct Shader<'a> {
    raw: NonNull<sys::glslang_shader_t>,
    session: &'a Session,
    units: &'a Units<'a>,
    unit: usize,
}

impl<'a> Shader<'a> {
    pub fn new(session: &'a Session, units: &'a Units<'a>, unit: usize) -> Self {
        let target = session.target;
        let (client, client_version) = client(target);
        let input = sys::glslang_input_t {
            language: sys::glslang_source_t::GLSL,
            stage: raw_stage(units.input.stages()[unit]),
            client,
            client_version,
            target_language: sys::glslang_target_language_t::SPIRV,
            target_language_version: raw_spirv(session.spirv),
            code: c"".as_ptr(),
            default_version: DEFAULT_VERSION,
            default_profile: sys::glslang_profile_t::None,
            force_default_version_and_profile: 0,
            forward_compatible: 0,
            messages: session.messages(),
            resource: &LIMITS,
            callbacks: sys::glsl_include_callbacks_t {
                include_system: None,
                include_local: None,
                free_include_result: None,
            },
            callbacks_ctx: ptr::null_mut(),
        };
        // SAFETY: glslang keeps only the address of the input's code, which `read` replaces before it is used.
        let raw = NonNull::new(unsafe { sys::glslang_shader_create(&input) });
        let raw = raw.expect("glslang refuses only a null input");
        if target == Target::OpenGl {
            // These only stop glslang from demanding what `assign` adds later.
            use sys::glslang_shader_options_t as Options;
            let options = Options::AUTO_MAP_BINDINGS | Options::AUTO_MAP_LOCATIONS;
            // SAFETY: the shader is live.
            unsafe { sys::glslang_shader_set_options(raw.as_ptr(), options.0) };
        }
        // SAFETY: the shader is live, and the preamble outlives it.
        unsafe {
            sys::glslang_shader_set_preamble(raw.as_ptr(), units.preamble.as_ptr());
            sys::glslang_shader_set_glsl_version(raw.as_ptr(), units.raised_version(unit).unwrap_or(0).into());
        }
        Self { raw, session, units, unit }
    }

    /// Compiles the unit. Tells whether it is valid, and returns the log.
    pub fn parse(&mut self) -> (bool, String) {
        // SAFETY: the shader is live.
        (self.read(false, Walk::new(self.units.input, self.unit)), unsafe {
            string(sys::glslang_shader_get_info_log(self.raw.as_ptr()))
        })
    }

    /// The text with its includes in place, its macros expanded and its conditions decided.
    pub fn preprocess(mut self, walk: Walk) -> String {
        self.read(true, walk);
        // SAFETY: the shader is live.
        unsafe { string(sys::glslang_shader_get_preprocessed_code(self.raw.as_ptr())) }
    }

    fn read(&mut self, only_preprocess: bool, walk: Walk) -> bool {
        let Self { raw, session, units, unit } = *self;
        let (text, name) = (c_string(&units.text(unit)), file_name(units.input, unit, session.debug_info));
        // SAFETY: all that is passed outlives the call, and glslang copies what it keeps. The C interface's message
        // bits are those of the C++ one.
        unsafe {
            let mut includer = Includer::new(raw.as_ptr(), walk, session.debug_info);
            shadercache_glslang_read(
                raw.as_ptr(),
                text.as_ptr(),
                name.as_ptr(),
                &LIMITS,
                DEFAULT_VERSION,
                session.messages().0 as u32,
                only_preprocess,
                &includer.host(),
            )
        }
    }
}

impl Drop for Shader<'_> {
    fn drop(&mut self) {
        // SAFETY: this handle owns the shader, and a program that uses it has been deleted.
        unsafe { sys::glslang_shader_delete(self.raw.as_ptr()) }
    }
}

/// Parsed shaders, linked.
pub(super) struct Linked<'a> {
    raw: NonNull<sys::glslang_program_t>,
    shaders: Vec<Shader<'a>>,
    session: &'a Session,
}

impl<'a> Linked<'a> {
    /// Links them. The log says whether that worked.
    pub fn new(session: &'a Session, shaders: Vec<Shader<'a>>) -> (Self, String) {
        // SAFETY: the program owns its shaders, which are dropped after it.
        unsafe {
            let raw = NonNull::new(sys::glslang_program_create()).expect("it aborts on failure");
            let program = Self { raw, shaders, session };
            for shader in &program.shaders {
                sys::glslang_program_add_shader(raw.as_ptr(), shader.raw.as_ptr());
            }
            sys::glslang_program_link(raw.as_ptr(), session.messages().0);
            (program, string(sys::glslang_program_get_info_log(raw.as_ptr())))
        }
    }

    /// The SPIR-V of a linked stage, and the messages about it.
    pub fn spirv(&mut self, stage: Stage) -> (Vec<u32>, String) {
        assert!(self.shaders.iter().any(|shader| shader.units.input.stages()[shader.unit] == stage));
        let (raw, stage) = (self.raw.as_ptr(), raw_stage(stage));
        // SAFETY: the options are flags and optional strings, for which zero means none.
        let mut options: sys::glslang_spv_options_t = unsafe { std::mem::zeroed() };
        options.disable_optimizer = true;
        options.generate_debug_info = self.session.debug_info;
        // SAFETY: the program has this stage, and the words are copied before the next call.
        unsafe {
            sys::glslang_program_SPIRV_generate_with_options(raw, stage, &mut options);
            let words = match sys::glslang_program_SPIRV_get_size(raw) {
                0 => Vec::new(),
                size => std::slice::from_raw_parts(sys::glslang_program_SPIRV_get_ptr(raw), size).into(),
            };
            (words, string(sys::glslang_program_SPIRV_get_messages(raw)))
        }
    }
}

impl Drop for Linked<'_> {
    fn drop(&mut self) {
        // SAFETY: this handle owns the program.
        unsafe { sys::glslang_program_delete(self.raw.as_ptr()) }
    }
}

/// # Safety
/// `text` is null or a C string.
unsafe fn string(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
}

fn client(target: Target) -> (sys::glslang_client_t, sys::glslang_target_client_version_t) {
    use sys::glslang_client_t::{OpenGL, Vulkan};
    use sys::glslang_target_client_version_t as Api;
    match target {
        Target::OpenGl => (OpenGL, Api::OpenGL450),
        Target::Vulkan1_0 => (Vulkan, Api::Vulkan1_0),
        Target::Vulkan1_1 => (Vulkan, Api::Vulkan1_1),
        Target::Vulkan1_2 => (Vulkan, Api::Vulkan1_2),
        Target::Vulkan1_3 => (Vulkan, Api::Vulkan1_3),
        Target::Vulkan1_4 => (Vulkan, Api::Vulkan1_4),
    }
}

fn raw_spirv(version: SpirvVersion) -> sys::glslang_target_language_version_t {
    use sys::glslang_target_language_version_t::*;
    [SPIRV1_0, SPIRV1_1, SPIRV1_2, SPIRV1_3, SPIRV1_4, SPIRV1_5, SPIRV1_6][version as usize]
}

fn raw_stage(stage: Stage) -> sys::glslang_stage_t {
    use sys::glslang_stage_t as Raw;
    match stage {
        Stage::Vertex => Raw::Vertex,
        Stage::TessControl => Raw::TesselationControl,
        Stage::TessEvaluation => Raw::TesselationEvaluation,
        Stage::Geometry => Raw::Geometry,
        Stage::Fragment => Raw::Fragment,
        Stage::Compute => Raw::Compute,
        Stage::Task => Raw::Task,
        Stage::Mesh => Raw::Mesh,
        Stage::RayGeneration => Raw::RayGeneration,
        Stage::Intersection => Raw::Intersect,
        Stage::AnyHit => Raw::AnyHit,
        Stage::ClosestHit => Raw::ClosestHit,
        Stage::Miss => Raw::Miss,
        Stage::Callable => Raw::Callable,
    }
}
