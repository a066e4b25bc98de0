//! The caches above the store: ask for a program, and get it back or have it compiled.

mod compiler;

pub use compiler::{CompileError, Compiler};
