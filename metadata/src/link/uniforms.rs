//! The default block: one set of records for each uniform, however many units declare it.

use super::error::Linked;
use super::expand::{Budget, Leaf, Step, Unroll};
use super::locations::Reservation;
use super::stages::shader;
use super::{Limits, Location, UniformDeclaration, Unit, agree};
use crate::limits::{MAX_UNITS, MAX_VALUE_SLOTS};
use crate::*;

/// Adds the records of every active uniform, and returns the locations that are already taken.
pub(super) fn add(
    program: &mut Program,
    units: &[&Unit],
    limits: &Limits,
    budget: &mut Budget,
) -> Linked<Vec<Reservation>> {
    check_bindless_defaults(units)?;
    let vulkan = program.dialect == Dialect::Vulkan;
    let declared = units.iter().flat_map(|&unit| unit.uniforms.iter().map(move |uniform| (unit, uniform)));
    let mut reserved = Vec::new();
    let mut value_slots = 0u32;
    for group in agree::group_by(declared, |&(unit, uniform)| (&uniform.name, subroutine_stage(unit, uniform))) {
        let mut merged = Merged::new(&group, vulkan)?;
        let active = !merged.stages.is_empty();
        if let Some(first) = merged.location.value().filter(|_| active || merged.location.is_explicit()) {
            let (name, space) = (merged.first.name.clone(), subroutine_stage(group[0].0, merged.first));
            reserved.push(Reservation { name, space, first, count: merged.ty.uniform_locations(), active });
        }
        if vulkan {
            program.descriptors.extend(merged.descriptor(Id::new(program.uniforms.len())));
            merged.add_records(program, None, budget)?;
        } else if active {
            merged.shrink(&group);
            value_slots = value_slots.saturating_add(merged.ty.value_slots());
            if value_slots > MAX_VALUE_SLOTS {
                refuse!(SizeLimit, merged.first.name, "brings the default block past {MAX_VALUE_SLOTS} value slots");
            }
            merged.add_records(program, Some(limits), budget)?;
        }
    }
    Ok(reserved)
}

/// Subroutine uniforms of different stages are different uniforms.
fn subroutine_stage(unit: &Unit, uniform: &UniformDeclaration) -> Option<Stage> {
    matches!(uniform.ty.innermost(), Type::Subroutine(_)).then_some(unit.stage)
}

fn check_bindless_defaults(units: &[&Unit]) -> Linked {
    for units in units.chunk_by(|a, b| a.stage == b.stage) {
        let samplers = agree::unanimous(units.iter().map(|unit| unit.qualifiers.bindless_samplers));
        let images = agree::unanimous(units.iter().map(|unit| unit.qualifiers.bindless_images));
        if let Some((kind, _)) = [("sampler", samplers), ("image", images)].iter().find(|(_, default)| default.is_err())
        {
            let stage = shader(units[0].stage);
            refuse!(Opaque, format!("bindless_{kind}"), "and bound_{kind} are both the default in the {stage}");
        }
    }
    Ok(())
}

type Group<'u> = [(&'u Unit, &'u UniformDeclaration)];

struct Merged<'u> {
    first: &'u UniformDeclaration,
    ty: Type,
    stages: StageSet,
    location: Location,
    binding: Option<u32>,
    initializer: Option<&'u [u32]>,
    bindless_samplers: bool,
    bindless_images: bool,
    memory: MemorySet,
    format: Option<ImageFormat>,
}

impl<'u> Merged<'u> {
    fn new(group: &Group<'u>, vulkan: bool) -> Linked<Self> {
        let first = group[0].1;
        let name = &first.name;
        let all = || group.iter().map(|&(_, uniform)| uniform);
        let mut ty = agree::common_type(name, all().map(|uniform| &uniform.ty))?.clone();
        if let (Some(array), Some(highest)) = (ty.as_array(), all().filter_map(|uniform| uniform.highest_index).max()) {
            if array.length == 0 {
                ty = array.element.clone().array(highest.saturating_add(1));
            } else if highest >= array.length {
                refuse!(Agreement, name, "is declared as {ty}, but is indexed with {highest}");
            }
        }
        agree::qualifier(name, "offset", all().map(|uniform| Some(uniform.offset)))?;
        let Ok(initializer) = agree::unanimous(all().map(|uniform| uniform.initializer.as_deref())) else {
            refuse!(Agreement, name, "is declared with two different initializers");
        };
        if initializer.is_some_and(|words| words.len() as u64 != ty.value_slots().into()) {
            refuse!(Malformed, name, "has an initializer that does not fill its {} value slots", ty.value_slots());
        }
        let bindless = |holds: fn(&Type) -> bool, default: fn(&Unit) -> Option<bool>| {
            let choices = group.iter().map(|(unit, uniform)| uniform.bindless.or(default(unit)));
            let choices = choices.filter(|_| ty.contains(holds));
            agree::qualifier(name, "bindless", choices).map(|choice| choice == Some(true))
        };
        let placed = !vulkan && !first.hidden && !name.starts_with("gl_") && *ty.innermost() != Type::AtomicCounter;
        let location = agree::location(name, all().map(|uniform| uniform.location))?;
        Ok(Self {
            first,
            stages: group.iter().filter(|(_, uniform)| !uniform.unused).map(|(unit, _)| unit.stage).collect(),
            location: if placed { location } else { Location::Unassigned },
            binding: agree::qualifier(name, "binding", all().map(|uniform| uniform.binding))?,
            initializer,
            bindless_samplers: bindless(|ty| matches!(ty, Type::Sampler(_)), |unit| unit.qualifiers.bindless_samplers)?,
            bindless_images: bindless(|ty| matches!(ty, Type::Image(_)), |unit| unit.qualifiers.bindless_images)?,
            // Stages may differ, so keep what all of them promise.
            memory: first.memory.iter().filter(|&kind| all().all(|uniform| uniform.memory.contains(kind))).collect(),
            format: agree::qualifier(name, "format", all().map(|uniform| uniform.format))?,
            ty,
        })
    }

    /// Cuts an array after the highest index that any unit uses.
    fn shrink(&mut self, group: &Group<'_>) {
        let Some(array) = self.ty.as_array().filter(|_| self.initializer.is_none()) else {
            return;
        };
        if matches!(array.element, Type::Array(_) | Type::Struct(_) | Type::AtomicCounter | Type::Subroutine(_)) {
            return;
        }
        let mut used = group.iter().filter(|(_, uniform)| !uniform.unused);
        if let Some(highest) = used.try_fold(0, |highest, (_, uniform)| Some(uniform.highest_index?.max(highest))) {
            self.ty = array.element.clone().array(highest.saturating_add(1));
        }
    }

    /// `limits` are absent for Vulkan, which has no units and lists one element of an array of aggregates.
    fn add_records(&self, program: &mut Program, limits: Option<&Limits>, budget: &mut Budget) -> Linked {
        let (mut location, mut unit, mut counter_offset) = (self.location.value(), self.binding, self.first.offset);
        let mut initializer = self.initializer.unwrap_or_default();
        budget.expand(&self.first.name, &self.ty, if limits.is_some() { Unroll::All } else { Unroll::First }, |leaf| {
            let mut record = self.record(&leaf);
            let elements = record.elements();
            record.location = location;
            location = location.map(|first| first.saturating_add(elements));
            let (own, rest) =
                initializer.split_at_checked(leaf.ty.value_slots() as usize).unwrap_or((&[], initializer));
            (record.default_value, initializer) = (own.to_vec(), rest);
            match (&record.ty, limits) {
                (Type::AtomicCounter, Some(_)) => {
                    record.binding = Some(self.binding.unwrap_or(0));
                    record.offset = Some(counter_offset);
                    record.array_stride = Some(if record.array_elements > 0 { 4 } else { 0 });
                    record.matrix_stride = Some(0);
                    counter_offset = counter_offset.saturating_add(elements.saturating_mul(4));
                }
                (Type::Sampler(_), Some(limits)) => bind(&mut record, &mut unit, limits.texture_units)?,
                (Type::Image(_), Some(limits)) => bind(&mut record, &mut unit, limits.image_units)?,
                _ => record.binding = self.binding.filter(|_| limits.is_none()),
            }
            program.uniforms.push(record);
            Ok(())
        })
    }

    fn record(&self, leaf: &Leaf<'_, '_>) -> Uniform {
        let ty = leaf.element();
        let mut record = Uniform {
            name: leaf.name.into(),
            stages: self.stages,
            array_elements: leaf.array_elements(),
            unsized_array: leaf.ty.as_array().is_some_and(|array| array.length == 0),
            hidden: self.first.hidden || matches!(ty, Type::Subroutine(_)),
            ..Uniform::default()
        };
        match ty {
            Type::Sampler(_) => record.bindless = Fact::Known(self.bindless_samplers),
            Type::Image(_) => {
                let (memory, format) = image_qualifiers(leaf, self.memory, self.format);
                (record.bindless, record.memory, record.format) =
                    (Fact::Known(self.bindless_images), Fact::Known(memory), Fact::Known(format));
            }
            _ => {}
        }
        Uniform { ty, ..record }
    }

    fn descriptor(&self, uniform: Id<Uniform>) -> Option<Descriptor> {
        let shaped = |target: &Target, plain, texel_buffer| match target.dimension {
            Dimension::Buffer => texel_buffer,
            Dimension::Subpass | Dimension::SubpassMultisample => DescriptorKind::InputAttachment,
            _ => plain,
        };
        let kind = match self.ty.innermost() {
            Type::Sampler(target) => {
                shaped(target, DescriptorKind::CombinedImageSampler, DescriptorKind::UniformTexelBuffer)
            }
            Type::Texture(target) => shaped(target, DescriptorKind::SampledImage, DescriptorKind::UniformTexelBuffer),
            Type::Image(target) => shaped(target, DescriptorKind::StorageImage, DescriptorKind::StorageTexelBuffer),
            Type::SamplerState => DescriptorKind::Sampler,
            Type::AccelerationStructure => DescriptorKind::AccelerationStructure,
            _ => return None,
        };
        Some(Descriptor {
            name: self.first.name.clone(),
            set: self.first.set,
            binding: self.binding.unwrap_or(0),
            kind,
            count: descriptor_count(&self.ty),
            stages: self.stages,
            uniform: Some(uniform),
            block: None,
            input_attachment_index: self.first.input_attachment_index,
        })
    }
}

pub(super) fn descriptor_count(ty: &Type) -> u32 {
    ty.dimensions().map(|array| array.length).fold(1, u32::saturating_mul)
}

/// The memory qualifiers and format of a leaf: its variable's, and those of the members on the way to it.
pub(super) fn image_qualifiers(
    leaf: &Leaf<'_, '_>,
    memory: MemorySet,
    format: Option<ImageFormat>,
) -> (MemorySet, Option<ImageFormat>) {
    leaf.path.iter().fold((memory, format), |(memory, format), step| match *step {
        Step::Member(body, index) => (memory | body.members[index].memory, body.members[index].format.or(format)),
        Step::Element(..) => (memory, format),
    })
}

/// Gives a sampler or image the units from `next`, if its variable has a binding.
fn bind(record: &mut Uniform, next: &mut Option<u32>, units: u32) -> Linked {
    if record.bindless == Fact::Known(false) {
        // Its value is its unit, which only a binding can set.
        record.default_value.clear();
    }
    let Some(first) = *next else { return Ok(()) };
    let (end, units) = (first.saturating_add(record.elements()), units.min(MAX_UNITS));
    if end > units {
        refuse!(Opaque, record.name, "is bound up to unit {}, but there are only {units}", end - 1);
    }
    record.binding = Some(first);
    record.default_value = (first..end).flat_map(|unit| [unit, 0]).collect();
    *next = Some(end);
    Ok(())
}
