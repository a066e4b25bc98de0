//! The link rules: what follows from a program's declarations, worked out once for every front end.
//!
//! - [`link`] takes what a compiler declared, as [`Unit`]s, and applies every rule.
//! - [`assemble`] takes what a GL driver reports about a program that it has linked, as a [`Reflection`].
//!
//! Both derive value slots, opaque indices, remap tables, transform feedback outputs and the resource list
//! with the same code. Type checking, optimising and packing varyings are the compiler's job.

mod declarations;
mod error;
mod limits;
mod reflection;

pub use declarations::*;
pub use error::{LinkError, Rule};
pub use limits::{Limits, StageLimits};
pub use reflection::{ReflectedStage, ReflectedSubroutineUniform, Reflection, assemble};

use crate::{ApiState, Program};

/// Links `units` into a program, to which the caller then adds binaries and the info log.
///
/// A Vulkan stage stands alone: pass its one unit. Its locations and bindings stay as written, it gets
/// descriptors in place of value slots and opaque indices, and `limits` do not apply.
pub fn link(_units: &[Unit], _state: &ApiState, _limits: &Limits) -> Result<Program, LinkError> {
    todo!("the rules land next")
}
