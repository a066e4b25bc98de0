//! From the name of a GL resource to its declaration.

use std::collections::HashMap;

use super::{Aggregate, Declared, Unit, Variable};

/// The variables of one storage class, by the first part of the names that GL gives them.
pub struct Scope<'a> {
    roots: HashMap<&'a str, Path<'a>>,
}

/// A declaration, after the block and the structs that hold it.
#[derive(Clone)]
pub struct Path<'a> {
    pub unit: &'a Unit,
    steps: Vec<&'a Variable>,
}

impl<'a> Scope<'a> {
    /// The variables and blocks of `units` that have one of the keywords in `storage`.
    pub fn new(units: impl IntoIterator<Item = &'a Unit>, storage: &[&str]) -> Self {
        let mut roots = HashMap::new();
        for unit in units {
            for variable in unit
                .variables
                .iter()
                .filter(|variable| storage.iter().any(|word| variable.qualifiers.words.contains(word)))
            {
                let mut add = |name: &'a str, steps| _ = roots.entry(name).or_insert(Path { unit, steps });
                let Declared::Block(block) = &variable.ty else {
                    add(&variable.name, vec![variable]);
                    continue;
                };
                add(&block.name, vec![variable]);
                if variable.name.is_empty() {
                    block.members.iter().for_each(|member| add(&member.name, vec![variable, member]));
                }
            }
        }
        Self { roots }
    }

    /// The declaration of a name such as `Lights[1]` or `Block.s[0].map`.
    pub fn find(&self, name: &str) -> Option<Path<'a>> {
        let mut parts = name.split('.').filter_map(|part| part.split('[').next());
        let mut path = self.roots.get(parts.next()?)?.clone();
        for part in parts {
            path.steps.push(path.leaf().members().iter().find(|member| member.name == part)?);
        }
        Some(path)
    }
}

impl<'a> Path<'a> {
    pub fn leaf(&self) -> &'a Variable {
        self.steps[self.steps.len() - 1]
    }

    /// Whether the declaration, or one around it, has a keyword or a layout qualifier.
    pub fn has(&self, word: &str) -> bool {
        self.steps.iter().any(|step| step.qualifiers.has(word))
    }
}

impl Variable {
    /// The members of a struct or a block.
    pub fn members(&self) -> &[Variable] {
        match &self.ty {
            Declared::Struct(aggregate) | Declared::Block(aggregate) => &aggregate.members,
            Declared::Named(_) => &[],
        }
    }

    /// The uniform locations that it takes, if its lengths are known.
    pub fn locations(&self) -> Option<u32> {
        let element = match &self.ty {
            Declared::Struct(aggregate) | Declared::Block(aggregate) => aggregate.locations?,
            Declared::Named(_) => 1,
        };
        self.lengths.iter().try_fold(element, |count, length| count.checked_mul((*length)?))
    }
}

impl Aggregate {
    pub fn new(name: &str, members: Vec<Variable>) -> Self {
        let locations = members.iter().try_fold(0u32, |sum, member| sum.checked_add(member.locations()?));
        Self { name: name.into(), members, locations }
    }
}
