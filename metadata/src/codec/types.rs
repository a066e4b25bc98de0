//! How types are stored: the common ones in a byte, and each distinct struct once.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use shadercache_blob::ErrorKind;

use super::sections::{Decoder, DefinedStruct, Encoder, Taken};
use super::wire::Wire;
use crate::limits::MAX_TYPE_DEPTH;
use crate::{Base, Member, Numeric, Struct, Type};

const VOID: u8 = 0;
const NUMERIC: u8 = 1;
const SAMPLER: u8 = 2;
const TEXTURE: u8 = 3;
const IMAGE: u8 = 4;
const SAMPLER_STATE: u8 = 5;
const ATOMIC_COUNTER: u8 = 6;
const ACCELERATION_STRUCTURE: u8 = 7;
const SUBROUTINE: u8 = 8;
const ARRAY: u8 = 9;
const STRUCT: u8 = 10;
/// From here up a tag is a whole numeric type: base + 1, columns - 1 and rows - 1, in 4, 2 and 2 bits.
const FIRST_SHORT: u8 = 16;

fn short_form(numeric: &Numeric) -> Option<u8> {
    match *numeric {
        Numeric { base, rows: rows @ 1..=4, columns: columns @ 1..=4, row_major: false, stride: 0, alignment: 0 } => {
            Some((base as u8 + 1) << 4 | (columns - 1) << 2 | (rows - 1))
        }
        _ => None,
    }
}

impl Wire for Type {
    fn put(&self, encoder: &mut Encoder) {
        fn tagged(encoder: &mut Encoder, tag: u8, value: &impl Wire) {
            encoder.records.u8(tag);
            value.put(encoder);
        }
        match self {
            Self::Void => encoder.records.u8(VOID),
            Self::Numeric(numeric) => match short_form(numeric) {
                Some(tag) => encoder.records.u8(tag),
                None => tagged(encoder, NUMERIC, numeric),
            },
            Self::Sampler(target) => tagged(encoder, SAMPLER, target),
            Self::Texture(target) => tagged(encoder, TEXTURE, target),
            Self::Image(target) => tagged(encoder, IMAGE, target),
            Self::SamplerState => encoder.records.u8(SAMPLER_STATE),
            Self::AtomicCounter => encoder.records.u8(ATOMIC_COUNTER),
            Self::AccelerationStructure => encoder.records.u8(ACCELERATION_STRUCTURE),
            Self::Subroutine(name) => tagged(encoder, SUBROUTINE, &**name),
            Self::Array(array) => tagged(encoder, ARRAY, &**array),
            Self::Struct(body) => tagged(encoder, STRUCT, body),
        }
    }

    #[inline(always)]
    fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
        *self = match decoder.records.u8()? {
            tag @ FIRST_SHORT.. => {
                Self::matrix(Base::ALL[usize::from(tag >> 4) - 1], (tag >> 2 & 3) + 1, (tag & 3) + 1)
            }
            tag => decoder.long_type(tag)?,
        };
        Ok(())
    }

    #[inline(always)]
    fn is_default(&self) -> bool {
        matches!(self, Self::Void)
    }
}

/// Zero and a definition at the first use; later, the struct's number, from 1 in the order that they end.
impl Wire for Arc<Struct> {
    fn put(&self, encoder: &mut Encoder) {
        let number = encoder.structs.get(self).copied();
        encoder.records.count(number.unwrap_or(0));
        if number.is_none() {
            (**self).put(encoder);
            encoder.structs.insert(self.clone(), encoder.structs.len() + 1);
        }
    }

    fn take(&mut self, decoder: &mut Decoder<'_>) -> Taken {
        let offset = decoder.records.position();
        match (decoder.value::<u32>()? as usize).checked_sub(1) {
            Some(index) => {
                let defined = decoder.structs.get(index).ok_or_else(|| ErrorKind::UnknownTag.at(offset))?;
                *self = defined.body.clone();
                decoder.reach(defined.height)
            }
            None => {
                let deepest_outside = std::mem::take(&mut decoder.deepest);
                *Self::make_mut(self) = decoder.nested()?;
                let height = decoder.deepest - decoder.depth;
                decoder.structs.push(DefinedStruct { body: self.clone(), offset, height });
                decoder.deepest = decoder.deepest.max(deepest_outside);
                Ok(())
            }
        }
    }
}

/// A struct whose inner structs are known to be distinct, so that it hashes them by address. Hashing their
/// contents could take time exponential in the size of the blob.
#[derive(PartialEq, Eq)]
struct Shallow<'a>(&'a Struct);

impl Hash for Shallow<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Struct { name, members, block, packing, row_major, alignment } = self.0;
        (name, block, packing, row_major, alignment).hash(state);
        for member in members {
            member.ty.dimensions().for_each(|array| (array.length, array.stride).hash(state));
            member.ty.as_struct().map(Arc::as_ptr).hash(state);
            let ty = if member.ty.as_struct().is_some() { Type::Void } else { member.ty.innermost().clone() };
            Member { ty, ..member.clone() }.hash(state);
        }
    }
}

impl Decoder<'_> {
    pub(super) fn check_structs_are_distinct(&self) -> Taken {
        if self.structs.len() < 2 {
            return Ok(());
        }
        let mut seen = HashSet::with_capacity(self.structs.len());
        match self.structs.iter().find(|defined| !seen.insert(Shallow(&defined.body))) {
            Some(repeat) => Err(ErrorKind::NotCanonical.at(repeat.offset)),
            None => Ok(()),
        }
    }

    fn long_type(&mut self, tag: u8) -> Taken<Type> {
        let start = self.records.position() - 1;
        Ok(match tag {
            VOID => Type::Void,
            NUMERIC => match self.value()? {
                numeric if short_form(&numeric).is_none() => Type::Numeric(numeric),
                _ => return Err(ErrorKind::NotCanonical.at(start)),
            },
            SAMPLER => Type::Sampler(self.value()?),
            TEXTURE => Type::Texture(self.value()?),
            IMAGE => Type::Image(self.value()?),
            SAMPLER_STATE => Type::SamplerState,
            ATOMIC_COUNTER => Type::AtomicCounter,
            ACCELERATION_STRUCTURE => Type::AccelerationStructure,
            SUBROUTINE => Type::Subroutine(Arc::new(self.value()?)),
            ARRAY => Type::Array(Arc::new(self.nested()?)),
            STRUCT => Type::Struct(self.value()?),
            _ => return Err(ErrorKind::UnknownTag.at(start)),
        })
    }

    /// Reads an array or a struct, one level down.
    fn nested<T: Wire>(&mut self) -> Taken<T> {
        self.reach(1)?;
        self.depth += 1;
        let value = self.value()?;
        self.depth -= 1;
        Ok(value)
    }

    /// Notes that the type being read goes `levels` further down. Even dropping a deeper one could
    /// overflow the stack, so this cannot wait for validation.
    fn reach(&mut self, levels: usize) -> Taken {
        self.deepest = self.deepest.max(self.depth + levels);
        if self.deepest > MAX_TYPE_DEPTH { Err(self.records.fault(ErrorKind::TooDeep)) } else { Ok(()) }
    }
}
