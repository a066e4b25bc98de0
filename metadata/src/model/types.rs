//! GLSL types, their names and their sizes.

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::{Array, Base, Dimension, Member, Numeric, Struct, Target, Type};
use crate::limits::MAX_TYPE_DEPTH;

impl Type {
    /// A scalar.
    pub const fn scalar(base: Base) -> Self {
        Self::vector(base, 1)
    }

    /// A vector.
    pub const fn vector(base: Base, components: u8) -> Self {
        Self::matrix(base, 1, components)
    }

    /// A matrix, in GLSL's order: `mat2x3` has two columns.
    pub const fn matrix(base: Base, columns: u8, rows: u8) -> Self {
        Self::Numeric(Numeric { base, rows, columns, row_major: false, stride: 0, alignment: 0 })
    }

    /// An array of this type with no explicit stride. A length of 0 is unsized.
    pub fn array(self, length: u32) -> Self {
        Array { element: self, length, stride: 0 }.into()
    }

    /// A struct whose members have no qualifiers.
    pub fn structure<'a>(name: &str, members: impl IntoIterator<Item = (&'a str, Type)>) -> Self {
        let members = members.into_iter().map(|(name, ty)| Member { name: name.into(), ty, ..Member::default() });
        Struct { name: name.into(), members: members.collect(), ..Struct::default() }.into()
    }

    /// Whether this is an array or a struct.
    #[inline]
    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Struct(_))
    }

    /// The type under all array dimensions.
    pub fn innermost(&self) -> &Type {
        self.dimensions().last().map_or(self, |array| &array.element)
    }

    /// The array dimensions, outermost first.
    pub fn dimensions(&self) -> impl Iterator<Item = &Array> {
        std::iter::successors(self.as_array(), |array| array.element.as_array())
    }

    /// The array, if this is one.
    pub fn as_array(&self) -> Option<&Array> {
        match self {
            Self::Array(array) => Some(array),
            _ => None,
        }
    }

    /// The struct or block under all array dimensions, if there is one.
    pub fn as_struct(&self) -> Option<&Arc<Struct>> {
        match self.innermost() {
            Self::Struct(body) => Some(body),
            _ => None,
        }
    }

    /// The 32-bit slots that hold one value in the default block. Sizes saturate.
    #[inline]
    pub fn value_slots(&self) -> u32 {
        match self {
            Self::Numeric(numeric) => numeric.column_dwords() * u32::from(numeric.columns),
            Self::Sampler(_) | Self::Texture(_) | Self::Image(_) => 2,
            Self::Subroutine(_) => 1,
            Self::Array(_) | Self::Struct(_) => self.sum_over_leaves(Self::value_slots),
            _ => 0,
        }
    }

    /// The uniform locations that it takes: one for each element of a basic type.
    pub fn uniform_locations(&self) -> u32 {
        self.sum_over_leaves(|_| 1)
    }

    /// The input or output locations that it takes: one for each column, or two for a wide 64-bit one.
    pub fn varying_locations(&self) -> u32 {
        self.sum_over_leaves(|leaf| match leaf {
            Self::Numeric(numeric) => numeric.column_dwords().div_ceil(4) * u32::from(numeric.columns),
            _ => 1,
        })
    }

    /// Whether any basic type within it is `wanted`.
    pub(crate) fn contains(&self, wanted: fn(&Type) -> bool) -> bool {
        match self.innermost() {
            Self::Struct(body) => body.members.iter().any(|member| member.ty.contains(wanted)),
            leaf => wanted(leaf),
        }
    }

    /// Adds up `measure` over every basic element, counting an unsized array once.
    fn sum_over_leaves(&self, measure: fn(&Type) -> u32) -> u32 {
        match self {
            Self::Array(array) => array.element.sum_over_leaves(measure).saturating_mul(array.length.max(1)),
            Self::Struct(body) => {
                body.members.iter().map(|member| member.ty.sum_over_leaves(measure)).fold(0, u32::saturating_add)
            }
            leaf => measure(leaf),
        }
    }

    /// Whether it is well formed, at most [`MAX_TYPE_DEPTH`] deep, and within `budget` nodes, which it spends.
    pub(crate) fn is_sound(&self, depth: usize, budget: &mut usize) -> bool {
        match self {
            Self::Array(array) => {
                spend(budget, "") && depth < MAX_TYPE_DEPTH && array.element.is_sound(depth + 1, budget)
            }
            Self::Struct(body) => body.is_sound(depth, budget),
            Self::Subroutine(name) => spend(budget, name),
            basic => basic.is_sound_basic(),
        }
    }

    /// Whether it is well formed and neither an array nor a struct.
    #[inline]
    pub(crate) fn is_sound_basic(&self) -> bool {
        match self {
            Self::Numeric(numeric) => matches!((numeric.columns, numeric.rows), (1, 1..=5 | 8 | 16) | (2..=4, 2..=4)),
            Self::Texture(target) | Self::Image(target) => !target.shadow,
            other => !other.is_aggregate(),
        }
    }
}

impl Struct {
    /// As [`Type::is_sound`].
    pub(crate) fn is_sound(&self, depth: usize, budget: &mut usize) -> bool {
        spend(budget, &self.name)
            && depth < MAX_TYPE_DEPTH
            && self.members.iter().all(|member| spend(budget, &member.name) && member.ty.is_sound(depth + 1, budget))
    }
}

/// Takes a node from `budget`, and one more for every 32 bytes of its name.
fn spend(budget: &mut usize, name: &str) -> bool {
    budget.checked_sub(1 + name.len() / 32).map(|left| *budget = left).is_some()
}

impl Numeric {
    /// The 32-bit components in one column.
    #[inline]
    pub(crate) fn column_dwords(&self) -> u32 {
        u32::from(self.rows) << u32::from(self.base.bytes() == 8)
    }
}

impl Base {
    /// The size of one scalar in a buffer.
    #[inline]
    pub fn bytes(self) -> u32 {
        match self {
            Self::Double | Self::Int64 | Self::Uint64 => 8,
            Self::Float | Self::Int | Self::Uint | Self::Bool => 4,
            Self::Float16 | Self::Int16 | Self::Uint16 | Self::BFloat16 => 2,
            Self::Int8 | Self::Uint8 | Self::FloatE4m3 | Self::FloatE5m2 => 1,
        }
    }

    /// What precedes `vec`, `mat` or `sampler`.
    fn prefix(self) -> &'static str {
        ["", "i", "u", "b", "d", "i64", "u64", "f16", "i16", "u16", "i8", "u8", "bf16", "fe4m3", "fe5m2"][self as usize]
    }
}

impl From<Array> for Type {
    fn from(array: Array) -> Self {
        Self::Array(Arc::new(array))
    }
}

impl From<Struct> for Type {
    fn from(body: Struct) -> Self {
        Self::Struct(Arc::new(body))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Numeric(numeric) => match (numeric.base.prefix(), numeric.columns, numeric.rows) {
                (_, 1, 1) => f.write_str(numeric.base.name()),
                (prefix, 1, rows) => write!(f, "{prefix}vec{rows}"),
                (prefix, columns, rows) if columns == rows => write!(f, "{prefix}mat{rows}"),
                (prefix, columns, rows) => write!(f, "{prefix}mat{columns}x{rows}"),
            },
            Self::Sampler(target) => spell_opaque(f, "sampler", target),
            Self::Texture(target) => spell_opaque(f, "texture", target),
            Self::Image(target) => spell_opaque(f, "image", target),
            Self::SamplerState => f.write_str("sampler"),
            Self::AtomicCounter => f.write_str("atomic_uint"),
            Self::AccelerationStructure => f.write_str("accelerationStructureEXT"),
            Self::Subroutine(name) if name.is_empty() => f.write_str("subroutine"),
            Self::Subroutine(name) => write!(f, "subroutine {name}"),
            Self::Struct(body) => f.write_str(&body.name),
            Self::Array(_) => {
                write!(f, "{}", self.innermost())?;
                self.dimensions().try_for_each(|array| match array.length {
                    0 => f.write_str("[]"),
                    length => write!(f, "[{length}]"),
                })
            }
        }
    }
}

fn spell_opaque(f: &mut fmt::Formatter<'_>, kind: &str, target: &Target) -> fmt::Result {
    let (kind, shape) = match target.dimension {
        Dimension::Subpass => ("subpassInput", ""),
        Dimension::SubpassMultisample => ("subpassInput", "MS"),
        dimension => (kind, dimension.name()),
    };
    let arrayed = if target.arrayed { "Array" } else { "" };
    let shadow = if target.shadow { "Shadow" } else { "" };
    write!(f, "{}{kind}{shape}{arrayed}{shadow}", target.base.prefix())
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Array(array) => serializer.collect_map([("array", array)]),
            Self::Struct(body) => serializer.collect_map([("struct", body)]),
            Self::Numeric(numeric) if *self != Self::matrix(numeric.base, numeric.columns, numeric.rows) => {
                serializer.collect_map([("numeric", numeric)])
            }
            basic => serializer.collect_str(basic),
        }
    }
}
