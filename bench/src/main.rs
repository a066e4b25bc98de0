//! Runs one workload on shadercache and on its peers.

fn main() {}
