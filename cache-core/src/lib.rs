//! A persistent shader program cache that many processes share.

pub mod programs;
