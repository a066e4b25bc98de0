//! A stage's inputs and outputs: their locations and their masks.

use std::sync::Arc;

use super::agree::either;
use super::error::Linked;
use super::expand::{Budget, Unroll};
use super::{Location, Unit, VaryingDeclaration, agree, xfb_sizes};
use crate::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    In,
    Out,
}

/// A variable outside any block, or one member of one element of a block.
#[derive(Clone)]
pub(super) struct Part {
    /// Its name as an input or output: `Block.member`.
    pub name: Name,
    /// Its name in transform feedback: `Block[1].member`.
    pub xfb_name: Name,
    pub built_in: Option<BuiltIn>,
    /// Its type for one vertex.
    pub ty: Type,
    /// The length of its per-vertex dimension.
    pub vertices: Option<u32>,
    pub location: Location,
    pub qualifiers: VaryingQualifiers,
    pub index: u32,
    pub xfb: XfbQualifiers,
    pub unused: bool,
    pub block: Option<Arc<Struct>>,
    /// Whether an earlier element of its block array already stands for it in the resource list.
    pub repeated: bool,
}

/// Merges the declarations of a stage's units, and splits the blocks among them.
pub(super) fn parts(units: &[&Unit], direction: Direction, state: &ApiState, budget: &mut Budget) -> Linked<Vec<Part>> {
    let declarations =
        units.iter().flat_map(|unit| if direction == Direction::In { &unit.inputs } else { &unit.outputs });
    let mut parts = Vec::new();
    for group in agree::group_by(declarations, |&declaration| interface_name(declaration)) {
        let mut part = merge(&group)?;
        bind(&mut part, units[0].stage, direction, &state.bindings);
        match part.ty.as_struct().filter(|body| body.block) {
            Some(body) => split_block(&part, body, !group[0].name.is_empty(), budget, &mut parts)?,
            None => parts.push(part),
        }
    }
    if let Some(part) = parts.iter().find(|part| part.qualifiers.component > 3) {
        refuse!(Layout, part.name, "starts at component {}, but a location has only 4", part.qualifiers.component);
    }
    Ok(parts)
}

fn interface_name(declaration: &VaryingDeclaration) -> &Name {
    declaration.ty.as_struct().filter(|body| body.block).map_or(&declaration.name, |body| &body.name)
}

fn merge(group: &[&VaryingDeclaration]) -> Linked<Part> {
    let first = group[0];
    let name = interface_name(first);
    let whole = agree::common_type(name, group.iter().map(|declaration| &declaration.ty))?;
    let per_vertex = whole.as_array().filter(|_| first.per_vertex);
    let xfb = |what, get: fn(&XfbQualifiers) -> Option<u32>| {
        agree::qualifier(name, what, group.iter().map(|declaration| get(&declaration.xfb)))
    };
    // A compiler may have lowered these to its own forms.
    let name = name.strip_suffix("MESA").filter(|name| BuiltIn::from_name(name).is_some()).unwrap_or(name);
    let built_in = BuiltIn::from_name(name);
    Ok(Part {
        name: name.into(),
        xfb_name: name.into(),
        built_in,
        ty: match built_in {
            Some(BuiltIn::TessLevelOuter) => Type::scalar(Base::Float).array(4),
            Some(BuiltIn::TessLevelInner) => Type::scalar(Base::Float).array(2),
            _ => per_vertex.map_or(whole, |array| &array.element).clone(),
        },
        vertices: per_vertex.map(|array| array.length),
        location: agree::location(name, group.iter().map(|declaration| declaration.location))?,
        qualifiers: first.qualifiers,
        index: first.index,
        xfb: XfbQualifiers {
            buffer: xfb("xfb_buffer", |given| given.buffer)?,
            offset: xfb("xfb_offset", |given| given.offset)?,
            stride: xfb("xfb_stride", |given| given.stride)?,
            stream: xfb("stream", |given| given.stream)?,
        },
        unused: group.iter().all(|declaration| declaration.unused),
        block: None,
        repeated: false,
    })
}

/// Applies the application's bindings to an attribute or fragment output that the compiler has not placed.
fn bind(part: &mut Part, stage: Stage, direction: Direction, bindings: &Bindings) {
    let name = part.name.as_str();
    let (location, index) = match (stage, direction) {
        (Stage::Vertex, Direction::In) => (bindings.attribute_locations.get(name), None),
        (Stage::Fragment, Direction::Out) => {
            (bindings.frag_data_locations.get(name), bindings.frag_data_indices.get(name))
        }
        _ => return,
    };
    if let (Location::Unassigned, Some(&location)) = (part.location, location) {
        part.location = Location::Assigned(location);
        part.index = index.copied().unwrap_or(part.index);
    }
}

fn split_block(block: &Part, body: &Arc<Struct>, named: bool, budget: &mut Budget, parts: &mut Vec<Part>) -> Linked {
    let element_locations = block.ty.innermost().varying_locations();
    let subscripts = budget.subscripts(&block.name, &block.ty)?;
    budget.spend(&block.name, subscripts.len() as u64 * Unroll::First.leaves(block.ty.innermost()))?;
    for (element, subscript) in (0u32..).zip(subscripts) {
        let (mut location, mut next_offset) = (block.location, block.xfb.offset);
        for member in &body.members {
            location = member.location.map_or(location, Location::Explicit);
            let offset = member.xfb.offset.or(next_offset.map(|offset| xfb_sizes::align_for(&member.ty, offset)));
            let qualified = |block_name: &str| match named {
                true => Name::from_iter([&block.name, block_name, ".", &member.name]),
                false => member.name.clone(),
            };
            let xfb_name = qualified(&subscript);
            budget.spend_name(&xfb_name)?;
            // Each element of a block array goes to the next buffer.
            let buffer = member.xfb.buffer.or(block.xfb.buffer).or(offset.map(|_| 0));
            parts.push(Part {
                name: qualified(""),
                xfb_name,
                built_in: BuiltIn::from_name(&member.name),
                ty: member.ty.clone(),
                location: advanced(location, element.saturating_mul(element_locations)),
                qualifiers: inherit(member.varying, block.qualifiers),
                xfb: XfbQualifiers {
                    buffer: buffer.map(|buffer| buffer.saturating_add(element)),
                    offset,
                    stride: member.xfb.stride.or(block.xfb.stride),
                    stream: member.xfb.stream.or(block.xfb.stream),
                },
                block: Some(body.clone()),
                repeated: element > 0,
                ..block.clone()
            });
            location = advanced(location, member.ty.varying_locations());
            next_offset = next_offset.and(offset).map(|offset| offset.saturating_add(xfb_sizes::bytes(&member.ty)));
        }
    }
    Ok(())
}

fn advanced(location: Location, by: u32) -> Location {
    match location {
        Location::Unassigned => location,
        Location::Assigned(first) => Location::Assigned(first.saturating_add(by)),
        Location::Explicit(first) => Location::Explicit(first.saturating_add(by)),
    }
}

fn inherit(member: VaryingQualifiers, block: VaryingQualifiers) -> VaryingQualifiers {
    let flag = |member: Fact<bool>, block| {
        if block == Fact::Unknown { member } else { either(member, block) }
    };
    VaryingQualifiers {
        component: member.component,
        patch: member.patch || block.patch,
        per_primitive: member.per_primitive || block.per_primitive,
        per_view: member.per_view || block.per_view,
        interpolation: member.interpolation.known().or(block.interpolation.known()).into(),
        centroid: flag(member.centroid, block.centroid),
        sample: flag(member.sample, block.sample),
        precision: member.precision.known().or(block.precision.known()).into(),
    }
}

/// The slots that the used `parts` take and, for the inputs of `reader`, its system values.
pub(super) fn slots(parts: &[Part], reader: Option<Stage>, budget: &mut Budget) -> Linked<(Slots, BuiltInSet)> {
    let (mut slots, mut system_values) = (Slots::default(), BuiltInSet::EMPTY);
    for part in parts.iter().filter(|part| !part.unused) {
        match (part.built_in, part.location.value()) {
            (Some(built_in), _) if reader.is_some_and(|stage| built_in.is_system_value(stage)) => {
                system_values.insert(built_in)
            }
            (Some(built_in), _) => slots.built_ins.insert(built_in),
            (None, Some(mut location)) => budget.expand(&part.name, &part.ty, Unroll::All, |leaf| {
                let end = location.saturating_add(leaf.ty.varying_locations());
                mark(&mut slots, &part.qualifiers, leaf.ty.innermost(), location..end.min(u64::BITS));
                location = end;
                Ok(())
            })?,
            (None, None) => {}
        }
    }
    Ok((slots, system_values))
}

/// As [`slots`], from the variables that a driver listed for `stage`, if they tell.
pub(super) fn reported_slots(variables: &[Variable], stage: Stage) -> Option<(Slots, BuiltInSet)> {
    let (mut slots, mut system_values) = (Slots::default(), BuiltInSet::EMPTY);
    for variable in variables {
        if !variable.stages.contains(stage) {
            return None;
        }
        match BuiltIn::from_name(&variable.name) {
            Some(built_in) if variable.system_value => system_values.insert(built_in),
            Some(built_in) => slots.built_ins.insert(built_in),
            None => {
                let first = variable.location?;
                let count = variable.ty.varying_locations().saturating_mul(variable.array_elements.max(1));
                mark(&mut slots, &variable.qualifiers, &variable.ty, first..first.saturating_add(count).min(u64::BITS));
            }
        }
    }
    // An empty list may only mean that the driver could not be asked, and drivers number wide attributes differently.
    (!variables.is_empty() && slots.dual_slot == 0).then_some((slots, system_values))
}

fn mark(slots: &mut Slots, qualifiers: &VaryingQualifiers, element: &Type, locations: std::ops::Range<u32>) {
    let mask = |step| locations.clone().step_by(step).fold(0, |mask, location| mask | 1u64 << location);
    let mask_if = |applies: bool| if applies { mask(1) } else { 0 };
    slots.patch |= mask_if(qualifiers.patch);
    slots.locations |= mask_if(!qualifiers.patch);
    slots.per_primitive |= mask_if(qualifiers.per_primitive);
    slots.per_view |= mask_if(qualifiers.per_view);
    if let (Type::Numeric(numeric), false) = (element, qualifiers.patch) {
        slots.half |= mask_if(numeric.base.bytes() == 2);
        slots.dual_slot |= if numeric.column_dwords() > 4 { mask(2) } else { 0 };
    }
}
