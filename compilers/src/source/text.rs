//! One file's bytes as source text.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The largest source or include file that is read.
pub const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// Why a program's sources cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: error: {cause}", path.display())]
pub struct ReadError {
    pub(super) path: PathBuf,
    pub(super) cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the file is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20)]
    TooLarge,
    #[error("the file holds NUL bytes; if it is UTF-16, save it as UTF-8")]
    Binary,
    #[error("the file has no GLSL section, such as [vertex shader]")]
    NoShaders,
    #[error("its name and its #pragma shader_stage lines give more than one stage")]
    SeveralStages,
}

/// Reads a file as text with no byte order mark, in which every line ends with `\n`.
///
/// So a checkout with other line endings has the same key.
pub fn read_text(path: &Path) -> Result<String, ReadError> {
    let bytes = read_bytes(path).map_err(|cause| ReadError { path: path.into(), cause })?;
    // The lossy conversion alone is slower than hashing.
    Ok(tidy(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())))
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, Cause> {
    // Most shaders fit, which saves asking for the length.
    let mut bytes = Vec::with_capacity(32 << 10);
    fs::File::open(path)?.take(MAX_SOURCE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_SOURCE_BYTES {
        return Err(Cause::TooLarge);
    }
    if memchr::memchr(0, &bytes).is_some() {
        return Err(Cause::Binary);
    }
    bytes.shrink_to_fit();
    Ok(bytes)
}

pub(super) fn tidy(mut text: String) -> String {
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    if !text.ends_with('\n') {
        text.push('\n');
    }
    text
}

/// The line breaks in a text.
pub(super) fn lines(text: &str) -> u32 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32
}
