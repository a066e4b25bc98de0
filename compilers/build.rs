//! Builds the bridge to glslang's includer.

fn main() {
    println!("cargo::rerun-if-changed=src/glslang/includer.cpp");
    #[cfg(feature = "glslang")]
    {
        let mut build = cc::Build::new();
        build.cpp(true).std("c++17").file("src/glslang/includer.cpp").compile("shadercache_includer");
        if std::env::var("TARGET").is_ok_and(|target| target.ends_with("windows-gnu")) {
            prefer_static_cpp_library(&build);
        }
    }
}

/// Windows has no copy of MinGW's C++ library. The linker takes the static one if it comes across that first.
#[cfg(feature = "glslang")]
fn prefer_static_cpp_library(build: &cc::Build) {
    let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets it"));
    let answer =
        build.get_compiler().to_command().arg("-print-file-name=libstdc++.a").output().expect("it has just run");
    // `cc` has put that folder on the search path. A lint has no C++ compiler, and links nothing.
    let _ = std::fs::copy(String::from_utf8_lossy(&answer.stdout).trim(), out.join("libstdc++.a"));
}
