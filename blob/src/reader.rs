use crate::{Error, ErrorKind, padding};

/// Reads what a [`Writer`](crate::Writer) wrote. A read that fails consumes nothing.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
    len: usize,
}

macro_rules! fixed_width {
    ($($int:ident),*) => {$(
        #[doc = concat!("A little-endian `", stringify!($int), "`.")]
        #[inline]
        pub fn $int(&mut self) -> Result<$int, Error> {
            self.array().map(|bytes| $int::from_le_bytes(*bytes))
        }
    )*};
}

impl<'a> Reader<'a> {
    /// Starts at the first of `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, len: bytes.len() }
    }

    /// How many bytes have been read.
    #[inline]
    pub fn position(&self) -> usize {
        self.len - self.rest.len()
    }

    /// The bytes not yet read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    fixed_width!(u8, u16, u32, u64, i32, i64);

    /// The next `N` bytes.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<&'a [u8; N], Error> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(|| self.fault(ErrorKind::Truncated))?;
        self.rest = rest;
        Ok(bytes)
    }

    /// The next `len` bytes.
    #[inline]
    pub fn raw(&mut self, len: usize) -> Result<&'a [u8], Error> {
        let (bytes, rest) = self.rest.split_at_checked(len).ok_or_else(|| self.fault(ErrorKind::Truncated))?;
        self.rest = rest;
        Ok(bytes)
    }

    /// A varint in its shortest form.
    #[inline(always)]
    pub fn varint(&mut self) -> Result<u64, Error> {
        let (value, rest) = match self.rest {
            [low @ ..0x80, rest @ ..] => (u64::from(*low), rest),
            [low, high @ 1..0x80, rest @ ..] => (u64::from(low & 0x7f) | u64::from(*high) << 7, rest),
            bytes => {
                let (value, len) = long_varint(bytes).map_err(|kind| self.fault(kind))?;
                (value, &bytes[len..])
            }
        };
        self.rest = rest;
        Ok(value)
    }

    /// A count of items that take at least `item_bytes` each, so that it is safe to allocate for them.
    #[inline]
    pub fn count(&mut self, item_bytes: usize) -> Result<usize, Error> {
        self.attempt(|reader, start| {
            let count = reader.varint()?;
            usize::try_from(count)
                .ok()
                .filter(|&count| count <= reader.rest.len() / item_bytes.max(1))
                .ok_or_else(|| ErrorKind::CountTooLarge.at(start))
        })
    }

    /// A length, then that many bytes.
    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8], Error> {
        let len = self.count(1)?;
        self.raw(len)
    }

    /// A length, then that many bytes of UTF-8.
    pub fn str(&mut self) -> Result<&'a str, Error> {
        self.attempt(|reader, start| std::str::from_utf8(reader.bytes()?).map_err(|_| ErrorKind::NotUtf8.at(start)))
    }

    /// Skips zeros up to a multiple of `alignment` from the start of the blob.
    pub fn align(&mut self, alignment: usize) -> Result<(), Error> {
        self.attempt(|reader, start| {
            let zeros = reader.raw(padding(start, alignment))?.iter().all(|&byte| byte == 0);
            if zeros { Ok(()) } else { Err(ErrorKind::NotCanonical.at(start)) }
        })
    }

    /// Checks that everything has been read.
    pub fn finish(&self) -> Result<(), Error> {
        if self.rest.is_empty() { Ok(()) } else { Err(self.fault(ErrorKind::TrailingBytes)) }
    }

    /// An error at the current position.
    #[inline]
    pub fn fault(&self, kind: ErrorKind) -> Error {
        kind.at(self.position())
    }

    /// Runs a read of several steps, given its starting position, and moves on only if all succeed.
    #[inline]
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self, usize) -> Result<T, Error>) -> Result<T, Error> {
        let mut ahead = self.clone();
        let value = read(&mut ahead, self.position())?;
        self.rest = ahead.rest;
        Ok(value)
    }
}

/// The value and length of the varint that starts `bytes`.
fn long_varint(bytes: &[u8]) -> Result<(u64, usize), ErrorKind> {
    let mut value = 0;
    for (index, &byte) in bytes.iter().enumerate() {
        if index == 9 && byte > 1 {
            return Err(ErrorKind::Overflow);
        }
        value |= u64::from(byte & 0x7f) << (7 * index);
        match byte {
            0 if index > 0 => return Err(ErrorKind::NotCanonical),
            ..0x80 => return Ok((value, index + 1)),
            _ => {}
        }
    }
    Err(ErrorKind::Truncated)
}
