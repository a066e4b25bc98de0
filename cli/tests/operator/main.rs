//! The operator's commands, through the real binary.

mod help;
mod inspect;
mod list;
mod machine;
mod mesa;
mod packs;
mod prune;
#[cfg(target_os = "linux")]
mod real_mesa;
#[cfg(feature = "share")]
#[cfg(target_os = "linux")]
mod s3;
#[cfg(feature = "share")]
mod share;
