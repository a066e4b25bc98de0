//! Links the C++ library statically where the toolchain has it. Loading the shared one is a quarter of the time of a
//! command that hits, and only the compile workers use it.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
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
