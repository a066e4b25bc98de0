//! A GL driver as the compiler: program binaries, with the metadata that the driver reports.
//!
//! - [`GlCompiler`] works on an engine's own context.
//! - [`SystemDriver`] makes contexts of its own through EGL, with no window.

mod annotate;
mod compiler;
mod describe;
mod drirc;
mod egl;
mod enums;
mod error;
mod features;
mod functions;
mod gl;
mod glsl;
mod identity;
mod libraries;
mod note;
mod profile;
mod reflect;
mod state;
mod system;

pub use compiler::GlCompiler;
pub use egl::Context;
pub use error::NoDriver;
pub use identity::replacing_variable;
pub use note::Introduction;
pub use profile::Profile;
pub use system::{Identity, SystemDriver, WORKER_ENVIRONMENT};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/engines.md")]
struct Manual;
