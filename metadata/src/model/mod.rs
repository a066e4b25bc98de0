//! The linked program. `records/` declares what is stored; the other modules work out what follows.

mod derived;
mod gl_types;
mod key;
mod records;
mod types;
mod values;
mod words;

pub use key::Key;
pub use records::*;
pub use values::{Binary, Fact, Id, Name, ShortList};
pub use words::*;
