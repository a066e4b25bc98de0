//! Types as a shader declares them.

use crate::{Type, Uniform};

/// `vec4`, `vec4[3]` or `vec4[]`.
pub(super) fn declared_type(ty: &Type, elements: u32, is_unsized: bool) -> String {
    if elements > 0 || is_unsized { ty.clone().array(elements).to_string() } else { ty.to_string() }
}

pub(super) fn uniform_type(uniform: &Uniform) -> String {
    declared_type(&uniform.ty, uniform.array_elements, uniform.unsized_array)
}
