//! Atomic counters, gathered into one buffer for each binding.

use super::error::Linked;
use crate::*;

pub(super) fn add_buffers(program: &mut Program) -> Linked {
    let place = |(id, uniform): (_, &Uniform)| Some((uniform.binding?, uniform.offset?, id));
    let counters = Id::enumerate(&program.uniforms).filter(|(_, uniform)| uniform.ty == Type::AtomicCounter);
    let mut counters: Vec<_> = counters.filter_map(place).collect();
    counters.sort_unstable();
    for group in counters.chunk_by(|a, b| a.0 == b.0) {
        let mut buffer = AtomicBuffer { binding: group[0].0, ..AtomicBuffer::default() };
        for &(binding, offset, id) in group {
            let counter = &program.uniforms[id];
            if let Some(&previous) = buffer.counters.last().filter(|_| offset < buffer.size) {
                let previous = &program.uniforms[previous].name;
                refuse!(
                    Opaque,
                    counter.name,
                    "overlaps the atomic counter `{previous}` at offset {offset} of binding {binding}"
                );
            }
            let Ok(end) = u32::try_from(u64::from(offset) + 4 * u64::from(counter.elements())) else {
                refuse!(SizeLimit, counter.name, "ends past 4 GiB");
            };
            buffer.size = end;
            buffer.stages |= counter.stages;
            buffer.counters.push(id);
            program.uniforms[id].atomic_buffer = Some(Id::new(program.atomic_buffers.len()));
        }
        program.atomic_buffers.push(buffer);
    }
    Ok(())
}
