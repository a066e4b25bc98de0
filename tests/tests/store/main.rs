//! The store, through its public API, on real files and real processes.

mod damage;
#[cfg(target_os = "linux")]
mod guest;
mod model;
#[cfg(target_os = "linux")]
mod mounts;
mod operator;
mod order;
mod packs;
mod processes;
mod released;
#[cfg(target_os = "linux")]
mod scale;
mod size;
mod support;
mod values;
#[cfg(windows)]
mod windows;
