//! Subroutine functions, and the uniforms that select them.

use std::collections::HashMap;

use super::error::Linked;
use super::limits::within;
use super::locations::{self, Reservation, Space};
use super::stages::{MergedStage, shader};
use super::{Limits, agree};
use crate::*;

pub(super) fn add(
    program: &mut Program,
    stages: &[MergedStage<'_>],
    reserved: &[Reservation],
    limits: &Limits,
) -> Linked {
    for (merged, linked) in stages.iter().zip(&mut program.stages) {
        let (stage, limits) = (merged.stage, &limits.stages[merged.stage as usize]);
        linked.subroutines = functions(merged, limits.subroutines)?;
        let mut space = Space::new(reserved, Some(stage), limits.subroutine_locations)?;
        space.close_gaps();
        for (index, uniform) in
            program.uniforms.iter_mut().enumerate().filter(|(_, uniform)| uniform.stages == stage.into())
        {
            let Type::Subroutine(wanted) = &uniform.ty else {
                continue;
            };
            if linked.subroutines.is_empty() {
                refuse!(Subroutines, uniform.name, "is in a {} that has no subroutine functions", shader(stage));
            }
            let fits = |function: &&Subroutine| function.types.get().is_some_and(|types| types.contains(wanted));
            let compatible = linked.subroutines.iter().filter(fits).map(|function| function.index).collect();
            linked.subroutine_uniforms.push(SubroutineUniform { uniform: Id::new(index), compatible });
            space.place(uniform)?;
        }
        let records = linked.subroutine_uniforms.iter().map(|entry| (entry.uniform, &program.uniforms[entry.uniform]));
        linked.subroutine_locations = locations::remap_table(records, &space.inactive);
    }
    Ok(())
}

/// A stage's functions. Those without an `index` take the lowest that are free.
fn functions(merged: &MergedStage<'_>, limit: u32) -> Linked<Vec<Subroutine>> {
    let groups = agree::group_by(merged.units.iter().flat_map(|unit| &unit.subroutines), |&function| &function.name);
    within(&shader(merged.stage), groups.len() as u64, "subroutines", limit)?;
    let mut taken = HashMap::new();
    let mut explicit = Vec::new();
    for group in &groups {
        let name = &group[0].name;
        let index = agree::qualifier(name, "index", group.iter().map(|function| function.index))?;
        if let Some(index) = index {
            if index >= limit {
                refuse!(Subroutines, name, "has index {index}, but there are only {limit}");
            }
            if let Some(other) = taken.insert(index, name) {
                refuse!(Subroutines, name, "has index {index}, as `{other}` does");
            }
        }
        explicit.push(index);
    }
    let mut free = (0..).filter(|index| !taken.contains_key(index));
    let functions = groups.iter().zip(explicit).map(|(group, index)| Subroutine {
        name: group[0].name.clone(),
        index: index.or_else(|| free.next()).unwrap_or_default(),
        types: Fact::Known(group[0].types.clone()),
    });
    Ok(functions.collect())
}
