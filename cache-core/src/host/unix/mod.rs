//! Linux, macOS and Android.

#[cfg_attr(any(target_os = "android", all(target_os = "linux", not(feature = "posix"))), path = "linux.rs")]
#[cfg_attr(not(any(target_os = "android", all(target_os = "linux", not(feature = "posix")))), path = "posix.rs")]
mod flavour;
#[cfg_attr(not(target_vendor = "apple"), path = "elf.rs")]
#[cfg_attr(target_vendor = "apple", path = "mach_o.rs")]
mod module;
mod process;
mod thread;

pub(crate) use flavour::become_idle;
pub(crate) use module::identity_of_module;
pub(crate) use process::{ClosedInChild, PerProcess, is_set_id, nanos};
pub(crate) use thread::{Thread, is_last_thread, is_unloading};
