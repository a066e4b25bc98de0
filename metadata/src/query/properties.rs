//! The value of each property of each kind of resource.

use super::{Interface, Record, gl};
use crate::*;

impl Interface<'_> {
    pub(super) fn members(&self, record: Record<'_>) -> Option<Vec<u32>> {
        match record {
            Record::Block(Block { members, .. }) | Record::AtomicBuffer(AtomicBuffer { counters: members, .. }) => {
                Some(members.iter().filter_map(|id| self.uniform_indices[id.index()]).collect())
            }
            Record::XfbBuffer(xfb, id) => {
                let inside =
                    |varying: &XfbVarying| varying.ty != Type::Void && varying.buffer == Some(id.index() as u32);
                Some((0..).zip(&xfb.varyings).filter(|(_, varying)| inside(varying)).map(|(index, _)| index).collect())
            }
            _ => None,
        }
    }

    pub(super) fn scalar(&self, record: Record<'_>, property: u32) -> Option<i32> {
        if let Some(enums) = gl::STAGES.iter().find(|enums| enums.referenced_by == property) {
            return Some(record.stages()?.contains(enums.stage).into());
        }
        let value = match (record, property) {
            (_, gl::NAME_LENGTH) => Some(record.name_length()?),
            (Record::XfbBuffer(xfb, id), gl::NUM_ACTIVE_VARIABLES) => Some(xfb.buffers[id].varying_count),
            (_, gl::NUM_ACTIVE_VARIABLES) => Some(self.members(record)?.len() as u32),
            (Record::Uniform(uniform), _) => uniform_property(uniform, property)?,
            (Record::Variable(variable), gl::TYPE) => Some(variable.ty.to_gl().unwrap_or(0)),
            (Record::Variable(variable), gl::ARRAY_SIZE) => Some(variable.array_elements.max(1)),
            (Record::Variable(variable), gl::LOCATION) => variable.location,
            (Record::Variable(variable), gl::LOCATION_INDEX) if self.interface == gl::PROGRAM_OUTPUT => variable.index,
            (Record::Variable(variable), gl::LOCATION_COMPONENT) => Some(variable.qualifiers.component.into()),
            (Record::Variable(variable), gl::IS_PER_PATCH) => Some(variable.qualifiers.patch.into()),
            (Record::Block(block), gl::BUFFER_BINDING) => Some(block.binding),
            (Record::Block(block), gl::BUFFER_DATA_SIZE) => Some(block.size),
            (Record::AtomicBuffer(buffer), gl::BUFFER_BINDING) => Some(buffer.binding),
            (Record::AtomicBuffer(buffer), gl::BUFFER_DATA_SIZE) => Some(buffer.size),
            (Record::XfbVarying(varying), gl::TYPE) => Some(varying.ty.to_gl().unwrap_or(0)),
            (Record::XfbVarying(varying), gl::ARRAY_SIZE) => Some(varying.size),
            (Record::XfbVarying(varying), gl::OFFSET) => varying.offset,
            (Record::XfbVarying(varying), gl::TRANSFORM_FEEDBACK_BUFFER_INDEX) => varying.buffer,
            (Record::XfbBuffer(xfb, id), gl::BUFFER_BINDING) => Some(xfb.buffers[id].binding),
            (Record::XfbBuffer(xfb, id), gl::TRANSFORM_FEEDBACK_BUFFER_STRIDE) => {
                xfb.buffers[id].stride_dwords.checked_mul(4)
            }
            (Record::SubroutineUniform(uniform, _), gl::ARRAY_SIZE) => Some(uniform.elements()),
            (Record::SubroutineUniform(uniform, _), gl::LOCATION) => uniform.location,
            (Record::SubroutineUniform(_, compatible), gl::NUM_COMPATIBLE_SUBROUTINES) => Some(compatible.len() as u32),
            _ => return None,
        };
        Some(value.map_or(-1, |value| value as i32))
    }
}

/// The outer `None` is GL's error, and the inner one its -1.
fn uniform_property(uniform: &Uniform, property: u32) -> Option<Option<u32>> {
    let in_storage = uniform.is_buffer_variable();
    Some(match property {
        gl::TYPE => Some(uniform.ty.to_gl().unwrap_or(0)),
        gl::ARRAY_SIZE => Some(if uniform.unsized_array { 0 } else { uniform.elements() }),
        gl::OFFSET => uniform.offset,
        gl::BLOCK_INDEX => match uniform.block {
            Some(BlockId::Uniform(id) | BlockId::Storage(id)) => Some(id.index() as u32),
            _ => None,
        },
        gl::ARRAY_STRIDE => uniform.array_stride,
        gl::MATRIX_STRIDE => uniform.matrix_stride,
        gl::IS_ROW_MAJOR => Some(uniform.row_major.into()),
        gl::ATOMIC_COUNTER_BUFFER_INDEX if !in_storage => uniform.atomic_buffer.map(|id| id.index() as u32),
        gl::LOCATION if !in_storage => uniform.location,
        gl::TOP_LEVEL_ARRAY_SIZE if in_storage => Some(uniform.top_level_array_size),
        gl::TOP_LEVEL_ARRAY_STRIDE if in_storage => Some(uniform.top_level_array_stride),
        _ => return None,
    })
}
