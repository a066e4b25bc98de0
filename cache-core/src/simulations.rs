//! Tests on a simulated disk.
