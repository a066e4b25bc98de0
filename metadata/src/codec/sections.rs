//! The sections of a stored program, as they are written and read.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use shadercache_blob::{Error, ErrorKind, Reader, Writer};

use crate::{Binary, Struct};

/// Binaries start at multiples of this, so that SPIR-V in an aligned buffer can be used in place.
pub(super) const BINARY_ALIGNMENT: usize = 8;

/// A struct that later types can refer to.
pub(super) struct DefinedStruct {
    pub body: Arc<Struct>,
    pub offset: usize,
    /// Its levels of nesting, itself included.
    pub height: usize,
}

/// The sections of a program being written.
#[derive(Default)]
pub(crate) struct Encoder {
    pub records: Writer,
    pub(super) text: String,
    pub(super) binaries: Vec<Binary>,
    pub(super) structs: HashMap<Arc<Struct>, usize>,
}

/// A cursor in each section of a program being read.
pub(crate) struct Decoder<'a> {
    pub records: Reader<'a>,
    pub(super) text: &'a str,
    pub(super) binaries: Reader<'a>,
    pub(super) blob: &'a Bytes,
    pub(super) structs: Vec<DefinedStruct>,
    /// How many arrays and structs enclose the type being read.
    pub(super) depth: usize,
    /// The greatest depth reached within the struct being read.
    pub(super) deepest: usize,
}

pub(crate) type Taken<T = ()> = Result<T, Error>;

impl<'a> Decoder<'a> {
    /// A byte below `count`.
    #[inline(always)]
    pub fn tag(&mut self, count: usize) -> Taken<usize> {
        let tag = usize::from(self.records.u8()?);
        if tag < count { Ok(tag) } else { Err(ErrorKind::UnknownTag.at(self.records.position() - 1)) }
    }

    /// The mask of a record that has `fields` fields.
    #[inline(always)]
    pub fn mask(&mut self, fields: u32) -> Taken<u64> {
        let start = self.records.position();
        let mask = self.records.varint()?;
        if mask >> fields == 0 { Ok(mask) } else { Err(ErrorKind::UnknownTag.at(start)) }
    }

    /// Refuses an empty mask or a zero count in a field that is marked present.
    #[inline(always)]
    pub fn expect_nonzero(&self) -> Taken {
        if self.records.rest().first() == Some(&0) { Err(self.records.fault(ErrorKind::NotCanonical)) } else { Ok(()) }
    }
}
