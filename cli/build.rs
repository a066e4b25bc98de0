//! Builds the library that `run` carries, and chooses how the C++ library is linked.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rustc-env=EGL_HOOK={}", build_hook().display());
    link_cpp_statically();
}

/// Stable Cargo has no dependency on a shared library, so this is a build of its own. A debug build is spared it,
/// and only Linux has `run`.
fn build_hook() -> PathBuf {
    let variable = |name| env::var(name).expect("Cargo sets it");
    let (out, target) = (PathBuf::from(variable("OUT_DIR")), variable("TARGET"));
    if variable("PROFILE") != "release" || variable("CARGO_CFG_TARGET_OS") != "linux" {
        fs::write(out.join("no-hook"), []).expect("OUT_DIR is writable");
        return out.join("no-hook");
    }
    for input in ["Cargo.lock", "blob/src", "cache-core/src", "capi/egl-hook", "capi/runtime", "metadata/src", "vulkan"]
    {
        println!("cargo::rerun-if-changed=../{input}");
    }
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["rustc", "--release", "--manifest-path", "../capi/egl-hook/Cargo.toml", "--target", &target]);
    // A build folder shared with the outer build would be locked by it.
    cargo.arg("--target-dir").arg(&out).env("CARGO_BUILD_BUILD_DIR", &out).env("CARGO_PROFILE_RELEASE_STRIP", "true");
    cargo.args(["--", "-Clink-arg=-Wl,--build-id"]);
    assert!(cargo.status().is_ok_and(|status| status.success()), "the EGL hook did not build");
    out.join(target).join("release/libshadercache_egl_hook.so")
}

/// Only where the toolchain has the static library. Loading the shared one is a quarter of the time of a command
/// that hits, and only the compile workers use it.
fn link_cpp_statically() {
    println!("cargo::rerun-if-env-changed=CXX");
    println!("cargo::rerun-if-env-changed=CXXSTDLIB");
    let native = env::var("HOST") == env::var("TARGET");
    // Whoever sets CXXSTDLIB, such as a distribution, has chosen how to link.
    if !native || env::var_os("CXXSTDLIB").is_some() {
        return;
    }
    let compiler = env::var_os("CXX").unwrap_or("c++".into());
    let Ok(answer) = Command::new(compiler).arg("-print-file-name=libstdc++.a").output() else { return };
    let answer = String::from_utf8_lossy(&answer.stdout);
    let archive = Path::new(answer.trim());
    if let Some(folder) = archive.parent().filter(|_| archive.is_absolute()) {
        println!("cargo::rustc-link-search=native={}", folder.display());
        println!("cargo::rustc-link-lib=static=stdc++");
    }
}
