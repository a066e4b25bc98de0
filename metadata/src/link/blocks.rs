//! Buffer blocks: one set of member records for each, and in GL an entry for each array element.

use std::collections::HashMap;
use std::sync::Arc;

use super::error::Linked;
use super::expand::{Budget, Leaf, Step, Unroll};
use super::uniforms::{descriptor_count, image_qualifiers};
use super::{BlockDeclaration, BlockKind, Unit, agree};
use crate::*;

pub(super) fn add(program: &mut Program, units: &[&Unit], budget: &mut Budget) -> Linked {
    let mut declared = Vec::new();
    for (stage, block) in units.iter().flat_map(|unit| unit.blocks.iter().map(|block| (unit.stage, block))) {
        let Some(body) = block.ty.as_struct() else {
            refuse!(Malformed, block.instance_name, "is a block whose type, {}, is no struct", block.ty);
        };
        declared.push(Declared { stage, block, body });
    }
    let vulkan = program.dialect == Dialect::Vulkan;
    if !vulkan {
        check_global_names(units, &declared)?;
    }
    // SPIR-V for Vulkan may have no names, or repeat them, and there is only the one unit to merge.
    let groups = agree::group_by(declared.iter().enumerate(), |&(position, declared)| {
        (declared.block.kind, &declared.body.name, vulkan.then_some(position))
    });
    for group in groups {
        let merged = Merged::new(&group.into_iter().map(|(_, declared)| declared).collect::<Vec<_>>())?;
        if !merged.stages.is_empty() || merged.first.body.packing != Fact::Known(Packing::Packed) {
            merged.add(program, budget)?;
        }
    }
    Ok(())
}

struct Declared<'u> {
    stage: Stage,
    block: &'u BlockDeclaration,
    body: &'u Arc<Struct>,
}

/// The members of a block without an instance name share one name space with the default block.
fn check_global_names(units: &[&Unit], blocks: &[Declared<'_>]) -> Linked {
    let mut owners: HashMap<&str, Option<&Name>> =
        units.iter().flat_map(|unit| &unit.uniforms).map(|uniform| (uniform.name.as_str(), None)).collect();
    for Declared { body, .. } in blocks.iter().filter(|declared| declared.block.instance_name.is_empty()) {
        for Member { name, .. } in &body.members {
            match *owners.entry(name).or_insert(Some(&body.name)) {
                None => refuse!(Agreement, name, "is declared in the block {} and outside any block", body.name),
                Some(other) if *other != body.name => {
                    refuse!(Agreement, name, "is in the blocks {other} and {}", body.name)
                }
                Some(_) => {}
            }
        }
    }
    Ok(())
}

struct Merged<'u> {
    first: &'u Declared<'u>,
    ty: &'u Type,
    binding: Option<u32>,
    stages: StageSet,
    writable: bool,
}

impl<'u> Merged<'u> {
    fn new(group: &[&'u Declared<'u>]) -> Linked<Self> {
        let first = group[0];
        let name = &first.body.name;
        if group.iter().any(|other| other.block.instance_name.is_empty() != first.block.instance_name.is_empty()) {
            refuse!(Agreement, name, "is declared with an instance name and without one");
        }
        let writes = |declared: &&Declared<'_>| {
            declared
                .body
                .members
                .iter()
                .any(|member| !(declared.block.memory | member.memory).contains(Memory::ReadOnly))
        };
        Ok(Self {
            first,
            ty: agree::common_type(name, group.iter().map(|declared| &declared.block.ty))?,
            binding: agree::qualifier(name, "binding", group.iter().map(|declared| declared.block.binding))?,
            stages: group.iter().filter(|declared| !declared.block.unused).map(|declared| declared.stage).collect(),
            writable: first.block.kind == BlockKind::Storage && group.iter().any(writes),
        })
    }

    fn add(&self, program: &mut Program, budget: &mut Budget) -> Linked {
        let Declared { block, body, .. } = *self.first;
        let vulkan = program.dialect == Dialect::Vulkan;
        let (list, id): (_, fn(_) -> _) = match block.kind {
            BlockKind::Uniform => (&mut program.uniform_blocks, BlockId::Uniform),
            BlockKind::Storage => (&mut program.storage_blocks, BlockId::Storage),
            BlockKind::PushConstant => (&mut program.push_constants, BlockId::PushConstant),
            BlockKind::ShaderRecord => (&mut program.shader_records, BlockId::ShaderRecord),
        };
        let id = id(Id::new(list.len()));
        let end = extent(self.ty.innermost(), false);
        let Ok(size) = u32::try_from(if vulkan { end } else { end.min(1 << 32).next_multiple_of(16) }) else {
            refuse!(SizeLimit, body.name, "is a block of more than 4 GiB");
        };

        let first_member = program.uniforms.len();
        let unroll = match block.kind {
            _ if vulkan => Unroll::First,
            BlockKind::Storage => Unroll::BelowTop,
            _ => Unroll::All,
        };
        for member in &body.members {
            let name = match block.instance_name.is_empty() {
                true => member.name.clone(),
                false => Name::from_iter([&body.name, ".", &member.name]),
            };
            budget.expand(&name, &member.ty, unroll, |leaf| {
                program.uniforms.push(self.record(id, member, &leaf)?);
                Ok(())
            })?;
        }
        let members: Vec<_> = (first_member..program.uniforms.len()).map(Id::new).collect();

        let subscripts = if vulkan { vec![String::new()] } else { budget.subscripts(&body.name, self.ty)? };
        // Each element repeats the list of members, whose entries are far smaller than records.
        budget.spend(&body.name, subscripts.len() as u64 * members.len() as u64 / 16)?;
        for (element, subscript) in (0..).zip(subscripts) {
            budget.spend_name(&body.name)?;
            list.push(Block {
                name: Name::from_iter([&body.name, subscript.as_str()]),
                binding: self.binding.map_or(0, |first| first.saturating_add(element)),
                size,
                stages: self.stages,
                members: members.clone(),
                writable: Fact::Known(self.writable),
                declaration: (element == 0).then(|| body.clone()).into(),
            });
        }
        program.descriptors.extend(self.descriptor(id).filter(|_| vulkan));
        Ok(())
    }

    fn record(&self, block: BlockId, top: &Member, leaf: &Leaf<'_, '_>) -> Linked<Uniform> {
        let mut offset = top.offset;
        let mut row_major = is_row_major(top, self.first.body.row_major);
        for step in leaf.path {
            let further = match *step {
                Step::Element(array, index) => array.stride.checked_mul(index),
                Step::Member(body, index) => {
                    row_major = is_row_major(&body.members[index], row_major);
                    body.members[index].offset
                }
            };
            offset = offset.zip(further).and_then(|(offset, further)| offset.checked_add(further));
        }
        if offset.is_none() {
            refuse!(Malformed, leaf.name, "is in a block but has no offset");
        }
        let array = leaf.ty.as_array();
        let matrix = match leaf.ty.innermost() {
            Type::Numeric(numeric) if numeric.columns > 1 => Some(numeric),
            _ => None,
        };
        let mut record = Uniform {
            name: leaf.name.into(),
            ty: leaf.element(),
            stages: self.stages,
            array_elements: leaf.array_elements(),
            unsized_array: array.is_some_and(|array| array.length == 0),
            block: Some(block),
            offset,
            array_stride: Some(array.map_or(0, |array| array.stride)),
            matrix_stride: Some(matrix.map_or(0, |matrix| matrix.stride)),
            row_major: matrix.is_some_and(|matrix| row_major || matrix.row_major),
            ..Uniform::default()
        };
        let (memory, format) = image_qualifiers(leaf, self.first.block.memory | top.memory, top.format);
        if let Type::Image(_) = record.ty {
            (record.memory, record.format) = (Fact::Known(memory), Fact::Known(format));
        }
        if record.is_buffer_variable() {
            let top_array = top.ty.as_array().filter(|array| array.element.is_aggregate());
            record.top_level_array_size = top_array.map_or(1, |array| array.length);
            record.top_level_array_stride = top_array.map_or(0, |array| array.stride);
            record.memory = Fact::Known(memory);
        }
        Ok(record)
    }

    fn descriptor(&self, id: BlockId) -> Option<Descriptor> {
        Some(Descriptor {
            name: self.first.body.name.clone(),
            set: self.first.block.set,
            binding: self.binding.unwrap_or(0),
            kind: match id {
                BlockId::Uniform(_) => DescriptorKind::UniformBuffer,
                BlockId::Storage(_) => DescriptorKind::StorageBuffer,
                BlockId::PushConstant(_) | BlockId::ShaderRecord(_) => return None,
            },
            count: descriptor_count(self.ty),
            stages: self.stages,
            block: Some(id),
            ..Descriptor::default()
        })
    }
}

fn is_row_major(member: &Member, inherited: bool) -> bool {
    member.matrix_layout.map_or(inherited, |layout| layout == MatrixLayout::RowMajor)
}

/// The bytes from the start of a value to its end, by the offsets and strides that the compiler gave.
fn extent(ty: &Type, row_major: bool) -> u64 {
    match ty {
        Type::Numeric(numeric) if numeric.columns > 1 => {
            let vectors = if row_major || numeric.row_major { numeric.rows } else { numeric.columns };
            u64::from(numeric.stride) * u64::from(vectors)
        }
        Type::Numeric(numeric) => u64::from(numeric.base.bytes()) * u64::from(numeric.rows),
        Type::Array(array) => u64::from(array.stride) * u64::from(array.length.max(1)),
        Type::Struct(body) => {
            let end = |member: &Member| {
                let extent = extent(&member.ty, is_row_major(member, row_major || body.row_major));
                extent.saturating_add(member.offset.unwrap_or(0).into())
            };
            body.members.iter().map(end).max().unwrap_or(0)
        }
        // A bindless handle.
        _ => 8,
    }
}
