//! Compile shaders through the cache, and inspect, prune and share it.

fn main() {}
