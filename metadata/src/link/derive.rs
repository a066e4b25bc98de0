//! The tables that follow from a program's records, whichever front end made them.

use super::error::Linked;
use super::opaque;
use crate::limits::MAX_VALUE_SLOTS;
use crate::*;

/// Adds value slots, opaque indices, each stage's blocks and the resource list, then validates.
pub(super) fn complete(mut program: Program, state: &ApiState) -> Linked<Program> {
    program.separable = state.separable;
    program.bindings = state.bindings.clone();
    assign_value_slots(&mut program)?;
    if program.dialect != Dialect::Vulkan {
        opaque::assign(&mut program)?;
    }
    for linked in &mut program.stages {
        let used = |blocks| Id::<Block>::enumerate(blocks).filter(|(_, block)| block.stages.contains(linked.stage));
        let (uniform, storage) = (used(&program.uniform_blocks), used(&program.storage_blocks));
        linked.uniform_blocks = uniform.map(|(id, _)| id).collect();
        linked.storage_blocks = storage.map(|(id, _)| id).collect();
    }
    program.resources = resources(&program);
    if let Err(Invalid { table, index, rule }) = program.validate() {
        let name = program.uniforms.get(index).filter(|_| table == "uniforms").map(|uniform| uniform.name.to_string());
        refuse!(Malformed, name.unwrap_or_else(|| format!("{table}[{index}]")), "is not valid: {rule}");
    }
    Ok(program)
}

fn assign_value_slots(program: &mut Program) -> Linked {
    for uniform in &mut program.uniforms {
        if program.dialect == Dialect::Vulkan || uniform.block.is_some() || uniform.is_built_in() {
            uniform.value_slot = None;
            uniform.default_value.clear();
            continue;
        }
        uniform.value_slot = Some(program.value_slots);
        let slots = uniform.ty.value_slots().saturating_mul(uniform.elements());
        program.value_slots = program.value_slots.saturating_add(slots);
        if program.value_slots > MAX_VALUE_SLOTS {
            refuse!(SizeLimit, uniform.name, "brings the default block past {MAX_VALUE_SLOTS} value slots");
        }
        let nonzero = uniform.default_value.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
        uniform.default_value.truncate(nonzero);
    }
    Ok(())
}

fn resources(program: &Program) -> Vec<Resource> {
    fn ids<T>(list: &[T]) -> impl Iterator<Item = Id<T>> {
        (0..list.len()).map(Id::new)
    }
    let mut resources: Vec<_> = ids(&program.inputs).map(Resource::Input).collect();
    resources.extend(ids(&program.outputs).map(Resource::Output));
    if let Some(xfb) = &program.xfb {
        resources.extend(ids(&xfb.varyings).map(Resource::XfbVarying));
        resources.extend(ids(&xfb.buffers).map(Resource::XfbBuffer));
    }
    resources.extend(Id::enumerate(&program.uniforms).filter_map(|(id, uniform)| match uniform.ty {
        Type::Subroutine(_) => {
            let opaque = uniform.opaque.first()?;
            Some(Resource::SubroutineUniform((opaque.stage, Id::new(opaque.index as usize))))
        }
        _ if uniform.hidden => None,
        _ if uniform.is_buffer_variable() => Some(Resource::BufferVariable(id)),
        _ => Some(Resource::Uniform(id)),
    }));
    resources.extend(ids(&program.uniform_blocks).map(Resource::UniformBlock));
    resources.extend(ids(&program.storage_blocks).map(Resource::StorageBlock));
    resources.extend(ids(&program.atomic_buffers).map(Resource::AtomicBuffer));
    for linked in &program.stages {
        resources.extend(ids(&linked.subroutines).map(|id| Resource::Subroutine((linked.stage, id))));
    }
    resources
}
