//! The kinds of GL context.

/// The kind of a GL context. The same GLSL can compile differently in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// Desktop GL, with all its older features.
    Compatibility,
    /// Desktop GL 3.2 or later, without them.
    Core,
    /// GL ES.
    Es,
}
