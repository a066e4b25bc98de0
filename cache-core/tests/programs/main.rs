//! The caches above the store, with a stand-in compiler whose output is a pure function of its input.

mod applications;
mod engines;
mod fallback;
mod get_or_compile;
#[cfg(target_os = "linux")]
mod identity;
mod stand_in;
mod threads;
