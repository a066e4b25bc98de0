//! A program as tables for people.

#[macro_use]
mod table;

mod stage;
mod types;

use std::fmt::{Display, Formatter, Result};

use crate::*;
pub(crate) use table::Printable;
use table::{blank_or, flags, joined, span, table};
use types::{declared_type, uniform_type};

/// A default value is cut after this many words.
const SHOWN_WORDS: usize = 8;

/// Tables of everything that the program has. Control characters in names and in the log print as escapes.
impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let version = self.glsl_version.known().map_or("of unknown version".into(), |version| version.to_string());
        let separable = if self.separable { ", separable" } else { "" };
        writeln!(f, "Program: {} GLSL {version}{separable}; stages: {}", self.dialect, self.stage_set())?;
        if let Some(ProgramBinary { format, data }) = &self.binary {
            writeln!(f, "Binary: {data:?}, format {format:#06x}")?;
        }
        if !self.driver_section.is_empty() {
            writeln!(f, "Driver section: {:?}", self.driver_section)?;
        }
        if self.interface_unknown {
            writeln!(f, "Its interface is unknown, so these lists may lack anything.")?;
        }
        variables(f, "Inputs", &self.inputs)?;
        variables(f, "Outputs", &self.outputs)?;
        self.print_vulkan(f)?;
        self.print_default_block(f)?;
        self.print_blocks(f)?;
        self.xfb.iter().try_for_each(|xfb| print_xfb(f, xfb))?;
        self.print_bindings(f)?;
        self.stages.iter().try_for_each(|linked| stage::print(f, self, linked))?;
        table(f, "Info log", [""], self.info_log.lines().map(|line| row![line]))
    }
}

fn variables(f: &mut Formatter<'_>, title: &str, variables: &[Variable]) -> Result {
    let rows = variables.iter().map(|variable| {
        let given = variable.qualifiers;
        let qualifiers = [
            blank_or(given.interpolation.known().filter(|&kind| kind != Interpolation::Smooth)),
            blank_or(given.precision.known()),
            flags([
                (given.centroid == Fact::Known(true), "centroid"),
                (given.sample == Fact::Known(true), "sample"),
                (given.patch, "patch"),
                (given.per_primitive, "per-primitive"),
                (given.per_view, "per-view"),
                (variable.system_value, "system value"),
            ]),
        ];
        row![
            variable.name,
            declared_type(&variable.ty, variable.array_elements, false),
            blank_or(variable.location),
            blank_or(Some(given.component).filter(|&component| component > 0)),
            blank_or(variable.index.filter(|&index| index > 0)),
            joined(" ", qualifiers),
        ]
    });
    table(f, title, ["name", "type", "location", "component", "index", "qualifiers"], rows)
}

fn uniform_notes(uniform: &Uniform) -> String {
    let marks = flags([
        (uniform.bindless == Fact::Known(true), "bindless"),
        (uniform.row_major, "row_major"),
        (uniform.hidden, "hidden"),
    ]);
    joined(" ", [marks, blank_or(uniform.memory.known()), blank_or(uniform.format.known().flatten())])
}

fn default_value(uniform: &Uniform) -> String {
    let Type::Numeric(Numeric { base, .. }) = uniform.ty else {
        return String::new();
    };
    if uniform.default_value.is_empty() {
        return String::new();
    }
    let len = (uniform.ty.value_slots() as usize).saturating_mul(uniform.elements() as usize);
    let word = |index: usize| uniform.default_value.get(index).copied().unwrap_or(0);
    let wide = |index: usize| u64::from(word(index + 1)) << 32 | u64::from(word(index));
    let values = (0..len.min(SHOWN_WORDS)).step_by(if base.bytes() == 8 { 2 } else { 1 }).map(|index| match base {
        Base::Float => format!("{:?}", f32::from_bits(word(index))),
        Base::Double => format!("{:?}", f64::from_bits(wide(index))),
        Base::Int => (word(index) as i32).to_string(),
        Base::Uint => word(index).to_string(),
        Base::Int64 => (wide(index) as i64).to_string(),
        Base::Uint64 => wide(index).to_string(),
        Base::Bool => (word(index) != 0).to_string(),
        _ => format!("{:#x}", word(index)),
    });
    joined(" ", values.chain((len > SHOWN_WORDS).then(|| "...".into())))
}

impl Program {
    fn print_default_block(&self, f: &mut Formatter<'_>) -> Result {
        let listed = |uniform: &&Uniform| {
            uniform.block.is_none() && uniform.atomic_buffer.is_none() && !matches!(uniform.ty, Type::Subroutine(_))
        };
        let rows = self.uniforms.iter().filter(listed).map(|uniform| {
            row![
                uniform.name,
                uniform_type(uniform),
                blank_or(uniform.location.map(|first| span(first, uniform.elements()))),
                blank_or(uniform.value_slot),
                blank_or(uniform.binding),
                uniform.stages,
                joined(" ", uniform.opaque.iter().map(|opaque| format!("{}:{}", opaque.stage, opaque.index))),
                uniform_notes(uniform),
                default_value(uniform),
            ]
        });
        let headings =
            ["name", "type", "location", "slot", "binding", "stages", "opaque index", "qualifiers", "default"];
        table(f, "Uniforms", headings, rows)?;
        let inactive = self.locations.iter().filter(|range| range.uniform.is_none());
        let inactive = joined(" ", inactive.map(|range| span(range.first, range.count)));
        if !inactive.is_empty() {
            writeln!(f, "\nInactive explicit locations: {inactive}")?;
        }
        Ok(())
    }

    fn print_blocks(&self, f: &mut Formatter<'_>) -> Result {
        let lists = [
            ("uniform", &self.uniform_blocks),
            ("storage", &self.storage_blocks),
            ("push constant", &self.push_constants),
            ("shader record", &self.shader_records),
        ];
        let blocks = lists
            .iter()
            .flat_map(|(kind, blocks)| blocks.iter().enumerate().map(move |(index, block)| (kind, index, block)));
        let rows = blocks.map(|(kind, index, block)| {
            let packing = blank_or(block.declaration.get().and_then(|body| body.packing.known()));
            let writable = flags([(block.writable == Fact::Known(true), "writable")]);
            row![block.name, kind, index, block.binding, block.size, block.stages, joined(" ", [packing, writable])]
        });
        table(f, "Blocks", ["name", "kind", "index", "binding", "bytes", "stages", "qualifiers"], rows)?;

        let nonzero = |value: Option<u32>| blank_or(value.filter(|&value| value > 0));
        let members = self.uniforms.iter().filter_map(|uniform| Some((self.block(uniform.block?)?, uniform)));
        let rows = members.map(|(block, member)| {
            let top = (member.top_level_array_stride > 0).then(|| match member.top_level_array_size {
                0 => format!("unsized, stride {}", member.top_level_array_stride),
                size => format!("{size}, stride {}", member.top_level_array_stride),
            });
            // A block's name repeats on each row, so a very long one is cut.
            let block: String = block.name.chars().take(48).collect();
            let (array, matrix) = (nonzero(member.array_stride), nonzero(member.matrix_stride));
            row![
                block,
                member.name,
                uniform_type(member),
                blank_or(member.offset),
                array,
                matrix,
                blank_or(top),
                uniform_notes(member)
            ]
        });
        let headings =
            ["block", "name", "type", "offset", "array stride", "matrix stride", "top-level array", "qualifiers"];
        table(f, "Block members", headings, rows)?;

        let counters =
            self.uniforms.iter().filter_map(|uniform| Some((&self.atomic_buffers[uniform.atomic_buffer?], uniform)));
        let rows = counters.map(|(buffer, counter)| {
            row![
                counter.name,
                uniform_type(counter),
                buffer.binding,
                blank_or(counter.offset),
                buffer.size,
                counter.stages
            ]
        });
        table(f, "Atomic counters", ["name", "type", "binding", "offset", "buffer bytes", "stages"], rows)
    }

    fn print_vulkan(&self, f: &mut Formatter<'_>) -> Result {
        let rows = self.descriptors.iter().map(|descriptor| {
            let Descriptor { name, set, binding, kind, count, stages, input_attachment_index, .. } = descriptor;
            let count = if *count == 0 { "runtime".into() } else { count.to_string() };
            let stages = if stages.is_empty() { "unused".into() } else { stages.to_string() };
            row![set, binding, name, kind, count, blank_or(*input_attachment_index), stages]
        });
        table(f, "Descriptors", ["set", "binding", "name", "type", "count", "attachment", "stages"], rows)?;
        let rows =
            self.specialization_constants.iter().map(|SpecializationConstant { name, id, base, default_bits }| {
                let default_value = default_value(&Uniform {
                    ty: Type::scalar(*base),
                    default_value: vec![*default_bits as u32, (default_bits >> 32) as u32],
                    ..Uniform::default()
                });
                row![id, name, base, default_value]
            });
        table(f, "Specialization constants", ["id", "name", "type", "default"], rows)
    }

    fn print_bindings(&self, f: &mut Formatter<'_>) -> Result {
        let Bindings { attribute_locations, frag_data_locations, frag_data_indices } = &self.bindings;
        let maps = [
            ("attribute", attribute_locations),
            ("frag data", frag_data_locations),
            ("frag data index", frag_data_indices),
        ];
        let rows =
            maps.into_iter().flat_map(|(kind, map)| map.iter().map(move |(name, value)| row![name, kind, value]));
        table(f, "Bindings asked for", ["name", "kind", "value"], rows)
    }
}

fn print_xfb(f: &mut Formatter<'_>, xfb: &Xfb) -> Result {
    let title = format!("Transform feedback from the {} shader", xfb.stage.long_name());
    let rows = xfb.varyings.iter().map(|varying| {
        let ty = blank_or(Some(&varying.ty).filter(|ty| **ty != Type::Void));
        row![varying.name, ty, varying.size, blank_or(varying.buffer), blank_or(varying.offset)]
    });
    table(f, title, ["name", "type", "size", "buffer index", "offset"], rows)?;
    let rows = xfb
        .buffers
        .iter()
        .map(|buffer| row![buffer.binding, 4 * u64::from(buffer.stride_dwords), buffer.varying_count, buffer.stream]);
    table(f, "Transform feedback buffers", ["binding", "stride", "varyings", "stream"], rows)?;
    let rows = xfb.outputs.iter().map(|output| {
        let source = output.source.known().map_or("unknown".into(), |XfbSource { built_in, slot, component }| {
            let swizzle: String = "xyzw".chars().skip(component.into()).take(output.components.into()).collect();
            match (built_in, slot) {
                (None, _) => format!("location {slot}.{swizzle}"),
                (Some(built_in), 0) => format!("{built_in}.{swizzle}"),
                (Some(built_in), _) => format!("{built_in}+{slot}.{swizzle}"),
            }
        });
        row![source, output.components, output.buffer, 4 * u64::from(output.offset_dwords)]
    });
    table(f, "Transform feedback outputs", ["source", "components", "binding", "offset"], rows)
}
