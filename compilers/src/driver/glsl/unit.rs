//! What is learnt from the source of a unit.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use shadercache_metadata::Stage;

/// A program's units, each with its stage.
pub type Units = Vec<(Stage, Unit)>;

/// The declarations of one compilation unit.
#[derive(Debug, Default)]
pub struct Unit {
    /// Qualifiers with no variable, such as `layout(early_fragment_tests) in;`.
    pub defaults: Vec<Qualifiers>,
    /// Global variables and blocks, in order.
    pub variables: Vec<Variable>,
    /// The types that each function marked `subroutine(...)` implements.
    pub subroutines: HashMap<String, Vec<String>>,
    /// The identifiers and keywords in function bodies.
    pub mentions: HashSet<String>,
}

/// A global variable, a member, or a block (whose name is its instance name, and may be empty).
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub qualifiers: Qualifiers,
    pub ty: Declared,
    /// Array lengths, outermost first.
    pub lengths: Vec<Length>,
}

#[derive(Clone, Debug)]
pub enum Declared {
    /// A built-in or subroutine type.
    Named(String),
    Struct(Arc<Aggregate>),
    Block(Arc<Aggregate>),
}

#[derive(Debug)]
pub struct Aggregate {
    pub name: String,
    pub members: Vec<Variable>,
    /// Kept, so that counting never walks a struct twice.
    pub(super) locations: Option<u32>,
}

/// `None` if unsized, or beyond integer arithmetic on constants.
pub type Length = Option<u32>;

#[derive(Clone, Debug, Default)]
pub struct Qualifiers {
    /// Keywords, such as `uniform` or `flat`.
    pub words: Vec<&'static str>,
    /// Layout qualifiers in lower case, each with its value if it has one that could be computed.
    pub layout: Vec<(String, Option<u32>)>,
    /// The types in `subroutine(...)`.
    pub subroutine_types: Vec<String>,
}

impl Qualifiers {
    /// Whether a keyword or a layout qualifier is present.
    pub fn has(&self, word: &str) -> bool {
        self.words.contains(&word) || self.layout.iter().any(|(name, _)| name == word)
    }

    /// The value of a layout qualifier. The last one wins.
    pub fn value(&self, word: &str) -> Option<u32> {
        self.layout.iter().rfind(|(name, _)| name == word)?.1
    }
}
