//! Merging what several declarations say about one thing.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt::Debug;
use std::hash::Hash;

use super::Location;
use super::error::Linked;
use crate::{Fact, Member, Type};

/// Gathers the items that share a key, in the order that each key first appears.
pub(super) fn group_by<K: Hash + Eq, T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut positions = HashMap::new();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match positions.entry(key(&item)) {
            Entry::Occupied(position) => Vec::push(&mut groups[*position.get() as usize], item),
            Entry::Vacant(position) => {
                position.insert(groups.len() as u32);
                groups.push(vec![item]);
            }
        }
    }
    groups
}

/// The value that all who give one give, or else two that differ.
pub(super) fn unanimous<T: PartialEq>(values: impl IntoIterator<Item = Option<T>>) -> Result<Option<T>, (T, T)> {
    let mut values = values.into_iter().flatten();
    let Some(first) = values.next() else {
        return Ok(None);
    };
    match values.find(|other| *other != first) {
        Some(other) => Err((first, other)),
        None => Ok(Some(first)),
    }
}

/// The value of a qualifier that any declaration of `subject` may omit, but no two may differ on.
pub(super) fn qualifier<T: PartialEq + Debug>(
    subject: &str,
    what: &str,
    values: impl IntoIterator<Item = Option<T>>,
) -> Linked<Option<T>> {
    unanimous(values).or_else(|(a, b)| refuse!(Agreement, subject, "is declared with {what} {a:?} and with {b:?}"))
}

pub(super) fn location(subject: &str, mut locations: impl Iterator<Item = Location> + Clone) -> Linked<Location> {
    Ok(match qualifier(subject, "location", locations.clone().map(Location::value))? {
        None => Location::Unassigned,
        Some(value) if locations.any(|location| location == Location::Explicit(value)) => Location::Explicit(value),
        Some(value) => Location::Assigned(value),
    })
}

/// The type of `subject`. An unsized array takes the length that another declaration gives.
pub(super) fn common_type<'t>(subject: &str, types: impl IntoIterator<Item = &'t Type>) -> Linked<&'t Type> {
    let mut types = types.into_iter();
    let first = types.next().unwrap_or(&Type::Void);
    types.try_fold(first, |kept, other| match (kept, other) {
        (Type::Array(a), Type::Array(b)) if a.length.min(b.length) == 0 && same_type(&a.element, &b.element) => {
            Ok(if a.length == 0 { other } else { kept })
        }
        _ if same_type(kept, other) => Ok(kept),
        _ if kept.to_string() == other.to_string() => {
            refuse!(Agreement, subject, "is declared twice as {kept}, with different members or layouts")
        }
        _ => refuse!(Agreement, subject, "is declared as {kept} and as {other}"),
    })
}

/// Equality, apart from the qualifiers that stages may differ on.
fn same_type(a: &Type, b: &Type) -> bool {
    let same_member = |(a, b): (&Member, &Member)| {
        (&a.name, a.offset, a.location, a.format) == (&b.name, b.offset, b.location, b.format)
            && same_type(&a.ty, &b.ty)
    };
    match (a, b) {
        (Type::Array(a), Type::Array(b)) => {
            (a.length, a.stride) == (b.length, b.stride) && same_type(&a.element, &b.element)
        }
        (Type::Struct(a), Type::Struct(b)) => {
            (&a.name, a.members.len()) == (&b.name, b.members.len())
                && unanimous([a.packing.known(), b.packing.known()]).is_ok()
                && a.members.iter().zip(&b.members).all(same_member)
        }
        _ => a == b,
    }
}

/// Either of two facts that may be unknown. A flag that one sets is set whatever the other says.
pub(super) fn either(a: Fact<bool>, b: Fact<bool>) -> Fact<bool> {
    if a == Fact::Known(true) || b == Fact::Known(true) { Fact::Known(true) } else { both(a, b, |a, b| a | b) }
}

pub(super) fn both<T>(a: Fact<T>, b: Fact<T>, join: fn(T, T) -> T) -> Fact<T> {
    a.known().zip(b.known()).map(|(a, b)| join(a, b)).into()
}
