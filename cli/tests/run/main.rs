//! `run`, on real processes and a real driver.

mod egl;
mod process;
#[path = "../../../capi/tests/support/mod.rs"]
mod support;
mod vulkan;

use std::path::Path;
use std::process::Command;
use std::sync::Once;

/// The program, with the hook built beside it.
fn shadercache(home: &Path) -> Command {
    static BUILT: Once = Once::new();
    BUILT.call_once(|| drop(support::build_libraries()));
    support::isolated(env!("CARGO_BIN_EXE_shadercache"), home)
}
