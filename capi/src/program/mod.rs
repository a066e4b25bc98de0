//! A linked program's metadata.
//!
//! The model has some 250 fields and will gain more, so C reaches them by name rather than through structs
//! that could never change. `shadercache_metadata::fields` provides the names.

mod cache;
mod draft;
mod keys;
mod linker;
mod mistake;
mod object;
mod view;
