//! GL's enumerators for types.

use std::sync::LazyLock;

use super::{Base, Dimension, Target, Type};

/// A scalar's enumerator, and that of its two-component vector, which the wider ones follow.
const VECTORS: [(Base, u32, u32); 12] = [
    (Base::Float, 0x1406, 0x8B50),
    (Base::Int, 0x1404, 0x8B53),
    (Base::Uint, 0x1405, 0x8DC6),
    (Base::Bool, 0x8B56, 0x8B57),
    (Base::Double, 0x140A, 0x8FFC),
    (Base::Int64, 0x140E, 0x8FE9),
    (Base::Uint64, 0x140F, 0x8FF5),
    (Base::Float16, 0x8FF8, 0x8FF9),
    (Base::Int8, 0x8FE0, 0x8FE1),
    (Base::Int16, 0x8FE4, 0x8FE5),
    (Base::Uint8, 0x8FEC, 0x8FED),
    (Base::Uint16, 0x8FF0, 0x8FF1),
];

/// The first enumerators of the square matrices and of the others.
const MATRICES: [(Base, u32, u32); 3] =
    [(Base::Float, 0x8B5A, 0x8B65), (Base::Double, 0x8F46, 0x8F49), (Base::Float16, 0x91C5, 0x91C8)];

/// Shapes in the order of GL's image enumerators, with those of the float, int, uint and shadow samplers.
const SHAPES: [(Dimension, bool, [u32; 3], Option<u32>); 11] = [
    (Dimension::D1, false, [0x8B5D, 0x8DC9, 0x8DD1], Some(0x8B61)),
    (Dimension::D2, false, [0x8B5E, 0x8DCA, 0x8DD2], Some(0x8B62)),
    (Dimension::D3, false, [0x8B5F, 0x8DCB, 0x8DD3], None),
    (Dimension::Rect, false, [0x8B63, 0x8DCD, 0x8DD5], Some(0x8B64)),
    (Dimension::Cube, false, [0x8B60, 0x8DCC, 0x8DD4], Some(0x8DC5)),
    (Dimension::Buffer, false, [0x8DC2, 0x8DD0, 0x8DD8], None),
    (Dimension::D1, true, [0x8DC0, 0x8DCE, 0x8DD6], Some(0x8DC3)),
    (Dimension::D2, true, [0x8DC1, 0x8DCF, 0x8DD7], Some(0x8DC4)),
    (Dimension::Cube, true, [0x900C, 0x900E, 0x900F], Some(0x900D)),
    (Dimension::Multisample, false, [0x9108, 0x9109, 0x910A], None),
    (Dimension::Multisample, true, [0x910B, 0x910C, 0x910D], None),
];
const FIRST_IMAGES: [(Base, u32); 3] = [(Base::Float, 0x904C), (Base::Int, 0x9057), (Base::Uint, 0x9062)];

static GL_TYPES: LazyLock<Vec<(u32, Type)>> = LazyLock::new(|| {
    let external = Target { dimension: Dimension::External, ..Target::default() };
    let mut types = vec![(0, Type::Void), (0x92DB, Type::AtomicCounter), (0x8D66, Type::Sampler(external))];
    for (base, scalar, vec2) in VECTORS {
        types.push((scalar, Type::scalar(base)));
        types.extend((vec2..).zip((2..=4).map(|rows| Type::vector(base, rows))));
    }
    for (base, square, other) in MATRICES {
        types.extend((square..).zip((2..=4).map(|size| Type::matrix(base, size, size))));
        let shapes = [(2, 3), (2, 4), (3, 2), (3, 4), (4, 2), (4, 3)];
        types.extend((other..).zip(shapes.map(|(columns, rows)| Type::matrix(base, columns, rows))));
    }
    for (position, (dimension, arrayed, samplers, shadow)) in (0..).zip(SHAPES) {
        let target = Target { dimension, arrayed, ..Target::default() };
        types.extend(shadow.map(|value| (value, Type::Sampler(Target { shadow: true, ..target }))));
        for ((base, first_image), sampler) in FIRST_IMAGES.into_iter().zip(samplers) {
            types.push((sampler, Type::Sampler(Target { base, ..target })));
            types.push((first_image + position, Type::Image(Target { base, ..target })));
        }
    }
    types
});

impl Type {
    /// The type that GL reports as `value`, such as `GL_FLOAT_VEC4`. `GL_NONE` is void.
    pub fn from_gl(value: u32) -> Option<Type> {
        GL_TYPES.iter().find(|(known, _)| *known == value).map(|(_, ty)| ty.clone())
    }

    /// GL's enumerator for this type, if it has one.
    pub fn to_gl(&self) -> Option<u32> {
        let bare = self.without_layout();
        GL_TYPES.iter().find(|(_, ty)| *ty == bare).map(|(value, _)| *value)
    }

    /// This type without a matrix's explicit layout.
    pub(crate) fn without_layout(&self) -> Type {
        match self {
            Self::Numeric(numeric) => Self::matrix(numeric.base, numeric.columns, numeric.rows),
            other => other.clone(),
        }
    }
}
