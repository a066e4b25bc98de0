//! Keeps the library mapped.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Vulkan's loader closes a layer with each instance, and the store outlives that.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
