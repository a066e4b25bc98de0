//! The store, through its public API, on real files and real processes.

mod damage;
mod guest;
mod model;
mod operator;
mod packs;
mod processes;
mod released;
mod size;
mod support;
mod values;
