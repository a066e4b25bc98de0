//! The tables of one stage.

use std::fmt::{Formatter, Result};

use super::table::{blank_or, flags, joined, span, table};
use super::types::uniform_type;
use crate::*;

pub(super) fn print(f: &mut Formatter<'_>, program: &Program, linked: &LinkedStage) -> Result {
    let (stage, info) = (linked.stage.long_name(), &linked.info);
    let size = |binary: &Binary| blank_or((!binary.is_empty()).then(|| format!("{binary:?}")));
    let nonzero = |value: Fact<u32>| blank_or(value.known().filter(|&value| value > 0));
    let slots = |slots: Fact<Slots>| slots.known().map_or("unknown".into(), describe_slots);
    let indices = |ids: &[Id<Block>]| joined(" ", ids.iter().map(|id| id.index()));
    let facts = [
        ("label", info.label.to_string()),
        ("source key", blank_or(info.source_key)),
        ("binary", size(&linked.binary)),
        ("driver section", size(&linked.driver_section)),
        ("layout", blank_or(info.layout.get().map(describe_layout))),
        ("reads", slots(info.inputs_read)),
        ("system values", blank_or(info.system_values.known())),
        ("writes", slots(info.outputs_written)),
        ("clip distances", blank_or(info.clip_distances.known().filter(|&count| count > 0))),
        ("cull distances", blank_or(info.cull_distances.known().filter(|&count| count > 0))),
        ("streams", blank_or(info.usage.streams.known().filter(|&mask| mask > 1).map(|mask| runs(mask.into())))),
        ("shared bytes", nonzero(info.usage.shared_bytes)),
        ("task payload bytes", nonzero(info.usage.task_payload_bytes)),
        ("uses", describe_usage(&info.usage)),
        ("uniform blocks", indices(&linked.uniform_blocks)),
        ("storage blocks", indices(&linked.storage_blocks)),
    ];
    let rows = facts.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| row![name, value]);
    table(f, format_args!("The {stage} shader"), ["", ""], rows)?;

    let samplers = [("sampler", &linked.samplers), ("bindless sampler", &linked.bindless_samplers)]
        .into_iter()
        .flat_map(|(kind, slots)| {
            slots
                .iter()
                .enumerate()
                .map(move |(index, slot)| row![kind, index, blank_or(slot.unit), Type::Sampler(slot.target)])
        });
    let images = [("image", &linked.images), ("bindless image", &linked.bindless_images)].into_iter().flat_map(
        |(kind, slots)| {
            slots.iter().enumerate().map(move |(index, slot)| {
                let access = if slot.access == Fact::Known(MemorySet::EMPTY) {
                    "read-write".into()
                } else {
                    slot.access.to_string()
                };
                row![kind, index, blank_or(slot.unit), access]
            })
        },
    );
    let headings = ["table", "index", "unit", "type or access"];
    table(f, format_args!("Samplers and images of the {stage} shader"), headings, samplers.chain(images))?;

    let rows = linked.subroutines.iter().map(|function| {
        row![function.index, function.name, blank_or(function.types.get().map(|types| joined(" ", types)))]
    });
    table(f, format_args!("Subroutines of the {stage} shader"), ["index", "name", "types"], rows)?;
    let active = linked.subroutine_uniforms.iter().map(|entry| {
        let uniform = &program.uniforms[entry.uniform];
        let location = blank_or(uniform.location.map(|first| span(first, uniform.elements())));
        row![uniform.name, uniform_type(uniform), location, joined(" ", &entry.compatible)]
    });
    let inactive = linked.subroutine_locations.iter().filter(|range| range.uniform.is_none());
    let inactive = inactive.map(|range| row!["(inactive)", "", span(range.first, range.count), ""]);
    let headings = ["name", "type", "location", "compatible"];
    table(f, format_args!("Subroutine uniforms of the {stage} shader"), headings, active.chain(inactive))
}

/// The set bits of a mask: `0-2 5`.
fn runs(mask: u64) -> String {
    let bits: Vec<u32> = (0..u64::BITS).filter(|bit| mask >> bit & 1 != 0).collect();
    joined(" ", bits.chunk_by(|a, b| a + 1 == *b).map(|run| span(run[0], run.len() as u32)))
}

fn describe_slots(slots: Slots) -> String {
    let masks = [
        ("locations", slots.locations),
        ("patch", slots.patch),
        ("dual-slot", slots.dual_slot),
        ("16-bit", slots.half),
        ("per-primitive", slots.per_primitive),
        ("per-view", slots.per_view),
    ];
    let masks = masks.into_iter().filter(|(_, mask)| *mask != 0).map(|(kind, mask)| format!("{kind} {}", runs(mask)));
    joined("; ", masks.chain([slots.built_ins.to_string()]))
}

/// The names of the facts that are true, then of those that are unknown unless all are.
fn facts<const N: usize>(facts: [(Fact<bool>, &str); N]) -> String {
    let having = |value| flags(facts.map(|(fact, name)| (fact == value, name)));
    let unknown = Some(having(Fact::Unknown)).filter(|names| !names.is_empty());
    match unknown {
        _ if facts.iter().all(|(fact, _)| *fact == Fact::Unknown) => "unknown".into(),
        Some(names) => joined(" ", [having(Fact::Known(true)), format!("(unknown: {names})")]),
        None => having(Fact::Known(true)),
    }
}

fn describe_usage(usage: &Usage) -> String {
    facts([
        (usage.discard, "discard"),
        (usage.texture_gather, "texture_gather"),
        (usage.writes_memory, "memory_writes"),
        (usage.control_barrier, "control_barrier"),
        (usage.memory_barrier, "memory_barrier"),
        (usage.end_primitive, "end_primitive"),
        (usage.framebuffer_fetch, "framebuffer_fetch"),
    ])
}

fn describe_workgroup(workgroup: &Workgroup) -> String {
    let size = workgroup.size.map_or("variable".into(), |size| {
        let dimension =
            |(size, id): (u32, Option<u32>)| id.map_or(size.to_string(), |id| format!("{size} (constant {id})"));
        joined(" x ", size.into_iter().zip(workgroup.size_ids).map(dimension))
    });
    let derivatives = workgroup.derivative_group.known().flatten().map(|group| format!(", {group} derivatives"));
    format!("local size {size}{}", blank_or(derivatives))
}

fn describe_layout(layout: &Layout) -> String {
    match layout {
        Layout::TessControl(layout) => format!("{} vertices", layout.output_vertices),
        Layout::TessEvaluation(TessEvaluationLayout { primitive, spacing, winding, point_mode }) => {
            format!("{primitive}, {spacing}, {winding}{}", if *point_mode { ", point_mode" } else { "" })
        }
        Layout::Geometry(GeometryLayout { input, output, max_vertices, invocations }) => {
            format!("{input} to {output}, max_vertices {max_vertices}, invocations {invocations}")
        }
        Layout::Workgroup(workgroup) => describe_workgroup(workgroup),
        Layout::Mesh(MeshLayout { workgroup, primitive, max_vertices, max_primitives }) => {
            let workgroup = describe_workgroup(workgroup);
            format!("{workgroup}, {primitive}, max_vertices {max_vertices}, max_primitives {max_primitives}")
        }
        Layout::Fragment(layout) => {
            let switches = facts([
                (layout.early_fragment_tests, "early_fragment_tests"),
                (layout.origin_upper_left, "origin_upper_left"),
                (layout.pixel_center_integer, "pixel_center_integer"),
                (layout.inner_coverage, "inner_coverage"),
                (layout.post_depth_coverage, "post_depth_coverage"),
                (layout.sample_shading, "sample_shading"),
                (layout.dual_source, "dual_source"),
            ]);
            let depth = blank_or(layout.depth_layout.known().flatten());
            joined(" ", [depth, blank_or(layout.interlocks.known()), blank_or(layout.blends.known()), switches])
        }
    }
}
