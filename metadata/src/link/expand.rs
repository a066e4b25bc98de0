//! Unrolling structs and arrays of aggregates into named leaves, within the size limits.

use std::fmt::Write;
use std::sync::Arc;

use super::Unit;
use super::error::Linked;
use crate::limits::{MAX_NAME_BYTES, MAX_RECORDS, MAX_TYPE_DEPTH, MAX_TYPE_NODES};
use crate::{Array, Dialect, Struct, Type};

/// Refuses types that would be unsafe to walk. Every other rule relies on this having passed.
pub(super) fn check_types(units: &[&Unit]) -> Linked {
    let mut nodes = MAX_TYPE_NODES;
    for unit in units {
        let uniforms = unit.uniforms.iter().map(|uniform| (&uniform.name, &uniform.ty));
        let blocks = unit.blocks.iter().map(|block| (&block.instance_name, &block.ty));
        let varyings = unit.inputs.iter().chain(&unit.outputs).map(|varying| (&varying.name, &varying.ty));
        for (name, ty) in uniforms.chain(blocks).chain(varyings) {
            let name = ty.as_struct().filter(|_| name.is_empty()).map_or(name, |body| &body.name);
            if !ty.is_sound(0, &mut nodes) {
                refuse!(
                    SizeLimit,
                    name,
                    "has a type that is malformed, nested over {MAX_TYPE_DEPTH} deep, or past the program's \
                     {MAX_TYPE_NODES} type nodes"
                );
            }
            if ty.as_struct().is_some() && ty.contains(|leaf| *leaf == Type::AtomicCounter) {
                refuse!(Opaque, name, "has an atomic counter, which no struct or block may have");
            }
            let has_subroutine = ty.contains(|leaf| matches!(leaf, Type::Subroutine(_)));
            if has_subroutine && (ty.as_struct().is_some() || unit.dialect == Dialect::Vulkan) {
                refuse!(Subroutines, name, "has a subroutine type, which no struct, block or Vulkan shader may have");
            }
        }
    }
    Ok(())
}

/// Which elements of an array of aggregates get records.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unroll {
    All,
    /// All, except in the outermost type, where only the first does.
    BelowTop,
    /// Only the first.
    First,
}

impl Unroll {
    fn elements(self, array: &Array) -> u32 {
        if self == Self::All { array.length.max(1) } else { 1 }
    }

    fn inner(self) -> Self {
        if self == Self::BelowTop { Self::All } else { self }
    }

    pub fn leaves(self, ty: &Type) -> u64 {
        match ty {
            Type::Array(array) if array.element.is_aggregate() => {
                self.inner().leaves(&array.element).saturating_mul(self.elements(array).into())
            }
            Type::Struct(body) => {
                body.members.iter().map(|member| self.inner().leaves(&member.ty)).fold(0, u64::saturating_add).max(1)
            }
            _ => 1,
        }
    }
}

/// One level on the way from a variable to a leaf.
#[derive(Clone, Copy)]
pub(super) enum Step<'t> {
    Element(&'t Array, u32),
    Member(&'t Arc<Struct>, usize),
}

/// A basic type, or an array of one.
pub(super) struct Leaf<'a, 't> {
    pub name: &'a str,
    pub path: &'a [Step<'t>],
    /// The whole type, with its array dimension.
    pub ty: &'t Type,
}

impl Leaf<'_, '_> {
    pub fn element(&self) -> Type {
        self.ty.innermost().without_layout()
    }

    pub fn array_elements(&self) -> u32 {
        self.ty.as_array().map_or(0, |array| array.length)
    }
}

/// What one link has spent of the size limits.
#[derive(Default)]
pub(super) struct Budget {
    records: u64,
    name_bytes: usize,
}

impl Budget {
    pub fn spend(&mut self, subject: &str, records: u64) -> Linked {
        self.records = self.records.saturating_add(records);
        if self.records > MAX_RECORDS as u64 {
            refuse!(SizeLimit, subject, "unrolls the program to more than {MAX_RECORDS} records");
        }
        Ok(())
    }

    pub fn spend_name(&mut self, name: &str) -> Linked {
        self.name_bytes += name.len();
        if self.name_bytes > MAX_NAME_BYTES {
            let start: String = name.chars().take(40).collect();
            refuse!(SizeLimit, start, "unrolls the program to more than {MAX_NAME_BYTES} bytes of names");
        }
        Ok(())
    }

    /// Visits the leaves of a variable, depth first. They are counted first, so a refusal is quick.
    pub fn expand<'t>(
        &mut self,
        name: &str,
        ty: &'t Type,
        unroll: Unroll,
        mut visit: impl FnMut(Leaf<'_, 't>) -> Linked,
    ) -> Linked {
        self.spend(name, unroll.leaves(ty))?;
        Walk { name: name.to_owned(), path: Vec::new(), budget: self, visit: &mut visit }.descend(ty, unroll)
    }

    /// The subscripts of each element of a block array, such as `[1][0]`; one empty string for a lone block.
    pub fn subscripts(&mut self, subject: &str, ty: &Type) -> Linked<Vec<String>> {
        let lengths = || ty.dimensions().map(|array| array.length.max(1));
        self.spend(subject, lengths().map(u64::from).fold(1, u64::saturating_mul))?;
        Ok(lengths().fold(vec![String::new()], |outer, length| {
            outer.iter().flat_map(|outer| (0..length).map(move |index| format!("{outer}[{index}]"))).collect()
        }))
    }
}

struct Walk<'w, 't> {
    name: String,
    path: Vec<Step<'t>>,
    budget: &'w mut Budget,
    visit: &'w mut dyn FnMut(Leaf<'_, 't>) -> Linked,
}

impl<'t> Walk<'_, 't> {
    fn descend(&mut self, ty: &'t Type, unroll: Unroll) -> Linked {
        match ty {
            Type::Array(array) if array.element.is_aggregate() => {
                (0..unroll.elements(array)).try_for_each(|index| self.step(Step::Element(array, index), unroll))
            }
            Type::Struct(body) if !body.members.is_empty() => {
                (0..body.members.len()).try_for_each(|index| self.step(Step::Member(body, index), unroll))
            }
            Type::Struct(body) => refuse!(Malformed, self.name, "has the struct {}, which has no members", body.name),
            _ => {
                self.budget.spend_name(&self.name)?;
                (self.visit)(Leaf { name: &self.name, path: &self.path, ty })
            }
        }
    }

    fn step(&mut self, step: Step<'t>, unroll: Unroll) -> Linked {
        let len = self.name.len();
        let (_, ty) = match step {
            Step::Element(array, index) => (write!(self.name, "[{index}]"), &array.element),
            Step::Member(body, index) => (write!(self.name, ".{}", body.members[index].name), &body.members[index].ty),
        };
        self.path.push(step);
        self.descend(ty, unroll.inner())?;
        self.path.pop();
        self.name.truncate(len);
        Ok(())
    }
}
