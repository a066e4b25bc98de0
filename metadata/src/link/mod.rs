//! The link rules: what follows from a program's declarations, worked out once for every front end.
//!
//! - [`link`] takes what a compiler declared, as [`Unit`]s, and applies every rule.
//! - [`assemble`] takes what a GL driver reports about a program that it has linked, as a [`Reflection`].
//!
//! Both derive value slots, opaque indices, remap tables, transform feedback outputs and the resource list
//! with the same code. Type checking, optimising and packing varyings are the compiler's job.

#[macro_use]
mod error;

mod agree;
mod atomics;
mod blocks;
mod declarations;
mod derive;
mod expand;
mod interface;
mod layout;
mod limits;
mod locations;
mod merge;
mod opaque;
mod reflection;
mod stages;
mod subroutines;
mod uniforms;
mod varyings;
mod xfb;
mod xfb_sizes;

pub use declarations::*;
pub use error::{LinkError, Rule};
pub use limits::{Limits, StageLimits};
pub use reflection::{ReflectedStage, ReflectedSubroutineUniform, Reflection, assemble};

use crate::{ApiState, Dialect, Fact, LinkedStage, Program};
use expand::Budget;
use stages::MergedStage;

named! {
    /// The arguments of [`link`] as one value, which a linker of the C interface holds.
    #[derive(Clone, Debug, Default)]
    Inputs {
        /// What the application set on the program object.
        state: ApiState,
        /// The declarations of each shader.
        units: Vec<Unit>,
        /// The driver's limits.
        limits: Limits,
    }
}

/// Links `units` into a program, to which the caller then adds binaries and the info log.
///
/// A Vulkan stage stands alone: pass its one unit. Its locations and bindings stay as written, it gets
/// descriptors in place of value slots and opaque indices, and `limits` do not apply.
pub fn link(units: &[Unit], state: &ApiState, limits: &Limits) -> Result<Program, LinkError> {
    let mut units: Vec<&Unit> = units.iter().collect();
    units.sort_by_key(|unit| unit.stage);
    let dialect = stages::check_combination(&units, state, limits)?;
    let limits = if dialect == Dialect::Vulkan { &Limits::vulkan() } else { limits };
    expand::check_types(&units)?;
    let budget = &mut Budget::default();

    let merged = units.chunk_by(|a, b| a.stage == b.stage).map(|units| MergedStage::new(units, state, limits, budget));
    let merged = merged.collect::<Result<Vec<_>, _>>()?;
    let linked =
        |merged: &MergedStage<'_>| LinkedStage { stage: merged.stage, info: merged.info.clone(), ..Default::default() };
    let mut program = Program {
        dialect,
        glsl_version: Fact::from(units.iter().map(|unit| unit.version).max()),
        stages: merged.iter().map(linked).collect(),
        specialization_constants: units.iter().flat_map(|unit| unit.specialization_constants.clone()).collect(),
        ..Program::default()
    };
    program.specialization_constants.sort_by_key(|constant| constant.id);

    interface::list(&mut program, &merged, state, budget)?;
    program.xfb = xfb::from_declarations(&merged, state, limits, budget)?;
    let reserved = uniforms::add(&mut program, &units, limits, budget)?;
    locations::assign(&mut program, &reserved, limits)?;
    subroutines::add(&mut program, &merged, &reserved, limits)?;
    atomics::add_buffers(&mut program)?;
    blocks::add(&mut program, &units, budget)?;
    program.descriptors.sort_by_key(|descriptor| (descriptor.set, descriptor.binding));

    let program = derive::complete(program, state)?;
    if dialect != Dialect::Vulkan {
        limits.check(&program)?;
    }
    Ok(program)
}
