//! Layout qualifiers, merged across the units of a stage.

use std::fmt::Debug;

use super::agree::either;
use super::error::Linked;
use super::limits::within;
use super::stages::{MergedStage, shader};
use super::{Limits, Qualifiers, Unit, agree};
use crate::limits::MAX_XFB_BUFFERS;
use crate::*;

pub(super) fn merge(stage: &MergedStage<'_>, limits: &Limits) -> Linked<Option<Layout>> {
    let streams = limits.vertex_streams.min(MAX_XFB_BUFFERS as u32);
    if let Some(part) = stage.outputs.iter().find(|part| part.xfb.stream.is_some_and(|stream| stream >= streams)) {
        refuse!(Layout, part.name, "is in a stream beyond the {streams} that there are");
    }
    Ok(Some(match stage.stage {
        Stage::TessControl => {
            let output_vertices = stage.required("vertices", |given| given.output_vertices)?;
            within("vertices", output_vertices.into(), "patch vertices", limits.patch_vertices)?;
            Layout::TessControl(TessControlLayout { output_vertices })
        }
        Stage::TessEvaluation => Layout::TessEvaluation(stage.tess_evaluation()?),
        Stage::Geometry => return Ok(stage.geometry(streams)?.map(Layout::Geometry)),
        Stage::Fragment => Layout::Fragment(stage.fragment()?),
        Stage::Compute | Stage::Task => Layout::Workgroup(stage.workgroup()?),
        Stage::Mesh => Layout::Mesh(MeshLayout {
            workgroup: stage.workgroup()?,
            primitive: stage.required("output primitive", |given| given.output_primitive)?,
            max_vertices: stage.required("max_vertices", |given| given.max_vertices)?,
            max_primitives: stage.required("max_primitives", |given| given.max_primitives)?,
        }),
        _ => return Ok(None),
    }))
}

impl MergedStage<'_> {
    fn qualifiers(&self) -> impl Iterator<Item = &Qualifiers> {
        self.units.iter().map(|unit| &unit.qualifiers)
    }

    fn optional<T: PartialEq + Debug>(&self, name: &str, get: impl Fn(&Qualifiers) -> Option<T>) -> Linked<Option<T>> {
        agree::unanimous(self.qualifiers().map(get))
            .or_else(|(a, b)| refuse!(Layout, name, "is {a:?} in one {} and {b:?} in another", shader(self.stage)))
    }

    fn required<T: PartialEq + Debug>(&self, name: &str, get: impl Fn(&Qualifiers) -> Option<T>) -> Linked<T> {
        match self.optional(name, get)? {
            Some(value) => Ok(value),
            None => refuse!(Layout, name, "must be declared by some {}", shader(self.stage)),
        }
    }

    fn any(&self, get: impl Fn(&Qualifiers) -> bool) -> bool {
        self.qualifiers().any(get)
    }

    fn tess_evaluation(&self) -> Linked<TessEvaluationLayout> {
        let mode = |given: &Qualifiers| given.input_primitive;
        Ok(TessEvaluationLayout {
            primitive: match self.dialect() {
                Dialect::Vulkan => self.optional("primitive mode", mode)?.into(),
                _ => Fact::Known(self.required("primitive mode", mode)?),
            },
            spacing: self.optional("spacing", |given| given.spacing)?.unwrap_or_default(),
            winding: self.optional("winding", |given| given.winding)?.unwrap_or_default(),
            point_mode: self.any(|given| given.point_mode),
        })
    }

    fn geometry(&self, streams: u32) -> Linked<Option<GeometryLayout>> {
        // Before GLSL 1.50 the application sets these through the API.
        if self.version() < 150 && !self.any(|given| given.input_primitive.is_some()) {
            return Ok(None);
        }
        let layout = GeometryLayout {
            input: self.required("input primitive", |given| given.input_primitive)?,
            output: self.required("output primitive", |given| given.output_primitive)?,
            max_vertices: self.required("max_vertices", |given| given.max_vertices)?,
            invocations: self.optional("invocations", |given| given.invocations)?.unwrap_or(1),
        };
        let highest = self.info.usage.streams.known().and_then(u32::checked_ilog2).unwrap_or(0);
        if highest >= streams {
            refuse!(Layout, "EmitStreamVertex", "names stream {highest}, but there are only {streams}");
        }
        if highest > 0 && layout.output != Primitive::Points {
            refuse!(Layout, "EmitStreamVertex", "names stream {highest}, which needs points as the output primitive");
        }
        Ok(Some(layout))
    }

    fn fragment(&self) -> Linked<FragmentLayout> {
        let frag_coord = self.optional(BuiltIn::FragCoord.name(), |given| given.frag_coord)?;
        let uses_undeclared = |unit: &&Unit| {
            unit.qualifiers.frag_coord.is_none()
                && unit.inputs.iter().any(|input| input.name == BuiltIn::FragCoord.name() && !input.unused)
        };
        if frag_coord.is_some() && self.units.iter().any(uses_undeclared) {
            refuse!(
                Layout,
                BuiltIn::FragCoord,
                "is redeclared in one fragment shader, and used without that in another"
            );
        }
        let frag_coord = frag_coord.unwrap_or_default();
        let post_depth_coverage = self.any(|given| given.post_depth_coverage);
        let read = self.inputs.iter().filter(|part| !part.unused && part.built_in.is_none());
        let sample_qualifier = read.map(|part| part.qualifiers.sample).fold(Fact::Known(false), either);
        let system_values = self.info.system_values.known().unwrap_or_default();
        let per_sample = system_values.contains(BuiltIn::SampleId) || system_values.contains(BuiltIn::SamplePosition);
        Ok(FragmentLayout {
            early_fragment_tests: Fact::Known(post_depth_coverage || self.any(|given| given.early_fragment_tests)),
            origin_upper_left: Fact::Known(frag_coord.origin_upper_left),
            pixel_center_integer: Fact::Known(frag_coord.pixel_center_integer),
            inner_coverage: Fact::Known(self.any(|given| given.inner_coverage)),
            post_depth_coverage: Fact::Known(post_depth_coverage),
            depth_layout: Fact::Known(self.optional(BuiltIn::FragDepth.name(), |given| given.depth_layout)?),
            interlocks: Fact::Known(self.qualifiers().flat_map(|given| given.interlocks.iter()).collect()),
            blends: Fact::Known(self.qualifiers().flat_map(|given| given.blends.iter()).collect()),
            sample_qualifier,
            sample_shading: either(sample_qualifier, Fact::Known(per_sample)),
            dual_source: Fact::Known(self.outputs.iter().any(|part| part.index == 1 && !part.unused)),
        })
    }

    fn workgroup(&self) -> Linked<Workgroup> {
        let fixed = |given: &Qualifiers| given.local_size;
        let size = if self.stage == Stage::Compute && self.any(|given| given.local_size_variable) {
            if self.any(|given| given.local_size.is_some()) {
                refuse!(Layout, "local_size_variable", "cannot be combined with a fixed local size");
            }
            None
        } else {
            Some(self.required("local_size", fixed)?)
        };
        let ids = |given: &Qualifiers| Some(given.local_size_ids).filter(|ids| ids.iter().any(Option::is_some));
        let size_ids = self.optional("local_size_id", ids)?;
        let group = self.optional("derivative group", |given| given.derivative_group)?;
        match (group, size.filter(|_| size_ids.is_none())) {
            (Some(DerivativeGroup::Quads), Some([x, y, _])) if x % 2 != 0 || y % 2 != 0 => {
                refuse!(Layout, "derivative_group_quads", "needs an even local size in x and y, not {x} by {y}")
            }
            (Some(DerivativeGroup::Linear), Some([x, y, z])) if x.wrapping_mul(y).wrapping_mul(z) % 4 != 0 => {
                refuse!(Layout, "derivative_group_linear", "needs a multiple of 4 invocations, not {x} by {y} by {z}")
            }
            _ => Ok(Workgroup { size, size_ids: size_ids.unwrap_or_default(), derivative_group: Fact::Known(group) }),
        }
    }
}
