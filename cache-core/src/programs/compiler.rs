//! What the program cache asks of a compiler.

use shadercache_metadata::{Key, Program};

/// Turns sources and state into a linked program, and a cached program into something that runs.
pub trait Compiler {
    /// The sources and state of one program.
    type Input: ?Sized;
    /// What the caller runs, such as a GL program object. An offline compiler uses `()`.
    type Loaded;

    /// The key of `input`. It must cover all that the result depends on: the compiler's identity
    /// and options, the state, and the sources with their includes.
    fn key(&self, input: &Self::Input) -> Key;

    /// Compiles and links `input`.
    fn compile(&self, input: &Self::Input) -> Result<(Program, Self::Loaded), CompileError>;

    /// Hands a cached binary to the driver. `None` means that the driver rejects it.
    fn load(&self, program: &Program) -> Option<Self::Loaded>;

    /// False for a driver that can load no binary at all. The cache then stands aside.
    fn can_load(&self) -> bool {
        true
    }
}

/// A compile or link that failed. Failures are never cached.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{log}")]
pub struct CompileError {
    /// The compiler's diagnostics.
    pub log: String,
}

impl CompileError {
    /// A failure with this log.
    pub fn new(log: impl Into<String>) -> Self {
        Self { log: log.into() }
    }
}
