//! The peer: the model's own declarations, expanded into plain owned structs with derived serde.

use std::collections::BTreeMap;
use std::sync::Arc;

use shadercache_metadata as model;

/// A plain copy of a value of the model.
pub trait CopyOf<T> {
    fn copy_of(value: &T) -> Self;
}

macro_rules! record {
    ($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $ty:ty,)* }) => {
        #[derive(PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct $name { $($field: $ty,)* }

        impl crate::CopyOf<shadercache_metadata::$name> for $name {
            fn copy_of(value: &shadercache_metadata::$name) -> Self {
                Self { $($field: crate::CopyOf::copy_of(&value.$field),)* }
            }
        }
    };
}

macro_rules! one_of {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident($ty:ty) = $word:literal,)* }) => {
        #[derive(PartialEq, serde::Serialize, serde::Deserialize)]
        pub enum $name { $($variant($ty),)* }

        impl crate::CopyOf<shadercache_metadata::$name> for $name {
            fn copy_of(value: &shadercache_metadata::$name) -> Self {
                match value {
                    $(shadercache_metadata::$name::$variant(value) => Self::$variant(crate::CopyOf::copy_of(value)),)*
                }
            }
        }
    };
}

macro_rules! by_hand {
    ($(#[$meta:meta])* $name:ident $variants:tt) => {
        #[derive(Default, PartialEq, serde::Serialize, serde::Deserialize)]
        pub enum $name $variants
    };
}

#[path = "../../src/model/records/mod.rs"]
mod records;
pub use records::Program;
use records::{Array, Struct, Type};

/// Enums stay as they are, and sets become their bits.
mod words {
    pub use shadercache_metadata::{
        Base, BuiltIn, DepthLayout, DerivativeGroup, DescriptorKind, Dialect, Dimension, ImageFormat, Interpolation,
        MatrixLayout, Packing, Precision, Primitive, Spacing, Stage, Winding, XfbMode,
    };
    pub type StageSet = u16;
    pub type MemorySet = u8;
    pub type InterlockSet = u8;
    pub type BlendSet = u16;
    pub type BuiltInSet = u128;
}
use words::*;

pub type Key = [u8; 32];
type Name = String;
type Binary = Vec<u8>;
type Fact<T> = Option<T>;
type ShortList<T> = Vec<T>;
type Id<T> = <T as Row>::Id;

pub trait Row {
    type Id;
}
impl<T> Row for T {
    type Id = u32;
}

macro_rules! copies {
    ($([$($generics:tt)*] $from:ty => $to:ty, |$value:ident| $copy:expr;)*) => {$(
        impl<$($generics)*> CopyOf<$from> for $to {
            fn copy_of($value: &$from) -> Self {
                $copy
            }
        }
    )*};
    ($($same:ty),*) => { copies! { $([] $same => $same, |value| Clone::clone(value);)* } };
}

copies!(
    bool, u8, u32, u64, String, BTreeMap<String, u32>, Base, BuiltIn, DepthLayout, DerivativeGroup, DescriptorKind,
    Dialect, Dimension, ImageFormat, Interpolation, MatrixLayout, Packing, Precision, Primitive, Spacing, Stage,
    Winding, XfbMode
);

copies! {
    [] model::StageSet => u16, |set| set.bits();
    [] model::MemorySet => u8, |set| set.bits();
    [] model::InterlockSet => u8, |set| set.bits();
    [] model::BlendSet => u16, |set| set.bits();
    [] model::BuiltInSet => u128, |set| set.bits();
    [] model::Name => String, |name| name.to_string();
    [] model::Binary => Vec<u8>, |binary| binary.to_vec();
    [] model::Key => Key, |key| std::array::from_fn(|index| key.get(index).copied().unwrap_or(0));
    [T] model::Id<T> => u32, |id| id.index() as u32;
    [T, U: CopyOf<T>] Option<T> => Option<U>, |value| value.as_ref().map(U::copy_of);
    [T, U: CopyOf<T>] model::Fact<T> => Option<U>, |fact| fact.get().map(U::copy_of);
    [T, U: CopyOf<T>] Vec<T> => Vec<U>, |list| list.iter().map(U::copy_of).collect();
    [T, U: CopyOf<T>] model::ShortList<T> => Vec<U>, |list| list.iter().map(U::copy_of).collect();
    [T, U: CopyOf<T>] Arc<T> => Arc<U>, |value| Arc::new(U::copy_of(value));
    [T, U: CopyOf<T>, const N: usize] [T; N] => [U; N], |items| items.each_ref().map(U::copy_of);
    [T] (Stage, model::Id<T>) => (Stage, u32), |pair| (pair.0, u32::copy_of(&pair.1));
    [] model::Type => Type, |ty| match ty {
        model::Type::Void => Type::Void,
        model::Type::Numeric(numeric) => Type::Numeric(CopyOf::copy_of(numeric)),
        model::Type::Sampler(target) => Type::Sampler(CopyOf::copy_of(target)),
        model::Type::Texture(target) => Type::Texture(CopyOf::copy_of(target)),
        model::Type::Image(target) => Type::Image(CopyOf::copy_of(target)),
        model::Type::SamplerState => Type::SamplerState,
        model::Type::AtomicCounter => Type::AtomicCounter,
        model::Type::AccelerationStructure => Type::AccelerationStructure,
        model::Type::Subroutine(name) => Type::Subroutine(Arc::new(name.to_string())),
        model::Type::Array(array) => Type::Array(Arc::new(Array::copy_of(array))),
        model::Type::Struct(body) => Type::Struct(Arc::new(Struct::copy_of(body))),
    };
}
