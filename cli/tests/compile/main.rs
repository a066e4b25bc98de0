//! `shadercache compile` and `exec`, run as a user runs them.

mod builds;
mod caching;
mod driver;
mod exec;
mod failures;
mod files;
mod metadata;
mod opengl;
mod preprocessor;
mod project;
mod recipes;
mod vulkan;
