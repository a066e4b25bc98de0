use std::fmt;

/// Malformed input, and where it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    /// The position of the value at fault, from the start of the blob.
    pub offset: usize,
    /// What is wrong there.
    pub kind: ErrorKind,
}

/// What is wrong with a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The value runs past the end of the blob.
    Truncated,
    /// A count or length is more than the remaining bytes could hold.
    CountTooLarge,
    /// An integer does not fit its type.
    Overflow,
    /// The value has a shorter or more regular encoding.
    NotCanonical,
    /// A tag, flag or enumerator has no meaning.
    UnknownTag,
    /// Text is not UTF-8.
    NotUtf8,
    /// Values are nested deeper than the format allows.
    TooDeep,
    /// Bytes are left after the last value.
    TrailingBytes,
}

impl ErrorKind {
    /// This fault at `offset`.
    #[cold]
    pub fn at(self, offset: usize) -> Error {
        Error { offset, kind: self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            ErrorKind::Truncated => "a value runs past the end",
            ErrorKind::CountTooLarge => "a count exceeds what the remaining bytes could hold",
            ErrorKind::Overflow => "an integer does not fit its type",
            ErrorKind::NotCanonical => "a value is not in its canonical form",
            ErrorKind::UnknownTag => "unknown tag",
            ErrorKind::NotUtf8 => "text is not UTF-8",
            ErrorKind::TooDeep => "values are nested too deeply",
            ErrorKind::TrailingBytes => "bytes are left over",
        };
        write!(f, "{what} at byte {}", self.offset)
    }
}

impl std::error::Error for Error {}
