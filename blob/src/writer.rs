use crate::{Error, ErrorKind, padding};

/// Appends values to a growing blob.
#[derive(Clone, Debug, Default)]
pub struct Writer {
    bytes: Vec<u8>,
}

macro_rules! fixed_width {
    ($($int:ident),*) => {$(
        #[doc = concat!("A little-endian `", stringify!($int), "`.")]
        #[inline]
        pub fn $int(&mut self, value: $int) {
            self.raw(&value.to_le_bytes());
        }
    )*};
}

impl Writer {
    /// An empty blob.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty blob with room for `capacity` bytes.
    pub fn with_capacity(capacity: usize) -> Self {
        Self { bytes: Vec::with_capacity(capacity) }
    }

    /// How many bytes have been written.
    pub fn position(&self) -> usize {
        self.bytes.len()
    }

    fixed_width!(u8, u16, u32, u64, i32, i64);

    /// Bytes with no length.
    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// An integer in one to ten bytes, seven bits to each.
    #[inline]
    pub fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }

    /// A count of the items that follow.
    #[inline]
    pub fn count(&mut self, count: usize) {
        self.varint(count as u64);
    }

    /// A length, then the bytes.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.raw(bytes);
    }

    /// A length, then the text.
    pub fn str(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    /// Zeros up to a multiple of `alignment` from the start of the blob.
    pub fn align(&mut self, alignment: usize) {
        self.reserve(padding(self.position(), alignment));
    }

    /// Writes `len` zeros and returns their offset, for [`overwrite`](Self::overwrite).
    pub fn reserve(&mut self, len: usize) -> usize {
        let offset = self.position();
        self.bytes.extend(std::iter::repeat_n(0, len));
        offset
    }

    /// Reserves room for [`overwrite_u32`](Self::overwrite_u32).
    pub fn reserve_u32(&mut self) -> usize {
        self.reserve(size_of::<u32>())
    }

    /// Replaces bytes already written. Fails, changing nothing, if they would pass the end.
    pub fn overwrite(&mut self, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        let place = self.bytes.get_mut(offset..).and_then(|tail| tail.get_mut(..bytes.len()));
        place.ok_or_else(|| ErrorKind::Truncated.at(offset))?.copy_from_slice(bytes);
        Ok(())
    }

    /// Replaces a `u32` already written or reserved.
    pub fn overwrite_u32(&mut self, offset: usize, value: u32) -> Result<(), Error> {
        self.overwrite(offset, &value.to_le_bytes())
    }

    /// The blob so far.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The finished blob.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}
