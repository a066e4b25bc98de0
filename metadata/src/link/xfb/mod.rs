//! Transform feedback. `select` finds what the declarations capture and `driver` what a driver reported;
//! both end as [`Capture`]s, from which the output records follow.

mod driver;
mod select;

pub(super) use driver::from_driver;
pub(super) use select::from_declarations;

use super::error::Linked;
use super::expand::Budget;
use super::xfb_sizes::{align_for, bytes, members_end};
use crate::*;

/// A varying or a marker, and where it comes from and goes to.
#[derive(Clone, Default)]
struct Capture {
    name: Name,
    /// Void for a marker.
    ty: Type,
    size: u32,
    /// The binding point of its buffer.
    binding: u32,
    /// Its offset in bytes.
    offset: u32,
    stream: Fact<u32>,
    /// Where element 0 of its variable starts.
    source: Option<XfbSource>,
    first_element: u32,
    never_written: bool,
}

impl Capture {
    /// `gl_SkipComponents*` or `gl_NextBuffer`, if `name` is one.
    fn marker(name: &str) -> Option<Self> {
        let size = match name.strip_prefix("gl_SkipComponents").map(str::as_bytes) {
            Some(&[digit @ b'1'..=b'4']) => digit - b'0',
            _ if name == "gl_NextBuffer" => 0,
            _ => return None,
        };
        Some(Self { name: name.into(), size: size.into(), ..Self::default() })
    }

    fn is_marker(&self) -> bool {
        self.ty == Type::Void
    }

    fn bytes(&self) -> u32 {
        self.size.saturating_mul(if self.is_marker() { 4 } else { bytes(&self.ty) })
    }

    fn end(&self) -> u32 {
        self.offset.saturating_add(self.bytes())
    }

    fn add_outputs(&self, outputs: &mut Vec<XfbOutput>) {
        let (columns, column_dwords) = match self.ty {
            Type::Numeric(numeric) => (u32::from(numeric.columns), numeric.column_dwords()),
            _ => (1, bytes(&self.ty) / 4),
        };
        let built_in = self.source.and_then(|source| source.built_in);
        let (slot, component) = self.source.map_or((0, 0), |source| (source.slot, u32::from(source.component)));
        // These arrays hold four floats in a slot, where any other takes a slot for each element.
        let packed = matches!(built_in, Some(BuiltIn::ClipDistance | BuiltIn::CullDistance));
        let column_step = if packed { column_dwords } else { column_dwords.next_multiple_of(4) };
        let first_output = outputs.len();
        let mut offset_dwords = self.offset / 4;
        for column in 0..u64::from(self.size) * u64::from(columns) {
            let column = column + u64::from(self.first_element) * u64::from(columns);
            for dword in 0..column_dwords {
                let position = column * u64::from(column_step) + u64::from(component + dword);
                let source = XfbSource {
                    built_in,
                    slot: slot.saturating_add((position / 4) as u32),
                    component: position as u8 % 4,
                };
                let continues = source.component > 0 && (packed || dword > 0);
                match outputs[first_output..].last_mut() {
                    Some(output) if continues => output.components += 1,
                    _ => outputs.push(XfbOutput {
                        source: self.source.map(|_| source).into(),
                        buffer: self.binding,
                        offset_dwords,
                        components: 1,
                        stream: self.stream,
                    }),
                }
                offset_dwords += 1;
            }
        }
    }
}

/// Gives captures in the API's order their buffers and offsets.
fn lay_out(captures: &mut [Capture], mode: XfbMode) {
    let (mut binding, mut offset) = (0, 0);
    for capture in captures {
        (capture.binding, capture.offset) = (binding, offset);
        offset = capture.end();
        if mode == XfbMode::Separate || capture.is_marker() && capture.size == 0 {
            (binding, offset) = (binding + 1, 0);
        }
    }
}

/// The buffers that a real varying lands in, each ending with its last capture.
fn active_buffers(captures: &[Capture]) -> Vec<XfbBuffer> {
    let buffer = |captures: &[Capture]| {
        let real = captures.iter().find(|capture| !capture.is_marker())?;
        Some(XfbBuffer {
            binding: real.binding,
            varying_count: captures.iter().filter(|capture| !capture.is_marker()).count() as u32,
            stride_dwords: captures.iter().map(Capture::end).max()? / 4,
            stream: real.stream,
        })
    };
    captures.chunk_by(|a, b| a.binding == b.binding).filter_map(buffer).collect()
}

fn varyings(captures: &[Capture], buffers: &[XfbBuffer]) -> Vec<XfbVarying> {
    let varying = |capture: &Capture| {
        let buffer = (0..).zip(buffers).find(|(_, buffer)| buffer.binding == capture.binding && !capture.is_marker());
        XfbVarying {
            name: capture.name.clone(),
            ty: capture.ty.clone(),
            size: capture.size,
            buffer: buffer.map(|(index, _)| index),
            offset: buffer.map(|_| capture.offset),
        }
    };
    captures.iter().map(varying).collect()
}

fn outputs(captures: &[Capture], budget: &mut Budget) -> Linked<Vec<XfbOutput>> {
    let mut outputs = Vec::new();
    for capture in captures.iter().filter(|capture| !capture.is_marker() && !capture.never_written) {
        budget.spend(&capture.name, (capture.bytes() / 4).into())?;
        capture.add_outputs(&mut outputs);
    }
    Ok(outputs)
}
