//! The opengl target: glslang's metadata agrees with the driver wherever GL fixes the answer.

mod links;
mod resources;

pub use links::check;
