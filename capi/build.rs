//! Names the shared library, and keeps it mapped.

use std::path::PathBuf;

/// The number changes only if the ABI breaks. `install.sh` has it too.
const SONAME: &str = "libshadercache.so.1";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,{SONAME}");
    // After dlclose, a driver may still hold the EGL callbacks.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");

    // The loader looks for the soname, which Cargo knows nothing of. With this link, a program can run
    // against target/release. It may be there already, and an installed library does not need it.
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    if let Some(profile) = out.ancestors().nth(3) {
        let _ = std::os::unix::fs::symlink("libshadercache.so", profile.join(SONAME));
    }
}
