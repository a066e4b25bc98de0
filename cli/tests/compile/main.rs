//! `shadercache compile`, run as a user runs it.

mod builds;
mod caching;
mod driver;
mod failures;
mod files;
mod opengl;
mod project;
mod vulkan;
