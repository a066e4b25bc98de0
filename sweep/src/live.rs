//! The driver's own answers. These calls share no code with the reflection that they check.
#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::ffi::{CStr, CString, c_char, c_void};

use shadercache_compilers::driver::{Context, GlCompiler, Identity};
use shadercache_compilers::source::Input;
use shadercache_core::programs::{CompileError, Compiler};
use shadercache_metadata::query::gl;
use shadercache_metadata::{Base, Program, Type, Uniform};

use crate::message::blaming;
use crate::queries::{Answer, Answers, Enum, Query, layout_parameters};
use crate::tally::Tally;

/// Calls a GL function by name. The arguments' types are the function's.
macro_rules! call {
    ($live:expr, $name:expr, $result:ty $(, $argument:expr => $ty:ty)*) => {
        std::mem::transmute::<*const c_void, unsafe extern "system" fn($($ty),*) -> $result>($live.function($name))($($argument),*)
    };
}

/// A context of each kind, made when first needed.
pub struct Driver {
    identity: Identity,
    contexts: [OnceCell<(Context, GlCompiler)>; 3],
}

/// A program that is linked on the current context.
pub struct Live<'a> {
    context: &'a Context,
    compiler: &'a GlCompiler,
    id: u32,
}

impl Driver {
    pub fn new(identity: Identity) -> Self {
        Self { identity, contexts: Default::default() }
    }

    /// The linked program, and the driver target's metadata of it.
    pub fn link(&self, input: &Input) -> Result<(Live<'_>, Program), CompileError> {
        let profile = self.identity.profile(input);
        let (context, compiler) = self.contexts[profile as usize].get_or_init(|| {
            let context = Context::new(profile).expect("the identity names this profile");
            // SAFETY: the context is current now, and below before each use.
            let compiler = unsafe { GlCompiler::new(|name| context.proc_address(name)) };
            (context, compiler.expect("the identity names this profile"))
        });
        assert!(context.make_current());
        let (program, id) = blaming("the driver", || compiler.compile(input))?;
        Ok((Live { context, compiler, id }, program))
    }
}

impl Live<'_> {
    fn function(&self, name: &CStr) -> *const c_void {
        Some(self.context.proc_address(name)).filter(|address| !address.is_null()).expect("the sweep needs GL 4.3")
    }

    /// Whether GL has raised an error since the last call.
    pub fn failed(&self) -> bool {
        // SAFETY: the context is current.
        unsafe { call!(self, c"glGetError", u32) != 0 }
    }

    /// Whether the driver takes the binary of `program` back.
    pub fn accepts(&self, program: &Program) -> bool {
        blaming("the driver", || self.compiler.load(program)).map(|id| Live { id, ..*self }).is_some()
    }

    /// Whether a write to `location` is silently ignored, where no active uniform is.
    pub fn ignores_writes_to(&self, location: u32) -> bool {
        // SAFETY: the call takes no pointer.
        unsafe { call!(self, c"glProgramUniform1f", (), self.id => u32, location => u32, 0.0 => f32) };
        !self.failed()
    }

    pub fn compare_layouts(&self, program: &Program, tally: &mut Tally) {
        for (parameter, ours) in layout_parameters(program) {
            let mut values = [0; 3];
            // SAFETY: no parameter has more than three values.
            unsafe {
                call!(self, c"glGetProgramiv", (), self.id => u32, parameter => u32, values.as_mut_ptr() => *mut u32)
            };
            if !self.failed() && values.starts_with(&ours) {
                tally.agreed("layout parameters");
            } else {
                tally.differs(None, || format!("{:?}: driver {values:?}, ours {ours:?}", Enum(parameter)));
            }
        }
    }

    /// Compares the initial value of each element that the driver has.
    pub fn compare_value(&self, uniform: &Uniform, tally: &mut Tally) {
        let slots = uniform.ty.value_slots() as usize;
        let (function, words) = match uniform.ty {
            Type::Numeric(numeric) => match numeric.base {
                Base::Float => (c"glGetUniformfv", slots),
                Base::Double => (c"glGetUniformdv", slots),
                Base::Int64 => (c"glGetUniformi64vARB", slots),
                Base::Uint64 => (c"glGetUniformui64vARB", slots),
                Base::Uint => (c"glGetUniformuiv", slots),
                _ => (c"glGetUniformiv", slots),
            },
            _ => (c"glGetUniformiv", 1),
        };
        for element in 0..uniform.elements() as usize {
            let name = if uniform.array_elements > 0 {
                format!("{}[{element}]", uniform.name)
            } else {
                uniform.name.to_string()
            };
            let Some(location) = self.ask(gl::UNIFORM, Query::Location(&name)).number() else { return };
            let mut pairs = [0u64; 16];
            // SAFETY: there is room for the largest type, a `dmat4`.
            unsafe { call!(self, function, (), self.id => u32, location => i32, pairs.as_mut_ptr() => *mut u64) };
            let theirs: Vec<_> =
                pairs.iter().flat_map(|&pair| [pair as u32, (pair >> 32) as u32]).take(words).collect();
            let ours: Vec<_> = (0..words)
                .map(|word| uniform.default_value.get(element * slots + word).copied().unwrap_or(0))
                .collect();
            if !self.failed() && theirs == ours {
                tally.agreed("initial values");
            } else {
                tally.differs(None, || format!("the value of {name}: driver {theirs:x?}, ours {ours:x?}"));
            }
        }
    }

    fn look_up(&self, function: &CStr, interface: u32, name: &str) -> Answer {
        let name = CString::new(name).unwrap_or_default();
        // SAFETY: the name is a C string.
        match unsafe { call!(self, function, i32, self.id => u32, interface => u32, name.as_ptr() => *const c_char) } {
            -1 => Answer::None,
            number => Answer::Numbers(vec![number]),
        }
    }
}

impl Answers for Live<'_> {
    fn ask(&self, interface: u32, query: Query) -> Answer {
        let mut length = 0;
        // SAFETY: each buffer is passed with its size.
        let answer = unsafe {
            match query {
                Query::Parameter(Enum(parameter)) => {
                    call!(self, c"glGetProgramInterfaceiv", (), self.id => u32, interface => u32, parameter => u32, &mut length => *mut i32);
                    Answer::Numbers(vec![length])
                }
                Query::Name(index) => {
                    let mut text = [0; 4096];
                    call!(self, c"glGetProgramResourceName", (), self.id => u32, interface => u32, index => u32,
                        text.len() as i32 => i32, &mut length => *mut i32, text.as_mut_ptr() => *mut u8);
                    Answer::Text(String::from_utf8_lossy(&text[..length as usize]).into())
                }
                Query::Property(index, Enum(property)) => {
                    let is_list = matches!(property, gl::ACTIVE_VARIABLES | gl::COMPATIBLE_SUBROUTINES);
                    let mut values = vec![0; if is_list { 1 << 16 } else { 1 }];
                    call!(self, c"glGetProgramResourceiv", (), self.id => u32, interface => u32, index => u32, 1 => i32,
                        &property => *const u32, values.len() as i32 => i32, &mut length => *mut i32, values.as_mut_ptr() => *mut i32);
                    Answer::Numbers(values[..length as usize].into())
                }
                Query::Index(name) => self.look_up(c"glGetProgramResourceIndex", interface, name),
                Query::Location(name) => self.look_up(c"glGetProgramResourceLocation", interface, name),
                Query::LocationIndex(name) => self.look_up(c"glGetProgramResourceLocationIndex", interface, name),
            }
        };
        if self.failed() { Answer::None } else { answer }
    }
}

impl Drop for Live<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is ours.
        unsafe { call!(self, c"glDeleteProgram", (), self.id => u32) }
    }
}
