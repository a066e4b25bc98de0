//! Names the shared library, and keeps it mapped. On Windows it sees to the latter itself.

/// The number changes only if the ABI breaks. `install.sh` has it too.
const SONAME: &str = "libshadercache.so.1";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let link_with = |argument: &str| println!("cargo::rustc-cdylib-link-arg=-Wl,{argument}");
    // After dlclose, a driver may still hold the EGL callbacks.
    const STAY_MAPPED: &str = "-z,nodelete";
    match &*std::env::var("CARGO_CFG_TARGET_OS").expect("Cargo sets it") {
        "windows" => {}
        "macos" => link_with("-install_name,@rpath/libshadercache.dylib"),
        // A package may hold only libraries whose names end in ".so".
        "android" => link_with(&format!("-soname,libshadercache.so,{STAY_MAPPED}")),
        _ => {
            link_with(&format!("-soname,{SONAME},{STAY_MAPPED}"));
            #[cfg(unix)]
            link_soname();
        }
    }
}

/// The loader looks for the soname, which Cargo knows nothing of. With this link, a program can run
/// against target/release. It may be there already, and an installed library does not need it.
#[cfg(unix)]
fn link_soname() {
    let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    // How far below that it lies depends on Cargo's version.
    if let Some(profile) = out.ancestors().find(|folder| folder.ends_with("build")).and_then(|build| build.parent()) {
        let _ = std::os::unix::fs::symlink("libshadercache.so", profile.join(SONAME));
    }
}
