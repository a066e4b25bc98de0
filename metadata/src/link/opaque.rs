//! Each stage's sampler and image tables, and the indices of opaque uniforms in them.

use std::collections::HashMap;

use super::agree;
use super::error::Linked;
use super::stages::shader;
use crate::limits::MAX_UNITS;
use crate::*;

pub(super) fn assign(program: &mut Program) -> Linked {
    let is_handle = |uniform: &Uniform| matches!(uniform.ty, Type::Sampler(_) | Type::Image(_));
    for uniform in program.uniforms.iter_mut().filter(|uniform| uniform.block.is_some() && is_handle(uniform)) {
        uniform.bindless = Fact::Known(true);
    }
    // One member of an array of structs takes consecutive indices, so that a shader can index the array.
    let handles = Id::enumerate(&program.uniforms).filter(|(_, uniform)| is_handle(uniform));
    let by_member = agree::group_by(handles, |(_, uniform)| without_subscripts(&uniform.name));
    let order: Vec<_> = by_member.into_iter().flatten().map(|(id, _)| id).collect();

    for linked in &mut program.stages {
        let stage = linked.stage;
        for &id in &order {
            add_handle(linked, &mut program.uniforms[id])?;
        }
        for (index, entry) in (0..).zip(&linked.subroutine_uniforms) {
            program.uniforms[entry.uniform].opaque.push(OpaqueIndex { stage, index });
        }
        let buffers = program.atomic_buffers.iter().filter(|buffer| buffer.stages.contains(stage));
        for (index, buffer) in (0..).zip(buffers) {
            for id in &buffer.counters {
                let counter = program.uniforms.get_mut(id.index()).filter(|counter| counter.stages.contains(stage));
                counter.into_iter().for_each(|counter| counter.opaque.push(OpaqueIndex { stage, index }));
            }
        }
    }

    let mut targets = HashMap::new();
    let mut samplers = program.stages.iter().flat_map(|linked| &linked.samplers);
    program.samplers_validated = samplers.all(|slot| *targets.entry(slot.unit).or_insert(slot.target) == slot.target);
    Ok(())
}

fn without_subscripts(name: &str) -> String {
    name.split(['[', ']']).step_by(2).collect()
}

fn add_handle(linked: &mut LinkedStage, uniform: &mut Uniform) -> Linked {
    let stage = linked.stage;
    let Some(bindless) = uniform.bindless.known().filter(|_| uniform.stages.contains(stage)) else {
        return Ok(());
    };
    let units = (0..uniform.elements()).map(|element| match bindless {
        true => uniform.binding.map(|first| first.saturating_add(element)),
        false => Some(uniform.default_value.get(2 * element as usize).copied().unwrap_or(0)),
    });
    let index = if let Type::Sampler(target) = uniform.ty {
        let table = if bindless { &mut linked.bindless_samplers } else { &mut linked.samplers };
        append(table, units.map(|unit| SamplerSlot { unit, target }))
    } else {
        let table = if bindless { &mut linked.bindless_images } else { &mut linked.images };
        append(table, units.map(|unit| ImageSlot { unit, access: uniform.memory }))
    };
    let Some(index) = index else {
        refuse!(SizeLimit, uniform.name, "brings a table of the {} past {MAX_UNITS} samplers or images", shader(stage));
    };
    uniform.opaque.push(OpaqueIndex { stage, index });
    Ok(())
}

/// Adds `slots` and returns the index of the first, unless the table would grow too large.
fn append<T>(table: &mut Vec<T>, slots: impl ExactSizeIterator<Item = T>) -> Option<u32> {
    let first = table.len();
    (slots.len() <= MAX_UNITS as usize - first).then(|| {
        table.extend(slots);
        first as u32
    })
}
