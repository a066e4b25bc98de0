//! A Vulkan layer that caches an unmodified program's pipelines in shadercache.
//!
//! It is linked into the library that `shadercache run` preloads. `shadercache.json` is its manifest.
//!
//! Every entry point trusts its caller as Vulkan does. "By contract" in a safety note means that.
#![allow(unsafe_code, reason = "every item here stands between a program and its driver")]

mod device;
mod instance;
mod known;
mod loader;
mod negotiation;
mod pipelines;

pub use negotiation::shadercache_negotiate_layer;
