//! GLSL types: as text their spelling, as a number GL's enumerator, and their parts as fields.

use super::model::variant;
use super::node::*;
use crate::result::*;
use shadercache_metadata::limits::MAX_TYPE_DEPTH;
use shadercache_metadata::{Base, Dimension, Target, Type};
use std::fmt::Write;

impl Node for Type {
    fn read(&self, ask: Ask<'_>) -> Outcome<Answer<'_>> {
        let part: &dyn Node = match (ask, self) {
            (Ask::Number, _) => return Ok(Answer::Number(self.to_gl().ok_or(SHADERCACHE_ABSENT)?.into())),
            (Ask::Bytes, _) => return Ok(Answer::Bytes(self.to_string().into_bytes().into())),
            (Ask::Field("numeric"), Self::Numeric(numeric)) => numeric,
            (Ask::Field("sampler"), Self::Sampler(target))
            | (Ask::Field("texture"), Self::Texture(target))
            | (Ask::Field("image"), Self::Image(target)) => target,
            (Ask::Field("subroutine"), Self::Subroutine(name)) => name,
            (Ask::Field("array"), Self::Array(array)) => array,
            (Ask::Field("struct"), Self::Struct(body)) => body,
            (Ask::Field("numeric" | "sampler" | "texture" | "image" | "subroutine" | "array" | "struct"), _) => {
                return Err(SHADERCACHE_ABSENT);
            }
            _ => return Err(INVALID),
        };
        Ok(Answer::Node(part))
    }

    fn write(&mut self, change: Change<'_>) -> Changed<'_> {
        match change {
            Change::Number(gl) => set(self, gl.try_into().ok().and_then(Self::from_gl).ok_or(INVALID)?),
            Change::Bytes(spelling) => set(self, parse(word(spelling)?).ok_or(INVALID)?),
            Change::Clear => set(self, Self::Void),
            Change::Field("numeric") => variant!(self, Self::Numeric),
            Change::Field("sampler") => variant!(self, Self::Sampler),
            Change::Field("texture") => variant!(self, Self::Texture),
            Change::Field("image") => variant!(self, Self::Image),
            Change::Field("subroutine") => variant!(self, Self::Subroutine),
            Change::Field("array") => variant!(self, Self::Array),
            Change::Field("struct") => variant!(self, Self::Struct),
            _ => Err(INVALID),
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
    let digit = |from_end| Some(name.bytes().nth_back(from_end)?.wrapping_sub(b'0')).filter(|digit| *digit <= 9);
    let (mut name, mut candidates) = (name, Vec::new());
    if let Some((_, rows)) = name.split_once("vec") {
        candidates.push(Shape::Numeric(1, rows.parse().ok()?));
    } else if name.contains("mat") {
        let rows = digit(0)?;
        let columns = if name.contains('x') { digit(2)? } else { rows };
        candidates.push(Shape::Numeric(columns, rows));
        if name.contains('x') && columns == rows {
            name = name.get(..name.len() - 2)?;
        }
    } else {
        candidates.push(Shape::Numeric(1, 1));
        let kinds = [("image", Type::Image as fn(_) -> _), ("sampler", Type::Sampler)];
        let kind = kinds.iter().find(|(word, _)| name.contains(word)).map_or(Type::Texture as _, |(_, kind)| *kind);
        let (arrayed, shadow) = (name.contains("Array"), name.contains("Shadow"));
        let target = |&dimension| Target { dimension, arrayed, shadow, base: Base::Float };
        candidates.extend(Dimension::ALL.iter().map(|dimension| Shape::Opaque(kind, target(dimension))));
    }
    let shaped = candidates.iter().flat_map(|shape| Base::ALL.iter().map(|&base| shape.of(base)));
    let mut spelling = String::new();
    shaped.chain([Type::Void, Type::SamplerState, Type::AtomicCounter, Type::AccelerationStructure]).find(|ty| {
        spelling.clear();
        write!(spelling, "{ty}").is_ok() && spelling == name
    })
}

/// A basic type, but for its scalar.
enum Shape {
    /// Columns and rows.
    Numeric(u8, u8),
    Opaque(fn(Target) -> Type, Target),
}

impl Shape {
    fn of(&self, base: Base) -> Type {
        match *self {
            Self::Numeric(columns, rows) => Type::matrix(base, columns, rows),
            Self::Opaque(kind, target) => kind(Target { base, ..target }),
        }
    }
}
