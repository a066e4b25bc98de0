//! The caches above the store: ask for a program, and get it back or have it compiled.
//!
//! | To keep | Use |
//! |---|---|
//! | Linked programs with their metadata, and their draw-time variants | [`ProgramCache`], with a [`Compiler`] |
//! | The same behind `glCompileShader` and `glLinkProgram` | [`Shader`], with a [`ShaderCompiler`] |
//! | Compiled bytes of any other kind | [`ByteCache`] |
//! | What to build again after a driver update | [`Recipes`] |
//! | A Vulkan or wgpu pipeline cache | [`PipelineCache`] |

mod bytes;
mod cache;
mod compiler;
mod deferred;
mod outcome;
mod pipelines;
mod recipes;
mod scope;
mod single_flight;

pub use crate::host::code_identity;
pub use bytes::{ByteCache, Bytes};
pub use cache::{Cached, ProgramCache};
pub use compiler::{CompileError, Compiler};
pub use deferred::{Shader, ShaderCompiler, Status};
pub use outcome::{Outcome, Poll};
pub use pipelines::PipelineCache;
pub use recipes::Recipes;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/programs.md")]
struct Manual;
