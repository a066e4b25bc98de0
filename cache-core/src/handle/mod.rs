//! What one process keeps for one handle: open files, unwritten puts, unreported use, and threads.

mod batch;
mod pace;
mod queue;
mod room;
mod session;
mod tail;
mod unreported;
mod worker;
mod writer;

pub(crate) use room::Patience;
pub(crate) use session::Session;
pub(crate) use worker::Handle;
pub(crate) use writer::{Item, Put};
