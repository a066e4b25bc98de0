//! The space that types take in a transform feedback buffer.

use crate::{Member, Type};

fn is_64_bit(ty: &Type) -> bool {
    ty.contains(|leaf| !matches!(leaf, Type::Numeric(numeric) if numeric.base.bytes() < 8))
}

/// The first offset from `offset` at which a `ty` may start.
pub(super) fn align_for(ty: &Type, offset: u32) -> u32 {
    offset.checked_next_multiple_of(if is_64_bit(ty) { 8 } else { 4 }).unwrap_or(u32::MAX)
}

/// The space that a `ty` takes in a buffer.
pub(super) fn bytes(ty: &Type) -> u32 {
    match ty {
        Type::Array(array) => bytes(&array.element).saturating_mul(array.length.max(1)),
        Type::Struct(body) => align_for(ty, members_end(&body.members)),
        Type::Numeric(_) => 4 * ty.value_slots(),
        // A bindless handle.
        _ => 8,
    }
}

pub(super) fn members_end(members: &[Member]) -> u32 {
    members.iter().fold(0, |end, member| align_for(&member.ty, end).saturating_add(bytes(&member.ty)))
}
