//! GL's separate compile and link, with each compile put off until a link needs it.

use once_cell::sync::OnceCell;

use shadercache_metadata::{Key, Program};

use super::{Cached, CompileError, Compiler, Outcome, ProgramCache};

/// How a compile or a link ended. GL reports `Skipped` as true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It failed, or has not been asked for.
    Failure = 0,
    /// The compiler ran and succeeded.
    Success = 1,
    /// The cache answered, and the compiler did not run.
    Skipped = 2,
}

impl Status {
    /// The status of a link, from its result.
    pub fn of_link<L>(result: &Result<Cached<L>, CompileError>) -> Self {
        match result.as_ref().map(|cached| cached.outcome) {
            Ok(Outcome::Compiled { .. }) => Self::Success,
            Ok(Outcome::Hit | Outcome::Shared) => Self::Skipped,
            Err(_) => Self::Failure,
        }
    }
}

/// A compiler that compiles shaders one by one, and then links them.
pub trait ShaderCompiler {
    /// One shader's stage and text. Its includes must be resolved, since they can change before
    /// a deferred compile runs.
    type Source;
    /// A compiled shader.
    type Object;
    /// The state that a link depends on, besides its shaders.
    type State: ?Sized;
    /// As [`Compiler::Loaded`].
    type Loaded;

    /// The key of one shader. It must cover the stage, and the compiler's identity and options.
    fn shader_key(&self, source: &Self::Source) -> Key;

    /// The key of a program.
    fn program_key(&self, sources: &[&Self::Source], state: &Self::State) -> Key;

    /// Compiles one shader, and returns it with its warnings.
    fn compile(&self, source: &Self::Source) -> Result<(Self::Object, String), CompileError>;

    /// Links compiled shaders.
    fn link(&self, objects: &[&Self::Object], state: &Self::State) -> Result<(Program, Self::Loaded), CompileError>;

    /// As [`Compiler::load`].
    fn load(&self, program: &Program) -> Option<Self::Loaded>;
}

/// The result of `glCompileShader`. It owns the source that it was given, so a later
/// `glShaderSource` cannot change what a deferred compile sees.
pub struct Shader<C: ShaderCompiler> {
    source: C::Source,
    /// Empty while the compile is deferred.
    object: OnceCell<Result<C::Object, CompileError>>,
    log: String,
}

impl<C: ShaderCompiler> Shader<C> {
    /// `Skipped` until a link has needed the real compile.
    pub fn status(&self) -> Status {
        match self.object.get() {
            None => Status::Skipped,
            Some(Ok(_)) => Status::Success,
            Some(Err(_)) => Status::Failure,
        }
    }

    /// The errors or warnings. A skipped compile has the warnings of the real one.
    pub fn log(&self) -> &str {
        self.failure().map_or(&self.log, |error| &error.log)
    }

    fn failure(&self) -> Option<&CompileError> {
        self.object.get()?.as_ref().err()
    }

    fn force(&self, compiler: &C) -> Result<&C::Object, CompileError> {
        // Not `get_or_init`, which would wait for ever in a child forked during the compile.
        if self.object.get().is_none() {
            let _ = self.object.set(compiler.compile(&self.source).map(|(object, _)| object));
        }
        self.object.wait().as_ref().map_err(Clone::clone)
    }
}

impl ProgramCache {
    /// Compiles one shader, unless it is known to compile.
    pub fn compile_shader<C: ShaderCompiler>(&self, compiler: &C, source: C::Source) -> Shader<C> {
        let key = compiler.shader_key(&source);
        if let Some(log) = self.known_log(&key) {
            return Shader { source, object: OnceCell::new(), log };
        }
        let (object, log) = match compiler.compile(&source) {
            Ok((object, log)) => {
                self.remember_log(&key, &log);
                (Ok(object), log)
            }
            Err(error) => (Err(error), String::new()),
        };
        Shader { source, object: object.into(), log }
    }

    /// Returns the cached program, or else runs the deferred compiles and links.
    ///
    /// A shader that has failed, before or now, fails the link with its log.
    pub fn link<C: ShaderCompiler>(
        &self,
        compiler: &C,
        shaders: &[&Shader<C>],
        state: &C::State,
    ) -> Result<Cached<C::Loaded>, CompileError> {
        match shaders.iter().find_map(|shader| shader.failure()) {
            Some(error) => Err(error.clone()),
            None => self.get_or_compile(&Link { compiler, shaders }, state),
        }
    }

    fn known_log(&self, shader: &Key) -> Option<String> {
        if self.programs.is_marked(shader) {
            return Some(String::new());
        }
        String::from_utf8(self.variants.bucket().get_vec(shader).ok()?).ok()
    }

    /// A shader with warnings gets no mark, which could outlive them.
    fn remember_log(&self, shader: &Key, log: &str) {
        if log.is_empty() {
            self.programs.mark(shader);
        } else {
            // A dropped put only costs a compile.
            let _ = self.variants.bucket().put(shader, log.as_bytes());
        }
    }
}

struct Link<'a, C: ShaderCompiler> {
    compiler: &'a C,
    shaders: &'a [&'a Shader<C>],
}

impl<C: ShaderCompiler> Compiler for Link<'_, C> {
    type Input = C::State;
    type Loaded = C::Loaded;

    fn key(&self, state: &C::State) -> Key {
        let sources: Vec<_> = self.shaders.iter().map(|shader| &shader.source).collect();
        self.compiler.program_key(&sources, state)
    }

    fn compile(&self, state: &C::State) -> Result<(Program, C::Loaded), CompileError> {
        let objects = self.shaders.iter().map(|shader| shader.force(self.compiler));
        self.compiler.link(&objects.collect::<Result<Vec<_>, _>>()?, state)
    }

    fn load(&self, program: &Program) -> Option<C::Loaded> {
        self.compiler.load(program)
    }
}
