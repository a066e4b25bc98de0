//! Declarations only: the benchmark expands these same files into plain structs for its peer.

mod interface;
mod program;
mod stage;
mod types;
mod uniform;
mod vulkan;

pub use interface::*;
pub use program::*;
pub use stage::*;
pub use types::*;
pub use uniform::*;
pub use vulkan::*;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::words::*;
use super::{Binary, Fact, Id, Key, Name, ShortList};
