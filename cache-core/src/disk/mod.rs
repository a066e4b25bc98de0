//! A store's files, and the rules for reading and changing them.
//!
//! Nothing here knows of threads or eviction. `docs/format.md` has the layout, and `docs/design.md`
//! the argument for why a crash or a stop at any point is safe.

mod ahead;
pub(crate) mod catalog;
pub(crate) mod claim;
pub(crate) mod folder;
pub(crate) mod format_1;
pub(crate) mod index;
pub(crate) mod inventory;
pub(crate) mod labels;
mod lasting;
mod reader;
mod segments;
pub(crate) mod state;
pub(crate) mod uses;

pub(crate) use reader::{Access, Disk, Found};
pub(crate) use segments::Unpacked;
