//! The C interface of shadercache. `cbindgen.toml` states its conventions.
//!
//! Every call trusts its caller as the header describes: a pointer is null or valid for its size, and an
//! object is one that this library made and has not freed. "By contract" in a safety note means that.
#![allow(unsafe_code, reason = "every item here is part of the boundary with C")]
#![allow(non_camel_case_types, reason = "the types have the names that C sees")]

mod boundary;
mod result;
mod store;

mod bytes;
mod compile;
mod keys;
mod value;

mod program;
mod reader;
mod writer;

mod egl;
mod mesa;
mod pipelines;
mod recipes;
/// cbindgen:ignore
mod vulkan;

/// `shadercache_get` hands a `Vec` to C, which frees it with `free`.
#[global_allocator]
static ALLOCATOR: shadercache_runtime::WithReserve = shadercache_runtime::WithReserve;
