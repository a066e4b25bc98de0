//! One declaration yields a type, its JSON, its names, its writer and its reader. The order of fields and variants is
//! the stored format.

/// A struct. It is stored as a mask of the fields that differ from their default, then those fields, so
/// the fields that are most often set come first.
macro_rules! record {
    (
        $(#[doc = $about:literal])* $(#[derive $derives:tt])? $name:ident {
            $($(#[doc = $doc:literal])* $(#[serde(rename = $json:literal)])? $field:ident: $ty:ty,)*
        }
    ) => {
        $(#[doc = $about])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
        $(#[derive $derives])?
        pub struct $name {
            $($(#[doc = $doc])* $(#[serde(rename = $json)])? pub $field: $ty,)*
        }

        name_fields!($name [$($about)*] $($field [$($json)?] $ty [$($doc)*])*);

        const _: () = {
            use $crate::codec::{Decoder, Encoder, Taken, Wire};

            #[allow(non_camel_case_types)]
            enum Bit { $($field,)* Count }

            impl Wire for $name {
                fn put(&self, encoder: &mut Encoder) {
                    let mask = 0 $(| u64::from(!self.$field.is_default()) << Bit::$field as u32)*;
                    mask.put(encoder);
                    $(if mask >> Bit::$field as u32 & 1 != 0 {
                        self.$field.put_field(encoder);
                    })*
                }

                #[inline]
                fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
                    let mask = decoder.mask(Bit::Count as u32)?;
                    $(if mask >> Bit::$field as u32 & 1 != 0 {
                        self.$field.take_field(decoder)?;
                    })*
                    Ok(())
                }

                #[inline]
                fn take_field(&mut self, decoder: &mut Decoder<'_>) -> Taken {
                    decoder.expect_nonzero()?;
                    self.take(decoder)
                }
            }
        };
    };
}

/// An enum without data, each variant with the word that GLSL or the JSON uses. The first is the default.
macro_rules! choice {
    ($(#[$meta:meta])* $name:ident { $($variant:ident = $word:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        pub enum $name {
            $(#[doc = concat!("`", $word, "`")] #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            /// Every value, in order.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The word for this value.
            pub fn name(self) -> &'static str {
                [$($word),*][self as usize]
            }

            /// The value with this word.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        name_words!($name);

        impl Default for $name {
            fn default() -> Self {
                Self::ALL[0]
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl $crate::codec::Wire for $name {
            fn put(&self, encoder: &mut $crate::codec::Encoder) {
                encoder.records.u8(*self as u8);
            }

            #[inline]
            fn take(&mut self, decoder: &mut $crate::codec::Decoder<'_>) -> $crate::codec::Taken {
                *self = Self::ALL[decoder.tag(Self::ALL.len())?];
                Ok(())
            }
        }
    };
}

/// An enum whose variants each hold one value, stored as a tag and that value. The first is the default.
macro_rules! one_of {
    (
        $(#[doc = $about:literal])* $(#[derive $derives:tt])? $name:ident {
            $($(#[doc = $doc:literal])* $variant:ident($ty:ty) = $word:literal,)*
        }
    ) => {
        $(#[doc = $about])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
        $(#[derive $derives])?
        pub enum $name {
            $($(#[doc = $doc])* #[serde(rename = $word)] $variant($ty),)*
        }

        name_variants!($name [$($about)*] $($variant $word $ty [$($doc)*])*);

        const _: () = {
            use $crate::codec::{Decoder, Encoder, Taken, Wire};

            #[derive(Clone, Copy)]
            enum Tag { $($variant,)* }
            const TAGS: &[Tag] = &[$(Tag::$variant),*];

            impl Default for $name {
                #[inline]
                fn default() -> Self {
                    match TAGS[0] {
                        $(Tag::$variant => Self::$variant(Default::default()),)*
                    }
                }
            }

            impl Wire for $name {
                fn put(&self, encoder: &mut Encoder) {
                    match self {
                        $(Self::$variant(value) => {
                            encoder.records.u8(Tag::$variant as u8);
                            value.put(encoder);
                        })*
                    }
                }

                #[inline]
                fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
                    *self = match TAGS[decoder.tag(TAGS.len())?] {
                        $(Tag::$variant => Self::$variant(decoder.value()?),)*
                    };
                    Ok(())
                }
            }
        };
    };
}

/// A bit set of a `choice!`. Its JSON is a list of words.
macro_rules! set {
    ($(#[$meta:meta])* $name:ident($bits:ty) of $item:ident) => {
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        $(#[$meta])*
        pub struct $name($bits);

        impl $name {
            /// The empty set.
            pub const EMPTY: Self = Self(0);

            /// The set whose members have these positions in `ALL`, unless a bit names none.
            #[inline]
            pub fn from_bits(bits: $bits) -> Option<Self> {
                (bits >> $item::ALL.len() == 0).then_some(Self(bits))
            }

            /// One bit for each member, at its position in `ALL`.
            pub fn bits(self) -> $bits {
                self.0
            }

            /// Whether `item` is a member.
            #[inline]
            pub fn contains(self, item: $item) -> bool {
                self.0 >> item as u32 & 1 != 0
            }

            /// Whether every member is also in `other`.
            #[inline]
            pub fn is_subset(self, other: Self) -> bool {
                self.0 & !other.0 == 0
            }

            /// Whether there is no member.
            pub fn is_empty(self) -> bool {
                self.0 == 0
            }

            /// Adds a member.
            pub fn insert(&mut self, item: $item) {
                *self |= item.into();
            }

            /// The members, in order.
            pub fn iter(self) -> impl DoubleEndedIterator<Item = $item> {
                $item::ALL.iter().copied().filter(move |&item| self.contains(item))
            }
        }

        name_set!($name of $item);

        impl From<$item> for $name {
            #[inline]
            fn from(item: $item) -> Self {
                Self(1 << item as u32)
            }
        }

        impl FromIterator<$item> for $name {
            fn from_iter<I: IntoIterator<Item = $item>>(items: I) -> Self {
                items.into_iter().fold(Self::EMPTY, |set, item| set | item.into())
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;
            #[inline]
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl std::ops::BitOrAssign for $name {
            fn bitor_assign(&mut self, other: Self) {
                self.0 |= other.0;
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_set().entries(self.iter()).finish()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.iter().map($item::name).collect::<Vec<_>>().join(" "))
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.iter().collect::<Vec<_>>())
            }
        }

        impl $crate::codec::Wire for $name {
            fn put(&self, encoder: &mut $crate::codec::Encoder) {
                self.0.put(encoder);
            }

            #[inline]
            fn take(&mut self, decoder: &mut $crate::codec::Decoder<'_>) -> $crate::codec::Taken {
                let start = decoder.records.position();
                let unknown = || shadercache_blob::ErrorKind::UnknownTag.at(start);
                *self = Self::from_bits(decoder.value()?).ok_or_else(unknown)?;
                Ok(())
            }
        }
    };
}

/// An enum whose stored form, JSON and fields are written by hand.
macro_rules! by_hand {
    ($(#[$meta:meta])* $name:ident $variants:tt) => {
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
        $(#[$meta])*
        pub enum $name $variants
    };
}
