//! The rules that a program's records keep among themselves, so that later code can index freely.

use std::collections::BTreeSet;

use crate::limits::{MAX_TYPE_NODES, MAX_UNITS, MAX_VALUE_SLOTS, MAX_XFB_BUFFERS};
use crate::*;

/// A record that contradicts the rest of its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid program: {table}[{index}]: {rule}")]
pub struct Invalid {
    /// The list that holds the record, named as its field is.
    pub table: &'static str,
    /// The record's position there.
    pub index: usize,
    /// What is wrong with it.
    pub rule: &'static str,
}

type Checked = Result<(), &'static str>;

#[inline(always)]
fn require(holds: bool, otherwise: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise) }
}

#[inline(always)]
fn each<T>(table: &'static str, rows: &[T], mut check: impl FnMut(Id<T>, &T) -> Checked) -> Result<(), Invalid> {
    Id::enumerate(rows)
        .try_for_each(|(id, row)| check(id, row).map_err(|rule| Invalid { table, index: id.index(), rule }))
}

/// Whether `count` items from `first` end at or before `limit`.
#[inline(always)]
fn fits(first: u32, count: impl Into<u64>, limit: impl TryInto<u64>) -> bool {
    limit.try_into().is_ok_and(|limit| u64::from(first) + count.into() <= limit)
}

impl Program {
    /// Checks every index, range and stage mask, in time linear in the program's size.
    pub fn validate(&self) -> Result<(), Invalid> {
        let mut validator = Validator { program: self, linked: self.stage_set(), type_budget: MAX_TYPE_NODES };
        validator.stages()?;
        validator.uniforms()?;
        validator.blocks()?;
        validator.atomic_buffers()?;
        validator.variables()?;
        validator.xfb()?;
        each("descriptors", &self.descriptors, |_, descriptor| validator.descriptor(descriptor))?;
        each("resources", &self.resources, |_, &resource| validator.resource(resource))
    }
}

struct Validator<'a> {
    program: &'a Program,
    linked: StageSet,
    type_budget: usize,
}

impl<'a> Validator<'a> {
    #[inline(always)]
    fn linked(&self, stages: StageSet) -> Checked {
        require(stages.is_subset(self.linked), "it names a stage that is not linked")
    }

    #[inline(always)]
    fn stage(&self, stage: Stage) -> Result<&'a LinkedStage, &'static str> {
        self.program.stage(stage).ok_or("it names a stage that is not linked")
    }

    #[inline(always)]
    fn uniform(&self, id: Id<Uniform>) -> Result<&'a Uniform, &'static str> {
        self.program.uniforms.get(id.index()).ok_or("a uniform index is out of range")
    }

    #[inline(always)]
    fn basic_type(ty: &Type) -> Checked {
        require(ty.is_sound_basic(), "its type is malformed, an array or a struct")
    }

    #[inline(always)]
    fn struct_type(&mut self, body: Option<&std::sync::Arc<Struct>>) -> Checked {
        let sound = body.is_none_or(|body| body.is_sound(0, &mut self.type_budget));
        require(sound, "its struct is malformed, nested too deeply or too large")
    }

    fn stages(&self) -> Result<(), Invalid> {
        let mut previous = None;
        each("stages", &self.program.stages, |_, stage| {
            require(previous.replace(stage.stage) < Some(stage.stage), "stages are repeated or out of order")?;
            let layout_fits = stage.info.layout.get().is_none_or(|layout| layout.suits(stage.stage));
            require(layout_fits, "its layout is that of another stage")?;
            Self::stage_blocks(stage.stage, &stage.uniform_blocks, &self.program.uniform_blocks)?;
            Self::stage_blocks(stage.stage, &stage.storage_blocks, &self.program.storage_blocks)?;
            let bound = |unit: Option<u32>| unit.is_some_and(|unit| unit < MAX_UNITS);
            let bindless = |unit: Option<u32>| unit.is_none_or(|unit| unit < MAX_UNITS);
            let units_fit = stage.samplers.iter().all(|slot| bound(slot.unit))
                && stage.images.iter().all(|slot| bound(slot.unit))
                && stage.bindless_samplers.iter().all(|slot| bindless(slot.unit))
                && stage.bindless_images.iter().all(|slot| bindless(slot.unit));
            require(units_fit, "a texture or image unit is missing or out of range")?;
            self.subroutines(stage)
        })?;
        self.program.stages.iter().try_for_each(|stage| {
            let mapped = self.remap_table("subroutine_locations", &stage.subroutine_locations, Some(stage.stage))?;
            each("subroutine_uniforms", &stage.subroutine_uniforms, |_, _| {
                require(mapped == stage.subroutine_uniforms.len(), "a subroutine uniform is not in the remap table")
            })
        })
    }

    fn stage_blocks(stage: Stage, used: &[Id<Block>], blocks: &[Block]) -> Checked {
        let uses = |block: &Block| block.stages.contains(stage);
        require(used.iter().all(|id| id.index() < blocks.len()), "a block index is out of range")?;
        let agree = used.iter().all(|id| uses(&blocks[id.index()]))
            && (used.is_sorted_by(|a, b| a < b) || used.iter().collect::<BTreeSet<_>>().len() == used.len())
            && used.len() == blocks.iter().filter(|block| uses(block)).count();
        require(agree, "its blocks disagree with the blocks' stage masks")
    }

    fn subroutines(&self, stage: &LinkedStage) -> Checked {
        if stage.subroutines.is_empty() && stage.subroutine_uniforms.is_empty() {
            return Ok(());
        }
        let mut indices: Vec<u32> = stage.subroutines.iter().map(|function| function.index).collect();
        indices.sort_unstable();
        require(indices.is_sorted_by(|a, b| a < b), "two subroutines have one index")?;
        (0..).zip(&stage.subroutine_uniforms).try_for_each(|(index, entry)| {
            let uniform = self.uniform(entry.uniform)?;
            let points_back = matches!(uniform.ty, Type::Subroutine(_))
                && uniform.stages == stage.stage.into()
                && uniform.opaque[..] == [OpaqueIndex { stage: stage.stage, index }];
            require(points_back, "a subroutine uniform does not point back at its stage")?;
            let exist = entry.compatible.iter().all(|index| indices.binary_search(index).is_ok());
            require(exist, "a compatible subroutine does not exist")
        })
    }

    /// Checks the program's table, or the subroutine table of `stage`, and counts the uniforms in it.
    fn remap_table(&self, name: &'static str, table: &[LocationRange], stage: Option<Stage>) -> Result<usize, Invalid> {
        let (mut end, mut mapped) = (0, 0);
        each(name, table, |_, range| {
            require(range.count > 0, "the range is empty")?;
            require(range.first >= end, "ranges overlap or are out of order")?;
            require(fits(range.first, range.count, i32::MAX), "the range passes the last location")?;
            end = range.first + range.count;
            let Some(id) = range.uniform else {
                return Ok(());
            };
            let uniform = self.uniform(id)?;
            mapped += 1;
            let belongs = match (&uniform.ty, stage) {
                (Type::Subroutine(_), Some(stage)) => uniform.stages == stage.into(),
                (Type::Subroutine(_), None) | (_, Some(_)) => false,
                _ => true,
            };
            require(belongs, "its uniform belongs in another remap table")?;
            let agrees = uniform.location == Some(range.first) && uniform.elements() == range.count;
            require(agrees, "it disagrees with its uniform's location and length")
        })?;
        Ok(mapped)
    }

    fn uniforms(&self) -> Result<(), Invalid> {
        let program = self.program;
        if program.value_slots > MAX_VALUE_SLOTS {
            return Err(Invalid { table: "value_slots", index: 0, rule: "there are too many" });
        }
        // A uniform agrees with at most one range, so equal counts mean that each has its own.
        let mut unclaimed = self.remap_table("locations", &program.locations, None)?;
        each("uniforms", &program.uniforms, |id, uniform| {
            Self::basic_type(&uniform.ty)?;
            self.linked(uniform.stages)?;
            require(!uniform.unsized_array || uniform.array_elements == 0, "an unsized array has a length")?;
            require(uniform.block.is_none_or(|id| program.block(id).is_some()), "its block index is out of range")?;
            self.values(uniform)?;
            if let Type::Subroutine(_) = uniform.ty {
                return self.subroutine_uniform(id, uniform);
            }
            if uniform.location.is_some() {
                unclaimed = unclaimed.checked_sub(1).ok_or("it or an earlier uniform is not in the remap table")?;
            }
            let buffer_fits = match uniform.atomic_buffer {
                Some(id) => id.index() < program.atomic_buffers.len() && uniform.ty == Type::AtomicCounter,
                None => true,
            };
            require(buffer_fits, "its atomic buffer is out of range, or it is no counter")?;
            let mut previous = None;
            uniform.opaque.iter().try_for_each(|opaque| {
                require(previous.replace(opaque.stage) < Some(opaque.stage), "opaque indices are out of order")?;
                self.opaque_index(uniform, *opaque)
            })
        })
    }

    #[inline(always)]
    fn values(&self, uniform: &Uniform) -> Checked {
        let Some(slot) = uniform.value_slot else {
            return require(uniform.default_value.is_empty(), "it has a default value but no value slot");
        };
        let len = u64::from(uniform.ty.value_slots()) * u64::from(uniform.elements());
        require(uniform.block.is_none(), "a block's member has a value slot")?;
        require(fits(slot, len, self.program.value_slots), "its value passes the last slot")?;
        require(uniform.default_value.len() as u64 <= len, "its default value is longer than its slots")?;
        require(uniform.default_value.last() != Some(&0), "its default value ends in a zero")
    }

    fn subroutine_uniform(&self, id: Id<Uniform>, uniform: &Uniform) -> Checked {
        let entry = match uniform.opaque.first() {
            Some(opaque) => self.stage(opaque.stage)?.subroutine_uniforms.get(opaque.index as usize),
            None => None,
        };
        let listed = entry.is_some_and(|entry| entry.uniform == id) && uniform.atomic_buffer.is_none();
        require(listed, "it is not among its stage's subroutine uniforms")
    }

    fn opaque_index(&self, uniform: &Uniform, OpaqueIndex { stage, index }: OpaqueIndex) -> Checked {
        let linked = self.stage(stage)?;
        let table_len = match (&uniform.ty, uniform.bindless) {
            (Type::Sampler(_), Fact::Known(false)) => linked.samplers.len(),
            (Type::Sampler(_), Fact::Known(true)) => linked.bindless_samplers.len(),
            (Type::Image(_), Fact::Known(false)) => linked.images.len(),
            (Type::Image(_), Fact::Known(true)) => linked.bindless_images.len(),
            // `atomic_buffers` checks these, where it can count each stage's buffers once.
            (Type::AtomicCounter, _) if uniform.atomic_buffer.is_some() => return Ok(()),
            _ => return Err("it has an opaque index but selects no table"),
        };
        require(fits(index, uniform.elements(), table_len), "its opaque index passes the end of its table")
    }

    fn blocks(&mut self) -> Result<(), Invalid> {
        let program = self.program;
        let lists: [(_, _, fn(_) -> _); 4] = [
            ("uniform_blocks", &program.uniform_blocks, BlockId::Uniform),
            ("storage_blocks", &program.storage_blocks, BlockId::Storage),
            ("push_constants", &program.push_constants, BlockId::PushConstant),
            ("shader_records", &program.shader_records, BlockId::ShaderRecord),
        ];
        for (name, blocks, block_id) in lists {
            each(name, blocks, |id, block| {
                self.linked(block.stages)?;
                self.struct_type(block.declaration.get())?;
                let kind = Some(std::mem::discriminant(&block_id(id)));
                block.members.iter().try_for_each(|&member| {
                    let in_list = self.uniform(member)?.block.as_ref().map(std::mem::discriminant) == kind;
                    require(in_list, "a member is not in a block of this kind")
                })
            })?;
        }
        Ok(())
    }

    fn atomic_buffers(&self) -> Result<(), Invalid> {
        let mut buffers_before = [0; Stage::ALL.len()];
        each("atomic_buffers", &self.program.atomic_buffers, |id, buffer| {
            self.linked(buffer.stages)?;
            for &counter in &buffer.counters {
                let counter = self.uniform(counter)?;
                require(counter.atomic_buffer == Some(id), "a member is no counter of this buffer")?;
                let bytes = 4 * u64::from(counter.elements());
                let inside = counter.offset.is_some_and(|offset| fits(offset, bytes, buffer.size));
                require(inside, "a counter ends past the buffer's size")?;
                let agree = counter.opaque.iter().all(|opaque| {
                    buffer.stages.contains(opaque.stage) && opaque.index == buffers_before[opaque.stage as usize]
                });
                require(agree, "a counter's opaque index disagrees with the buffers' stage masks")?;
            }
            buffer.stages.iter().for_each(|stage| buffers_before[stage as usize] += 1);
            Ok(())
        })?;
        if self.program.atomic_buffers.is_empty() {
            return Ok(());
        }
        let mut listed = vec![false; self.program.uniforms.len()];
        for counter in self.program.atomic_buffers.iter().flat_map(|buffer| &buffer.counters) {
            listed[counter.index()] = true;
        }
        each("uniforms", &self.program.uniforms, |id, uniform| {
            require(uniform.atomic_buffer.is_none() || listed[id.index()], "its atomic buffer does not list it")
        })
    }

    fn variables(&mut self) -> Result<(), Invalid> {
        for (name, variables) in [("inputs", &self.program.inputs), ("outputs", &self.program.outputs)] {
            each(name, variables, |_, variable| {
                Self::basic_type(&variable.ty)?;
                self.linked(variable.stages)?;
                require(variable.qualifiers.component < 4, "its component is above 3")?;
                self.struct_type(variable.block.as_ref())?;
                self.struct_type(variable.outermost_struct.as_ref())
            })?;
        }
        Ok(())
    }

    fn xfb(&self) -> Result<(), Invalid> {
        let Some(xfb) = &self.program.xfb else {
            return Ok(());
        };
        if self.linked.xfb_stage() != Some(xfb.stage) {
            return Err(Invalid { table: "xfb", index: 0, rule: "its stage is not the last before rasterization" });
        }
        let in_range = |number: u32| (number as usize) < MAX_XFB_BUFFERS;
        let mut previous = None;
        each("xfb.buffers", &xfb.buffers, |_, buffer| {
            require(in_range(buffer.binding), "its binding is above 3")?;
            require(buffer.stream.known().is_none_or(in_range), "its stream is above 3")?;
            require(previous.replace(buffer.binding) < Some(buffer.binding), "buffers are repeated or out of order")
        })?;
        each("xfb.varyings", &xfb.varyings, |_, varying| {
            Self::basic_type(&varying.ty)?;
            require(varying.buffer.is_none_or(in_range) || varying.ty == Type::Void, "its buffer is above 3")
        })?;
        each("xfb.outputs", &xfb.outputs, |_, output| {
            let buffer = xfb.buffers.iter().find(|buffer| buffer.binding == output.buffer);
            let buffer = buffer.ok_or("its buffer is not active")?;
            require(output.stream == buffer.stream, "its stream is not its buffer's")?;
            let first = output.source.known().map_or(0, |source| source.component.into());
            require(output.components > 0 && fits(first, output.components, 4), "its components do not fit a slot")?;
            require(fits(output.offset_dwords, output.components, buffer.stride_dwords), "it ends past the stride")
        })
    }

    fn descriptor(&self, descriptor: &Descriptor) -> Checked {
        self.linked(descriptor.stages)?;
        match (descriptor.kind, descriptor.uniform, descriptor.block) {
            (DescriptorKind::UniformBuffer, None, Some(id @ BlockId::Uniform(_)))
            | (DescriptorKind::StorageBuffer, None, Some(id @ BlockId::Storage(_))) => {
                require(self.program.block(id).is_some(), "its block index is out of range")
            }
            (DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer, ..) | (_, None, _) | (.., Some(_)) => {
                Err("it refers to the wrong kind of record")
            }
            (_, Some(id), None) => self.uniform(id).map(drop),
        }
    }

    #[inline(always)]
    fn resource(&self, resource: Resource) -> Checked {
        let program = self.program;
        let (index, len) = match resource {
            Resource::Uniform(id) | Resource::BufferVariable(id) => {
                let uniform = self.uniform(id)?;
                let right_kind = uniform.is_buffer_variable() == matches!(resource, Resource::BufferVariable(_))
                    && !matches!(uniform.ty, Type::Subroutine(_))
                    && !uniform.hidden;
                return require(right_kind, "its uniform is hidden or of another interface");
            }
            Resource::Input(id) => (id.index(), program.inputs.len()),
            Resource::Output(id) => (id.index(), program.outputs.len()),
            Resource::UniformBlock(id) => (id.index(), program.uniform_blocks.len()),
            Resource::StorageBlock(id) => (id.index(), program.storage_blocks.len()),
            Resource::AtomicBuffer(id) => (id.index(), program.atomic_buffers.len()),
            Resource::XfbVarying(id) => (id.index(), program.xfb.as_ref().map_or(0, |xfb| xfb.varyings.len())),
            Resource::XfbBuffer(id) => (id.index(), program.xfb.as_ref().map_or(0, |xfb| xfb.buffers.len())),
            Resource::SubroutineUniform((stage, id)) => (id.index(), self.stage(stage)?.subroutine_uniforms.len()),
            Resource::Subroutine((stage, id)) => (id.index(), self.stage(stage)?.subroutines.len()),
        };
        require(index < len, "its referent is out of range")
    }
}

impl Layout {
    fn suits(&self, stage: Stage) -> bool {
        match self {
            Self::Fragment(_) => stage == Stage::Fragment,
            Self::TessControl(_) => stage == Stage::TessControl,
            Self::TessEvaluation(_) => stage == Stage::TessEvaluation,
            Self::Geometry(_) => stage == Stage::Geometry,
            Self::Workgroup(_) => matches!(stage, Stage::Compute | Stage::Task),
            Self::Mesh(_) => stage == Stage::Mesh,
        }
    }
}
