//! Creates Vulkan pipelines through shadercache: each is built from what is stored, or compiled and stored.
//!
//! Start at [`Pipelines`]. The manual is `docs/vulkan.md`.
#![allow(unsafe_code, reason = "nearly every item here calls Vulkan, whose pointers and handles Rust cannot check")]

mod binaries;
mod blob;
mod cache;
mod chain;
mod driver;
mod entries;
mod extension;
mod features;
mod guest;
mod info;
mod per_pipeline;
mod pipelines;
mod program_cache;
mod seeds;
mod setup;

pub use driver::Gpu;
pub use info::CreateInfo;
pub use per_pipeline::Counts;
pub use pipelines::{Method, Pipelines};

/// What the layer is built on. It may change in any release.
#[doc(hidden)]
pub mod for_layer {
    pub use crate::chain::{items, nodes};
    pub use crate::features::enables;
    pub use crate::per_pipeline::PerPipeline;
    pub use crate::program_cache::ProgramCache;
    pub use crate::setup::{Setup, Unused};
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/vulkan.md")]
struct Manual;
