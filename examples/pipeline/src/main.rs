//! Keeps a Vulkan pipeline cache in shadercache.

fn main() {}
