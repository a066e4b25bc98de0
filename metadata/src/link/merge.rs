//! Merges the units of one stage.

use super::agree::{both, either};
use super::error::Linked;
use super::expand::Budget;
use super::limits::within;
use super::stages::{MergedStage, shader};
use super::varyings::{self, Direction, Part};
use super::{Limits, Unit, layout};
use crate::*;

impl<'u> MergedStage<'u> {
    /// `units` has at least one, and all are of one stage.
    pub fn new(units: &'u [&'u Unit], state: &ApiState, limits: &Limits, budget: &mut Budget) -> Linked<Self> {
        let stage = units[0].stage;
        if units.iter().all(|unit| unit.lacks_main) {
            refuse!(Stages, shader(stage), "has no main function");
        }
        let inputs = varyings::parts(units, Direction::In, state, budget)?;
        let outputs = varyings::parts(units, Direction::Out, state, budget)?;
        let (inputs_read, system_values) = varyings::slots(&inputs, Some(stage), budget)?;
        let distances = |built_in| {
            let parts = if stage == Stage::Fragment { &inputs } else { &outputs };
            let part = parts.iter().find(|part| part.built_in == Some(built_in) && !part.unused);
            part.and_then(|part| part.ty.as_array()).map_or(0, |array| array.length)
        };
        let (clip, cull) = (distances(BuiltIn::ClipDistance), distances(BuiltIn::CullDistance));
        let limit = limits.clip_and_cull_distances.min(u8::MAX.into());
        within("gl_ClipDistance", u64::from(clip) + u64::from(cull), "distances with gl_CullDistance", limit)?;
        let info = StageInfo {
            layout: Fact::Unknown,
            inputs_read: Fact::Known(inputs_read),
            outputs_written: Fact::Known(varyings::slots(&outputs, None, budget)?.0),
            system_values: Fact::Known(system_values),
            clip_distances: Fact::Known(clip as u8),
            cull_distances: Fact::Known(cull as u8),
            usage: units.iter().map(|unit| unit.usage).reduce(merge_usage).unwrap_or_default(),
            label: units[0].label.clone(),
            source_key: None,
        };
        let mut merged = Self { stage, units, info, inputs, outputs };
        merged.check_built_in_outputs()?;
        merged.info.layout = layout::merge(&merged, limits)?.into();
        merged.size_per_vertex_arrays(limits)?;
        Ok(merged)
    }

    fn check_built_in_outputs(&self) -> Linked {
        let written = self.info.outputs_written.known().unwrap_or_default().built_ins;
        let exclusive = [
            (BuiltIn::ClipVertex, BuiltIn::ClipDistance),
            (BuiltIn::ClipVertex, BuiltIn::CullDistance),
            (BuiltIn::FragColor, BuiltIn::FragData),
        ];
        if let Some((a, b)) = exclusive.into_iter().find(|&(a, b)| written.contains(a) && written.contains(b)) {
            refuse!(BuiltIns, a, "and {b} cannot both be written by the {}", shader(self.stage));
        }
        let old = self.dialect() == Dialect::Desktop && self.version() < 140;
        if old && self.stage == Stage::Vertex && !written.contains(BuiltIn::Position) {
            refuse!(BuiltIns, BuiltIn::Position, "must be written by the vertex shader before GLSL 1.40");
        }
        Ok(())
    }

    /// Sizes the per-vertex arrays that were left unsized, and checks those that the layout fixes.
    fn size_per_vertex_arrays(&mut self, limits: &Limits) -> Linked {
        let patch = (self.dialect() != Dialect::Vulkan).then_some(limits.patch_vertices);
        // Only a first stage lists its inputs, so an evaluation shader here has no control shader before it.
        let (parts, vertices, exact) = match self.info.layout.known() {
            Some(Layout::Geometry(layout)) => (&mut self.inputs, Some(layout.input.vertices()), true),
            Some(Layout::TessEvaluation(_)) => (&mut self.inputs, patch, false),
            Some(Layout::TessControl(layout)) => {
                size_arrays(&mut self.inputs, patch, false)?;
                (&mut self.outputs, Some(layout.output_vertices), true)
            }
            _ => return Ok(()),
        };
        size_arrays(parts, vertices, exact)
    }
}

fn size_arrays(parts: &mut [Part], vertices: Option<u32>, exact: bool) -> Linked {
    let Some(vertices) = vertices else {
        return Ok(());
    };
    for part in parts {
        match part.vertices {
            Some(0) => part.vertices = Some(vertices),
            Some(declared) if exact && declared != vertices && part.built_in.is_none() => {
                refuse!(Layout, part.name, "has {declared} elements, but the layout gives {vertices} vertices")
            }
            _ => {}
        }
    }
    Ok(())
}

fn merge_usage(a: Usage, b: Usage) -> Usage {
    macro_rules! merged {
        (flags: $($flag:ident)*; masks: $($mask:ident)*; sizes: $($size:ident)*) => {
            Usage {
                $($flag: either(a.$flag, b.$flag),)*
                $($mask: both(a.$mask, b.$mask, |a, b| a | b),)*
                $($size: both(a.$size, b.$size, Ord::max),)*
            }
        };
    }
    merged! {
        flags: discard texture_gather writes_memory control_barrier memory_barrier end_primitive framebuffer_fetch
            viewport_relative_layer window_space_position edge_flag;
        masks: streams outputs_read patch_outputs_read indirect_inputs indirect_outputs cross_invocation_inputs
            cross_invocation_outputs view_mask float_controls;
        sizes: shared_bytes task_payload_bytes subgroup_size
    }
}
