//! `shadercache compile` and `exec`, run as a user runs them.

mod builds;
mod caching;
#[cfg(target_os = "linux")]
mod driver;
#[cfg(target_os = "linux")]
mod exec;
mod failures;
mod files;
mod metadata;
mod opengl;
mod preprocessor;
mod project;
#[cfg(target_os = "linux")]
mod recipes;
mod vulkan;
#[cfg(windows)]
mod windows;
