//! Builds the bridge to glslang's includer.

fn main() {
    println!("cargo::rerun-if-changed=src/glslang/includer.cpp");
    #[cfg(feature = "glslang")]
    cc::Build::new().cpp(true).std("c++17").file("src/glslang/includer.cpp").compile("shadercache_includer");
}
