//! How each kind of field is stored.

use std::collections::BTreeMap;

use shadercache_blob::{ErrorKind, Reader};

use super::sections::{BINARY_ALIGNMENT, Decoder, Encoder, Taken};
use crate::{Binary, Fact, Id, Key, Name, ShortList};

/// A value with exactly one encoding, of at least one byte.
pub(crate) trait Wire: Default + PartialEq {
    fn put(&self, encoder: &mut Encoder);

    /// Reads into a default value. Filling it in place saves moving large records.
    fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken;

    #[inline(always)]
    fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// Writes a record's field, which its mask has already said is not the default.
    fn put_field(&self, encoder: &mut Encoder) {
        self.put(encoder);
    }

    /// Reads what `put_field` wrote.
    #[inline(always)]
    fn take_field(&mut self, decoder: &mut Decoder<'_>) -> Taken {
        let start = decoder.records.position();
        self.take(decoder)?;
        if self.is_default() { Err(ErrorKind::NotCanonical.at(start)) } else { Ok(()) }
    }
}

impl<'a> Decoder<'a> {
    #[inline(always)]
    pub fn value<T: Wire>(&mut self) -> Taken<T> {
        let mut value = T::default();
        value.take(self)?;
        Ok(value)
    }

    /// A length from the records, and that much of the text section.
    #[inline(always)]
    fn text(&mut self) -> Taken<&'a str> {
        let start = self.records.position();
        let len = self.value::<u32>()? as usize;
        let Some((text, rest)) = self.text.split_at_checked(len) else {
            return Err(if len > self.text.len() { ErrorKind::CountTooLarge } else { ErrorKind::NotUtf8 }.at(start));
        };
        self.text = rest;
        Ok(text)
    }
}

macro_rules! varint {
    ($($int:ty),*) => {$(
        impl Wire for $int {
            fn put(&self, encoder: &mut Encoder) {
                encoder.records.varint((*self).into());
            }

            #[inline(always)]
            fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
                let start = decoder.records.position();
                *self = decoder.records.varint()?.try_into().map_err(|_| ErrorKind::Overflow.at(start))?;
                Ok(())
            }
        }
    )*};
}
varint!(u8, u16, u32, u64);

impl Wire for u128 {
    fn put(&self, encoder: &mut Encoder) {
        (*self as u64, (*self >> 64) as u64).put(encoder);
    }

    fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
        let (low, high): (u64, u64) = decoder.value()?;
        *self = Self::from(high) << 64 | Self::from(low);
        Ok(())
    }
}

impl Wire for bool {
    fn put(&self, encoder: &mut Encoder) {
        encoder.records.u8((*self).into());
    }

    #[inline(always)]
    fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
        *self = decoder.tag(2)? == 1;
        Ok(())
    }

    fn put_field(&self, _: &mut Encoder) {}

    #[inline(always)]
    fn take_field(&mut self, _: &mut Decoder<'_>) -> Taken {
        *self = true;
        Ok(())
    }
}

/// As a field, the mask says whether there is a value; anywhere else a byte does.
macro_rules! optional {
    ($($wrapper:ident::$present:ident),*) => {$(
        impl<T: Wire> Wire for $wrapper<T> {
            fn put(&self, encoder: &mut Encoder) {
                (!self.is_default()).put(encoder);
                self.put_field(encoder);
            }

            #[inline]
            fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
                if decoder.value()? { self.take_field(decoder) } else { Ok(()) }
            }

            fn put_field(&self, encoder: &mut Encoder) {
                if let Self::$present(value) = self {
                    value.put(encoder);
                }
            }

            #[inline(always)]
            fn take_field(&mut self, decoder: &mut Decoder<'_>) -> Taken {
                *self = Self::$present(decoder.value()?);
                Ok(())
            }
        }
    )*};
}
optional!(Option::Some, Fact::Known);

impl<T> Wire for Id<T> {
    fn put(&self, encoder: &mut Encoder) {
        encoder.records.count(self.index());
    }

    #[inline(always)]
    fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
        *self = Self::new(decoder.value::<u32>()? as usize);
        Ok(())
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn put(&self, encoder: &mut Encoder) {
        self.0.put(encoder);
        self.1.put(encoder);
    }

    #[inline]
    fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
        self.0.take(decoder)?;
        self.1.take(decoder)
    }
}

impl<T: Wire, const N: usize> Wire for [T; N]
where
    Self: Default,
{
    fn put(&self, encoder: &mut Encoder) {
        self.iter().for_each(|item| item.put(encoder));
    }

    fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
        self.iter_mut().try_for_each(|item| item.take(decoder))
    }
}

/// A list grows by this many items at a time, so that a count that lies costs little memory.
const GROWTH: usize = 256;

macro_rules! list {
    ($($list:ident),*) => {$(
        impl<T: Wire> Wire for $list<T> {
            fn put(&self, encoder: &mut Encoder) {
                encoder.records.count(self.len());
                self.iter().for_each(|item| item.put(encoder));
            }

            fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
                let count = decoder.records.count(1)?;
                while self.len() < count {
                    let done = self.len();
                    self.resize_with(count.min(done + GROWTH), T::default);
                    for item in &mut self[done..] {
                        item.take(decoder)?;
                    }
                }
                Ok(())
            }

            #[inline(always)]
            fn is_default(&self) -> bool {
                self.is_empty()
            }
        }
    )*};
}
list!(Vec, ShortList);

impl Wire for BTreeMap<String, u32> {
    fn put(&self, encoder: &mut Encoder) {
        encoder.records.count(self.len());
        for (name, value) in self {
            name.put(encoder);
            value.put(encoder);
        }
    }

    fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
        let start = decoder.records.position();
        let entries: Vec<(String, u32)> = decoder.value()?;
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(ErrorKind::NotCanonical.at(start));
        }
        *self = entries.into_iter().collect();
        Ok(())
    }
}

macro_rules! text {
    ($($text:ty),*) => {$(
        impl Wire for $text {
            fn put(&self, encoder: &mut Encoder) {
                encoder.records.count(self.len());
                encoder.text.push_str(self);
            }

            #[inline(always)]
            fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
                *self = decoder.text()?.into();
                Ok(())
            }

            #[inline(always)]
            fn is_default(&self) -> bool {
                self.is_empty()
            }
        }
    )*};
}
text!(Name, String);

impl Wire for Binary {
    fn put(&self, encoder: &mut Encoder) {
        encoder.records.count(self.len());
        encoder.binaries.push(self.clone());
    }

    fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
        let len = usize::try_from(decoder.records.varint()?).unwrap_or(usize::MAX);
        decoder.binaries.align(BINARY_ALIGNMENT)?;
        self.0 = decoder.blob.slice_ref(decoder.binaries.raw(len)?);
        Ok(())
    }

    fn is_default(&self) -> bool {
        self.is_empty()
    }
}

impl Wire for Key {
    fn put(&self, encoder: &mut Encoder) {
        encoder.records.bytes(self);
    }

    fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
        *self = read_key(&mut decoder.records)?;
        Ok(())
    }
}

pub(super) fn read_key(reader: &mut Reader<'_>) -> Taken<Key> {
    let start = reader.position();
    Key::from_bytes(reader.bytes()?).ok_or_else(|| ErrorKind::Overflow.at(start))
}
