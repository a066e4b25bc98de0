//! Sizes as people write them.

/// The smallest cap: 256 KiB.
pub const MIN_CAP_BYTES: u64 = 256 << 10;

/// Why a text is not a usable size.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SizeError {
    /// A bare number could mean bytes, or gigabytes as in Mesa.
    #[error("{0:?} has no unit; write a size such as 512M or 1.5G")]
    NoUnit(String),
    /// Anything else.
    #[error("{0:?} is not a size; write one such as 512M, 1.5G or 2GiB")]
    Malformed(String),
    /// The size is below [`MIN_CAP_BYTES`], and was meant as a cap.
    #[error("a cap of {0} bytes is too small; the least is 256K")]
    CapTooSmall(u64),
}

/// Reads a size such as `512M`, `1.5G` or `2GiB`. Units are binary, in either letter case.
pub fn parse_size(text: &str) -> Result<u64, SizeError> {
    let malformed = || SizeError::Malformed(text.to_owned());
    let trimmed = text.trim();
    let number = trimmed.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = trimmed[number.len()..].to_ascii_lowercase();
    let number = number.trim_end();
    if !number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return Err(malformed());
    }
    let number: f64 = number.parse().map_err(|_| malformed())?;
    let shift = match unit.as_str() {
        "" => return Err(SizeError::NoUnit(text.to_owned())),
        "b" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        "t" | "tb" | "tib" => 40,
        _ => return Err(malformed()),
    };
    let bytes = number * (1u64 << shift) as f64;
    if bytes < (1u64 << 62) as f64 { Ok(bytes as u64) } else { Err(malformed()) }
}

pub(crate) fn check_cap(bytes: u64) -> Result<u64, SizeError> {
    if bytes < MIN_CAP_BYTES { Err(SizeError::CapTooSmall(bytes)) } else { Ok(bytes.min(1 << 60)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_binary_in_any_spelling() {
        for (text, bytes) in
            [("512M", 512 << 20), ("1.5G", 3 << 29), ("2GiB", 2 << 30), (" 8 kb ", 8192), ("0B", 0), ("1t", 1 << 40)]
        {
            assert_eq!(parse_size(text), Ok(bytes), "{text}");
        }
    }

    #[test]
    fn what_is_ambiguous_is_refused() {
        assert_eq!(parse_size("4"), Err(SizeError::NoUnit("4".into())));
        for text in ["", "G", "-1G", "1,5G", "1e3M", "4X", "1.2.3M", "99999999T", "inf"] {
            assert_eq!(parse_size(text), Err(SizeError::Malformed(text.into())));
        }
    }
}
