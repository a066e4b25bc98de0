//! The store, through its public API, on real files and real processes.

mod damage;
mod guest;
mod model;
mod mounts;
mod operator;
mod order;
mod packs;
mod processes;
mod released;
mod scale;
mod size;
mod support;
mod values;
