//! The linked shader program: model, codec, keys and link rules. No I/O.
//!
//! - [`Program`] is everything that a driver needs to restore a linked program. It is plain data.
//! - [`link`] builds one, from a compiler's declarations or from a GL driver's answers.
//! - [`Program::encode`] and [`Program::decode`] are its canonical stored form. Both validate.
//! - [`Keyer`] makes the keys that it is stored under.

#[macro_use]
mod name;
#[macro_use]
mod declare;

mod codec;
pub mod fields;
mod key;
pub mod limits;
pub mod link;
mod model;
mod print;
pub mod query;
mod validate;

pub use codec::{DecodeError, FORMAT_VERSION};
pub use key::{ApiState, CompilerSettings, DriverIdentity, HashKind, Include, KeyBuilder, Keyer};
pub use model::*;
pub use validate::Invalid;
