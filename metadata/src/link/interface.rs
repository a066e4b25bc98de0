//! The program's lists of inputs and outputs.

use std::sync::Arc;

use super::error::Linked;
use super::expand::{Budget, Step, Unroll};
use super::stages::MergedStage;
use super::varyings::Direction;
use crate::*;

/// Lists the inputs of the first stage and the outputs of the last.
pub(super) fn list(program: &mut Program, stages: &[MergedStage<'_>], state: &ApiState, budget: &mut Budget) -> Linked {
    let order = || program.stage_set().in_pipeline_order();
    let find = |wanted: Option<Stage>| stages.iter().find(|stage| Some(stage.stage) == wanted);
    if let (Some(first), Some(last)) = (find(order().next()), find(order().next_back())) {
        program.inputs = variables(first, Direction::In, state, budget)?;
        program.outputs = variables(last, Direction::Out, state, budget)?;
    }
    Ok(())
}

fn variables(
    merged: &MergedStage<'_>,
    direction: Direction,
    state: &ApiState,
    budget: &mut Budget,
) -> Linked<Vec<Variable>> {
    let stage = merged.stage;
    let parts = if direction == Direction::In { &merged.inputs } else { &merged.outputs };
    let faces_api = matches!((stage, direction), (Stage::Vertex, Direction::In) | (Stage::Fragment, Direction::Out));
    // Another program's stage may read or write these, so the compiler cannot drop them.
    let keeps_unused = merged.dialect() == Dialect::Vulkan || state.separable && !faces_api;
    let mut variables = Vec::new();
    for part in parts.iter().filter(|part| !part.repeated) {
        let gl_name = part.built_in.is_some() || part.name.starts_with("gl_");
        if part.unused && (gl_name || !keeps_unused) {
            continue;
        }
        let explicit = part.location.is_explicit();
        let first = part
            .location
            .value()
            .filter(|_| !gl_name && (explicit || faces_api || merged.dialect() == Dialect::Vulkan));
        let vertices = part.vertices.filter(|_| part.block.is_none() && !gl_name);
        let ty = vertices.map_or_else(|| part.ty.clone(), |vertices| part.ty.clone().array(vertices));
        let per_vertex_locations = part.ty.varying_locations().max(1);
        let mut passed = 0;
        budget.expand(&part.name, &ty, Unroll::All, |leaf| {
            let location = first.map(|first| first.saturating_add(passed % per_vertex_locations));
            passed = passed.saturating_add(leaf.ty.varying_locations());
            variables.push(Variable {
                name: leaf.name.into(),
                ty: leaf.element(),
                stages: if part.unused && merged.dialect() == Dialect::Vulkan { StageSet::EMPTY } else { stage.into() },
                location,
                index: location.and((faces_api && direction == Direction::Out).then_some(part.index)),
                array_elements: leaf.array_elements(),
                qualifiers: part.qualifiers,
                explicit_location: Fact::Known(explicit),
                system_value: direction == Direction::In
                    && part.built_in.is_some_and(|built_in| built_in.is_system_value(stage)),
                block: part.block.clone(),
                outermost_struct: leaf.path.iter().find_map(|step| match step {
                    Step::Member(body, _) => Some(Arc::clone(body)),
                    Step::Element(..) => None,
                }),
            });
            Ok(())
        })?;
    }
    Ok(variables)
}
