//! The model's fields by name, for callers that cannot use its structs. The C interface is built on this.
//!
//! The names are those of the JSON. They come from the same declarations, as does their reference, docs/fields.md.

mod node;
#[cfg(test)]
pub(crate) mod reference;
mod types;
mod values;

pub use node::*;
