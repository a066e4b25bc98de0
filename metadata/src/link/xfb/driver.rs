//! The output records behind the varyings and buffers that a driver reported.

use std::collections::{BTreeSet, HashMap};

use super::*;
use crate::query::split_subscript;

pub(in crate::link) fn from_driver(
    program: &Program,
    mut reported: Vec<XfbVarying>,
    mut buffers: Vec<XfbBuffer>,
    state: &ApiState,
    budget: &mut Budget,
) -> Linked<Option<Xfb>> {
    let wanted = !reported.is_empty() || !state.xfb_varyings.is_empty();
    let Some(linked) = program.stage_set().xfb_stage().and_then(|stage| program.stage(stage)).filter(|_| wanted) else {
        return Ok(None);
    };
    let only_stream_zero = linked.stage != Stage::Geometry
        || linked.info.usage.streams.known().is_some_and(|streams| streams <= 1)
        || matches!(linked.info.layout, Fact::Known(Layout::Geometry(layout)) if layout.output != Primitive::Points);
    let stream = only_stream_zero.then_some(0).into();
    // GL shows a stage's outputs only when no stage follows it.
    let visible = program.outputs.iter().filter(|output| output.stages.contains(linked.stage));
    let visible: HashMap<_, _> = visible.map(|output| (output.name.as_str(), output)).collect();
    let source = |name: &str| match BuiltIn::from_name(name) {
        Some(built_in) => Some(XfbSource { built_in: Some(built_in), ..XfbSource::default() }),
        None => visible.get(name).and_then(|output| {
            Some(XfbSource { built_in: None, slot: output.location?, component: output.qualifiers.component })
        }),
    };
    let capture = |varying: &XfbVarying| {
        let element = split_subscript(&varying.name).filter(|_| source(&varying.name).is_none());
        let (variable, first_element) = element.unwrap_or((&varying.name, 0));
        let XfbVarying { name, ty, size, offset, .. } = varying.clone();
        Capture {
            name,
            ty,
            size,
            offset: offset.unwrap_or(0),
            stream,
            source: source(variable),
            first_element,
            ..Capture::default()
        }
    };
    let mut captures: Vec<_> = reported.iter().map(capture).collect();

    if buffers.is_empty() {
        lay_out(&mut captures, state.xfb_mode);
        buffers = active_buffers(&captures);
        if reported.iter().all(|varying| varying.buffer.is_none()) {
            reported = varyings(&captures, &buffers);
        }
    } else {
        buffers.iter_mut().for_each(|buffer| buffer.stream = stream);
        // Drivers differ on whether the index counts empty buffers, but its order is that of the bindings.
        let indices: BTreeSet<_> =
            reported.iter().filter(|varying| varying.ty != Type::Void).map(|varying| varying.buffer).collect();
        let bindings: HashMap<_, _> = indices.into_iter().zip(buffers.iter().map(|buffer| buffer.binding)).collect();
        for (capture, varying) in captures.iter_mut().zip(&reported).filter(|(capture, _)| !capture.is_marker()) {
            let Some(&binding) = bindings.get(&varying.buffer) else {
                refuse!(Malformed, varying.name, "is in none of the active transform feedback buffers");
            };
            capture.binding = binding;
        }
    }
    Ok(Some(Xfb {
        stage: linked.stage,
        api_mode: state.xfb_mode,
        api_varyings: state.xfb_varyings.clone(),
        declared_strides: Fact::Unknown,
        outputs: outputs(&captures, budget)?,
        varyings: reported,
        buffers,
    }))
}
