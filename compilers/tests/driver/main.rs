//! The driver target on real drivers: the system's Mesa and, where `MESA26` names its folder, Mesa 26.
#![allow(unsafe_code)]

mod drivers;
mod engine;
mod metadata;
mod restored;
mod system;
