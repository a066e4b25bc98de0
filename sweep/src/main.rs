//! Holds cached metadata against a driver's own answers.

fn main() {}
