//! What a compiler asks of the file system.

use std::path::PathBuf;

#[cfg_attr(windows, allow(dead_code, reason = "less can be told apart there"))]
pub enum Call {
    Read(PathBuf),
    /// Whether nothing of the file's old contents stays.
    Write {
        path: PathBuf,
        is_whole: bool,
    },
    List(PathBuf),
    /// `stat` or `access`.
    Examine(PathBuf),
    ReadLink(PathBuf),
    WorkingFolder,
    Execute,
    /// What cannot be repeated from a record, or could not be made out.
    Other(&'static str),
}
