//! The crate's tests, in one program so that they link once.

#[path = "../support/mod.rs"]
mod support;

mod codec;
mod declare;
mod keys;
mod layout;
mod print;
mod properties;
mod query;
mod reflection;
mod sample;
mod uniforms;
mod validate;
mod varyings;
mod xfb;
