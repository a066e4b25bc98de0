use std::fmt;

use crate::Name;
use crate::print::Printable;

/// Why a program does not link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkError {
    /// The kind of rule that was broken.
    pub rule: Rule,
    /// The variable, block, qualifier or stage that broke it.
    pub subject: Name,
    /// The rule, and how it was broken.
    pub detail: String,
}

/// The kinds of link rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rule {
    /// Which stages and versions may link together.
    Stages,
    /// Layout qualifiers that a stage needs, and that its units must agree on.
    Layout,
    /// Built-in outputs that must, or must not, be written.
    BuiltIns,
    /// Declarations of one name that differ.
    Agreement,
    /// Uniform locations.
    Locations,
    /// Samplers, images and atomic counters.
    Opaque,
    /// Subroutines.
    Subroutines,
    /// Transform feedback.
    TransformFeedback,
    /// One of the caller's [`Limits`](super::Limits).
    ResourceLimit,
    /// One of this crate's own [`limits`](crate::limits).
    SizeLimit,
    /// The front end's description is incomplete or contradicts itself.
    Malformed,
}

pub(super) type Linked<T = ()> = Result<T, LinkError>;

/// Returns a [`LinkError`] from a rule, a subject and a formatted sentence about that subject.
macro_rules! refuse {
    ($rule:ident, $subject:expr, $($detail:tt)*) => {
        return Err($crate::link::LinkError {
            rule: $crate::link::Rule::$rule,
            subject: $subject.to_string().into(),
            detail: format!($($detail)*),
        })
    };
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Stages => "stages",
            Self::Layout => "layout qualifiers",
            Self::BuiltIns => "built-in outputs",
            Self::Agreement => "matching declarations",
            Self::Locations => "uniform locations",
            Self::Opaque => "opaque uniforms",
            Self::Subroutines => "subroutines",
            Self::TransformFeedback => "transform feedback",
            Self::ResourceLimit => "resource limits",
            Self::SizeLimit => "size limits",
            Self::Malformed => "malformed declarations",
        })
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: `{}` {}", self.rule, Printable(&self.subject), Printable(&self.detail))
    }
}

impl std::error::Error for LinkError {}
