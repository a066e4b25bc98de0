//! The names of compiled shaders, which travel inside their entries.
//!
//! A key covers no path, so an entry has the name under which it was first compiled.

use shadercache_core::{Entry, Miss, Space};
use shadercache_metadata::Program;

use crate::records;

/// Ends the driver's label in the entries of `exec`.
pub const EXEC_LABEL_END: &str = " (exec)";

/// `compile` is the driver of its own programs, and keeps the name in their section for a driver, after this.
const MARK: &[u8] = b"shadercache name\0";

pub fn set(program: &mut Program, name: &str) {
    program.driver_section = [MARK, name.as_bytes()].concat().into();
}

/// Removes the name, which is no part of the program's metadata.
pub fn take(program: &mut Program) -> Option<String> {
    let name = String::from_utf8_lossy(program.driver_section.strip_prefix(MARK)?).into();
    program.driver_section = Default::default();
    Some(name)
}

/// The name of an entry that `compile` or `exec` made. Only those are read.
pub fn of(entry: &Entry, read: impl FnOnce() -> Result<Vec<u8>, Miss>) -> Option<String> {
    match entry.space {
        Space::Programs => take(&mut Program::decode(read().ok()?, &entry.key).ok()?),
        // A record and a result of `exec` both start with their name.
        Space::Bytes if entry.key.ends_with(records::KEY_END) || entry.driver.ends_with(EXEC_LABEL_END) => {
            records::decode(&read().ok()?)
        }
        _ => None,
    }
}
