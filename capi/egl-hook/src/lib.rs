//! Installs shadercache's EGL blob-cache callbacks in an unmodified program.
//!
//! `shadercache run` preloads this library. A program can come by `eglMakeCurrent` in three ways: by
//! linking it, from `dlsym`, or from `eglGetProcAddress`. Each leads to a wrapper that calls the real
//! function, and then gives a new display the callbacks. Until then no store is opened.
//!
//! The Vulkan layer is in the same library, so that a program which uses both loads one.
#![allow(unsafe_code, reason = "every item here stands between a C program and its libraries")]

mod displays;
mod dlsym;
mod linked;
mod system;
mod wrappers;

pub use shadercache_vulkan_layer::shadercache_negotiate_layer;

#[global_allocator]
static ALLOCATOR: shadercache_runtime::WithReserve = shadercache_runtime::WithReserve;
