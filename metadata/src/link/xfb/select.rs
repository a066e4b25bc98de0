//! What is captured, by the shader's qualifiers or else by the application's names.

use std::collections::{HashMap, HashSet};

use super::*;
use crate::limits::MAX_XFB_BUFFERS;
use crate::link::Limits;
use crate::link::expand::{Leaf, Step, Unroll};
use crate::link::limits::within;
use crate::link::stages::MergedStage;
use crate::link::varyings::Part;
use crate::query::split_subscript;

type Strides = [u32; MAX_XFB_BUFFERS];

pub(in crate::link) fn from_declarations(
    stages: &[MergedStage<'_>],
    state: &ApiState,
    limits: &Limits,
    budget: &mut Budget,
) -> Linked<Option<Xfb>> {
    // Strides must agree in every stage, though only the last one's are used.
    stages.iter().try_for_each(|stage| declared_strides(stage, limits).map(drop))?;
    let last = stages.iter().map(|stage| stage.stage).collect::<StageSet>().xfb_stage();
    let Some(stage) = stages.iter().find(|stage| Some(stage.stage) == last) else {
        return match state.xfb_varyings.first() {
            Some(name) => {
                refuse!(TransformFeedback, name, "needs a vertex, tessellation evaluation or geometry shader")
            }
            None => Ok(None),
        };
    };
    let strides = declared_strides(stage, limits)?;
    let has_qualifier = |part: &Part| part.xfb.buffer.or(part.xfb.offset).or(part.xfb.stride).is_some();
    let (captures, buffers) = if strides != Strides::default() || stage.outputs.iter().any(has_qualifier) {
        by_qualifiers(&stage.outputs, &strides, limits, budget)?
    } else if state.xfb_varyings.is_empty() {
        return Ok(None);
    } else {
        let captures = by_names(&stage.outputs, state, limits, budget)?;
        let buffers = active_buffers(&captures);
        (captures, buffers)
    };
    for capture in captures.iter().filter(|capture| !capture.is_marker()) {
        if buffers.iter().any(|buffer| buffer.binding == capture.binding && buffer.stream != capture.stream) {
            refuse!(
                TransformFeedback,
                capture.name,
                "shares buffer {} with a varying of another stream",
                capture.binding
            );
        }
    }
    Ok(Some(Xfb {
        stage: stage.stage,
        api_mode: state.xfb_mode,
        api_varyings: state.xfb_varyings.clone(),
        declared_strides: Fact::Known(strides),
        varyings: varyings(&captures, &buffers),
        outputs: outputs(&captures, budget)?,
        buffers,
    }))
}

fn check_binding(subject: &str, binding: u32, limits: &Limits) -> Linked<usize> {
    let buffers = limits.xfb_buffers.min(MAX_XFB_BUFFERS as u32);
    if binding >= buffers {
        refuse!(TransformFeedback, subject, "is in buffer {binding}, but there are only {buffers}");
    }
    Ok(binding as usize)
}

fn check_interleaved(subject: &str, end: u32, limits: &Limits) -> Linked {
    within(subject, (end / 4).into(), "interleaved transform feedback components", limits.xfb_interleaved_components)
}

fn declared_strides(stage: &MergedStage<'_>, limits: &Limits) -> Linked<Strides> {
    let global = stage.units.iter().flat_map(|unit| &unit.qualifiers.xfb_strides);
    let global = global.map(|&(binding, stride)| ("xfb_stride", binding, stride));
    let own =
        stage.outputs.iter().filter_map(|part| Some((&*part.xfb_name, part.xfb.buffer.unwrap_or(0), part.xfb.stride?)));
    let mut strides = Strides::default();
    for (subject, binding, stride) in global.chain(own).filter(|&(.., stride)| stride != 0) {
        let earlier = std::mem::replace(&mut strides[check_binding(subject, binding, limits)?], stride);
        if earlier != 0 && earlier != stride {
            refuse!(
                TransformFeedback,
                subject,
                "gives buffer {binding} a stride of {stride}, but it has {earlier} already"
            );
        }
        if stride % 4 != 0 {
            refuse!(
                TransformFeedback,
                subject,
                "gives buffer {binding} a stride of {stride}, which is no multiple of 4"
            );
        }
        check_interleaved(subject, stride, limits)?;
    }
    Ok(strides)
}

/// Each leaf of `part` as a capture of all its elements, not yet placed in a buffer.
fn leaves(part: &Part, budget: &mut Budget, mut visit: impl FnMut(Capture, &Leaf<'_, '_>) -> Linked) -> Linked {
    let mut slot = if part.built_in.is_some() { Some(0) } else { part.location.value() };
    budget.expand(&part.xfb_name, &part.ty, Unroll::All, |leaf| {
        let capture = Capture {
            name: leaf.name.into(),
            ty: leaf.element(),
            size: leaf.array_elements().max(1),
            stream: Fact::Known(part.xfb.stream.unwrap_or(0)),
            source: slot.map(|slot| XfbSource { built_in: part.built_in, slot, component: part.qualifiers.component }),
            never_written: part.unused,
            ..Capture::default()
        };
        slot = slot.map(|slot| slot.saturating_add(leaf.ty.varying_locations()));
        visit(capture, &leaf)
    })
}

fn by_qualifiers(
    outputs: &[Part],
    strides: &Strides,
    limits: &Limits,
    budget: &mut Budget,
) -> Linked<(Vec<Capture>, Vec<XfbBuffer>)> {
    let mut captures = Vec::new();
    for (part, start) in outputs.iter().filter_map(|part| Some((part, part.xfb.offset?))) {
        let (name, binding) = (&part.xfb_name, part.xfb.buffer.unwrap_or(0));
        check_binding(name, binding, limits)?;
        if align_for(&part.ty, start) != start {
            refuse!(
                TransformFeedback,
                name,
                "has xfb_offset {start}, which is no multiple of {}",
                align_for(&part.ty, 1)
            );
        }
        if part.ty.dimensions().any(|array| array.length == 0) {
            refuse!(TransformFeedback, name, "has an xfb_offset, but is an unsized array");
        }
        check_interleaved(name, start.saturating_add(bytes(&part.ty)), limits)?;
        leaves(part, budget, |capture, leaf| {
            let offset = leaf.path.iter().map(step_offset).fold(start, u32::saturating_add);
            captures.push(Capture { binding, offset, ..capture });
            Ok(())
        })?;
    }
    captures.sort_by_key(|capture| (capture.binding, capture.offset));
    if let Some((a, b)) =
        captures.iter().zip(captures.iter().skip(1)).find(|(a, b)| a.binding == b.binding && b.offset < a.end())
    {
        refuse!(TransformFeedback, b.name, "overlaps `{}` at offset {} of buffer {}", a.name, b.offset, b.binding);
    }
    let mut buffers = active_buffers(&captures);
    for buffer in &mut buffers {
        let (binding, declared) = (buffer.binding, strides[buffer.binding as usize]);
        for capture in captures.iter().filter(|capture| capture.binding == binding) {
            let stride = if declared == 0 { align_for(&capture.ty, 4 * buffer.stride_dwords) } else { declared };
            if align_for(&capture.ty, stride) != stride {
                refuse!(
                    TransformFeedback,
                    capture.name,
                    "is 64-bit, so the stride of buffer {binding}, {stride}, must be a multiple of 8"
                );
            }
            if capture.end() > stride {
                refuse!(
                    TransformFeedback,
                    capture.name,
                    "ends at {}, past the stride of buffer {binding}, {stride}",
                    capture.end()
                );
            }
            buffer.stride_dwords = stride / 4;
        }
    }
    Ok((captures, buffers))
}

fn step_offset(step: &Step<'_>) -> u32 {
    match *step {
        Step::Element(array, index) => bytes(&array.element).saturating_mul(index),
        Step::Member(body, index) => align_for(&body.members[index].ty, members_end(&body.members[..index])),
    }
}

fn by_names(outputs: &[Part], state: &ApiState, limits: &Limits, budget: &mut Budget) -> Linked<Vec<Capture>> {
    let mut declared = HashMap::new();
    for part in outputs {
        leaves(part, budget, |capture, leaf| {
            declared.insert(capture.name.clone(), (capture, leaf.array_elements()));
            Ok(())
        })?;
    }
    let separate = state.xfb_mode == XfbMode::Separate;
    let mut seen = HashSet::new();
    let mut captures = Vec::new();
    for name in &state.xfb_varyings {
        captures.push(match Capture::marker(name) {
            Some(_) if separate => refuse!(TransformFeedback, name, "is allowed only in interleaved mode"),
            Some(marker) => marker,
            None if seen.insert(name) => look_up(name, &declared)?,
            None => refuse!(TransformFeedback, name, "is named twice"),
        });
    }
    lay_out(&mut captures, state.xfb_mode);
    for capture in &captures {
        check_binding(&capture.name, capture.binding, limits)?;
        if separate {
            let components = (capture.bytes() / 4).into();
            within(
                &capture.name,
                components,
                "separate transform feedback components",
                limits.xfb_separate_components,
            )?;
        } else {
            check_interleaved(&capture.name, capture.end(), limits)?;
        }
    }
    Ok(captures)
}

/// The output that the application means by `name`, which may be one element of an array.
fn look_up(name: &str, declared: &HashMap<Name, (Capture, u32)>) -> Linked<Capture> {
    if let Some((whole, _)) = declared.get(name) {
        return Ok(whole.clone());
    }
    match split_subscript(name).and_then(|(array, index)| Some((declared.get(array)?, index))) {
        None => refuse!(TransformFeedback, name, "is no output of the last stage before rasterization"),
        Some(((_, 0), _)) => refuse!(TransformFeedback, name, "has a subscript, but is no array"),
        Some(((_, length), index)) if index >= *length => {
            refuse!(TransformFeedback, name, "is past the end of an array of {length}")
        }
        Some(((whole, _), index)) => Ok(Capture { name: name.into(), size: 1, first_element: index, ..whole.clone() }),
    }
}
