//! GLSL types: as text their spelling, as a number GL's enumerator, and their parts as fields.

use std::fmt::Write;

use super::node::*;
use crate::limits::MAX_TYPE_DEPTH;
use crate::{Base, Dimension, Target, Type};

impl Node for Type {
    fn read(&self, ask: Ask<'_>) -> Answered<'_> {
        let part: &dyn Node = match (ask, self) {
            (Ask::Number, _) => return Ok(Answer::Number(self.to_gl().ok_or(Fault::Absent)?.into())),
            (Ask::Bytes, _) => return Ok(Answer::Bytes(self.to_string().into_bytes().into())),
            (Ask::Field("numeric"), Self::Numeric(numeric)) => numeric,
            (Ask::Field("sampler"), Self::Sampler(target))
            | (Ask::Field("texture"), Self::Texture(target))
            | (Ask::Field("image"), Self::Image(target)) => target,
            (Ask::Field("subroutine"), Self::Subroutine(name)) => name,
            (Ask::Field("array"), Self::Array(array)) => array,
            (Ask::Field("struct"), Self::Struct(body)) => body,
            (Ask::Field("numeric" | "sampler" | "texture" | "image" | "subroutine" | "array" | "struct"), _) => {
                return Err(Fault::Absent);
            }
            _ => return Err(Fault::Invalid),
        };
        Ok(Answer::Node(part))
    }

    fn write(&mut self, change: Change<'_>) -> Changed<'_> {
        match change {
            Change::Number(gl) => set(self, gl.try_into().ok().and_then(Self::from_gl).ok_or(Fault::Invalid)?),
            Change::Bytes(spelling) => set(self, parse(word(spelling)?).ok_or(Fault::Invalid)?),
            Change::Clear => set(self, Self::Void),
            Change::Field("numeric") => variant!(self, Self::Numeric),
            Change::Field("sampler") => variant!(self, Self::Sampler),
            Change::Field("texture") => variant!(self, Self::Texture),
            Change::Field("image") => variant!(self, Self::Image),
            Change::Field("subroutine") => variant!(self, Self::Subroutine),
            Change::Field("array") => variant!(self, Self::Array),
            Change::Field("struct") => variant!(self, Self::Struct),
            _ => Err(Fault::Invalid),
        }
    }
}

/// A basic type with any array dimensions: `vec4[2][]`.
fn parse(spelling: &str) -> Option<Type> {
    let (name, lengths) = spelling.split_at(spelling.find('[').unwrap_or(spelling.len()));
    let mut ty = basic(name)?;
    for (depth, length) in lengths.split_inclusive(']').rev().enumerate() {
        let length = length.strip_prefix('[')?.strip_suffix(']').filter(|_| depth < MAX_TYPE_DEPTH)?;
        ty = ty.array(if length.is_empty() { 0 } else { length.parse().ok()? });
    }
    Some(ty)
}

/// The type that prints as `name`, among the few that could. So the spelling is defined in one place.
fn basic(name: &str) -> Option<Type> {
    let is_square = ["mat2x2", "mat3x3", "mat4x4"].iter().any(|square| name.ends_with(square));
    let name = if is_square { &name[..name.len() - 2] } else { name };

    let vectors = [1, 2, 3, 4, 5, 8, 16].map(|rows| (1, rows)).into_iter();
    let shapes = vectors.chain((2..=4).flat_map(|columns| (2..=4).map(move |rows| (columns, rows))));
    let shapes = shapes.filter(|&(_, rows)| rows == 1 || name.ends_with(char::from(b'0' + rows % 10)));
    let numeric = Base::ALL.iter().flat_map(|&base| shapes.clone().map(move |(c, r)| Type::matrix(base, c, r)));

    let (arrayed, shadow) = (name.contains("Array"), name.contains("Shadow"));
    let targets = |&base| Dimension::ALL.iter().map(move |&dimension| Target { dimension, base, arrayed, shadow });
    let kinds = |target| [Type::Texture(target), Type::Sampler(target), Type::Image(target)];
    let opaque = Base::ALL.iter().flat_map(targets).flat_map(kinds);

    let others = [Type::Void, Type::SamplerState, Type::AtomicCounter, Type::AccelerationStructure];
    let mut spelling = String::new();
    numeric.chain(others).chain(opaque).find(|ty| {
        spelling.clear();
        write!(spelling, "{ty}").is_ok() && spelling == name
    })
}
