//! Gives a location to each variable, and a binding to each block, that an OpenGL program leaves
//! without one. SPIR-V has no names to link by, so the binary must carry them.
//!
//! glslang's own mapper forgets which were written, and does not reserve the locations of block
//! members.

use std::collections::HashMap;
use std::ops::Range;

use rspirv::spirv::{Decoration, Word};
use shadercache_metadata::link::{BlockKind, Location, VaryingDeclaration};
use shadercache_metadata::{Name, Stage, Type};

use super::declare::Declared;
use super::patch::Patch;

/// Completes `stages`, which are in pipeline order, and returns what each one's binary lacks.
pub(super) fn assign(stages: &mut [Declared], separable: bool) -> Result<Vec<Patch>, String> {
    let mut patches: Vec<Patch> = stages.iter().map(|_| Patch::default()).collect();
    place_uniforms(stages, &mut patches);
    bind_blocks(stages, &mut patches, BlockKind::Uniform);
    bind_blocks(stages, &mut patches, BlockKind::Storage);
    for next in 0..=stages.len() {
        let (before, after) = stages.split_at_mut(next);
        let (patches_before, patches_after) = patches.split_at_mut(next);
        let outputs = before.last_mut().zip(patches_before.last_mut());
        let inputs = after.first_mut().zip(patches_after.first_mut());
        let mut sides = [
            outputs.map(|(s, patch)| (&mut s.unit.outputs, &s.outputs, patch)),
            inputs.map(|(s, patch)| (&mut s.unit.inputs, &s.inputs, patch)),
        ];
        place_varyings(&mut sides);
        if let (Some(producer), Some(consumer)) = (before.last(), after.first()) {
            check_inputs(producer, consumer, separable)?;
        }
    }
    Ok(patches)
}

/// One kind of location or binding. Declarations of one name get one place.
#[derive(Default)]
struct Space {
    /// Sorted by their starts.
    taken: Vec<Range<u32>>,
    by_name: HashMap<Name, u32>,
}

impl Space {
    fn reserve(&mut self, range: Range<u32>) {
        let at = self.taken.partition_point(|taken| taken.start <= range.start);
        match self.taken[..at].last_mut() {
            Some(last) if last.end >= range.start => last.end = last.end.max(range.end),
            _ => self.taken.insert(at, range),
        }
    }

    fn fix(&mut self, name: &Name, first: u32, count: u32) {
        self.reserve(first..first.saturating_add(count));
        self.by_name.entry(name.clone()).or_insert(first);
    }

    /// The place that `name` has, or else the first hole that fits.
    fn place(&mut self, name: &Name, count: u32) -> u32 {
        if let Some(&first) = self.by_name.get(name) {
            return first;
        }
        let mut first = 0u32;
        for taken in &self.taken {
            if taken.start >= first.saturating_add(count) {
                break;
            }
            first = first.max(taken.end);
        }
        self.fix(name, first, count);
        first
    }
}

fn place_uniforms(stages: &mut [Declared], patches: &mut [Patch]) {
    let mut space = Space::default();
    let mut open = Vec::new();
    for (stage, declared) in stages.iter_mut().enumerate() {
        for (uniform, &id) in declared.unit.uniforms.iter_mut().zip(&declared.uniforms) {
            match uniform.location.value() {
                Some(first) => space.fix(&uniform.name, first, uniform.ty.uniform_locations()),
                None if *uniform.ty.innermost() == Type::AtomicCounter => {}
                None => open.push((stage, id, uniform)),
            }
        }
    }
    open.sort_by_key(|(_, _, uniform)| uniform.unused);
    for (stage, id, uniform) in open {
        let first = space.place(&uniform.name, uniform.ty.uniform_locations());
        uniform.location = Location::Assigned(first);
        patches[stage].set(id, Decoration::Location, first);
    }
}

fn bind_blocks(stages: &mut [Declared], patches: &mut [Patch], kind: BlockKind) {
    let mut space = Space::default();
    let mut open = Vec::new();
    for (stage, declared) in stages.iter_mut().enumerate() {
        let blocks = declared.unit.blocks.iter_mut().zip(&declared.blocks);
        for (block, &id) in blocks.filter(|(block, _)| block.kind == kind) {
            let name = Name::from(block.ty.innermost().to_string());
            let count = block.ty.dimensions().fold(1, |n, array| array.length.saturating_mul(n));
            match block.binding {
                Some(first) => space.fix(&name, first, count),
                None => open.push((stage, id, name, count, block)),
            }
        }
    }
    for (stage, id, name, count, block) in open {
        let first = space.place(&name, count);
        block.binding = Some(first);
        patches[stage].set(id, Decoration::Binding, first);
    }
}

/// One stage's outputs or the next one's inputs, with their variables and their stage's patch.
type Side<'a> = (&'a mut Vec<VaryingDeclaration>, &'a Vec<Word>, &'a mut Patch);

fn place_varyings(sides: &mut [Option<Side>; 2]) {
    let mut space = Space::default();
    let mut components = HashMap::new();
    for varying in sides.iter().flatten().flat_map(|side| side.0.iter()) {
        locations(varying).into_iter().for_each(|range| space.reserve(range));
        if let Some(first) = varying.location.value() {
            space.fix(link_name(varying), first, 0);
            components.insert(link_name(varying).clone(), varying.qualifiers.component);
        }
    }
    // What is unused goes last, where it cannot push the rest past a driver's limit.
    for unused in [false, true] {
        for (varyings, ids, patch) in sides.iter_mut().flatten() {
            for (varying, &id) in varyings.iter_mut().zip(ids.iter()) {
                if varying.unused != unused || is_built_in(varying) || !locations(varying).is_empty() {
                    continue;
                }
                let name = link_name(varying).clone();
                let first = space.place(&name, own_type(varying).varying_locations());
                varying.location = Location::Assigned(first);
                patch.set(id, Decoration::Location, first);
                if let Some(&component @ 1..) = components.get(&name) {
                    varying.qualifiers.component = component;
                    patch.set(id, Decoration::Component, component.into());
                }
            }
        }
    }
}

/// Every input that is read must have an output of the previous stage at its location.
fn check_inputs(producer: &Declared, consumer: &Declared, separable: bool) -> Result<(), String> {
    let mut written = Space::default();
    // Only stream 0 reaches the next stage.
    let outputs = producer.unit.outputs.iter().filter(|output| output.xfb.stream.unwrap_or(0) == 0);
    outputs.flat_map(locations).for_each(|range| written.reserve(range));
    for input in consumer.unit.inputs.iter().filter(|input| !input.unused) {
        let fed = |range: &Range<u32>| written.taken.iter().any(|w| w.contains(&range.start));
        let excused = separable && matches!(input.location, Location::Explicit(_));
        if !excused && !locations(input).iter().all(fed) {
            let [from, to] = [producer, consumer].map(|s| Stage::long_name(s.unit.stage));
            let name = link_name(input);
            return Err(format!("the {to} shader reads `{name}`, which is no output of the {from} shader"));
        }
    }
    Ok(())
}

fn is_built_in(varying: &VaryingDeclaration) -> bool {
    varying.name.starts_with("gl_")
}

/// The name by which two stages know a varying: for a block, the block's.
fn link_name(varying: &VaryingDeclaration) -> &Name {
    match varying.ty.innermost() {
        Type::Struct(body) if body.block => &body.name,
        _ => &varying.name,
    }
}

/// The type of one vertex's value.
fn own_type(varying: &VaryingDeclaration) -> &Type {
    let vertices = varying.ty.as_array().filter(|_| varying.per_vertex);
    vertices.map_or(&varying.ty, |array| &array.element)
}

/// The locations that a varying has so far. A block's members may each have their own.
fn locations(varying: &VaryingDeclaration) -> Vec<Range<u32>> {
    let range = |first: u32, ty: &Type| first..first.saturating_add(ty.varying_locations());
    match (varying.location.value(), varying.ty.innermost()) {
        (Some(first), _) => vec![range(first, own_type(varying))],
        (None, Type::Struct(body)) => {
            let members = body.members.iter();
            members.filter_map(|m| Some(range(m.location?, &m.ty))).collect()
        }
        (None, _) => Vec::new(),
    }
}
