//! A value whose parts are reached by name.

use crate::result::*;
use shadercache_metadata::{Binary, Fact, Id, Key, Name, ShortList};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

pub const INVALID: shadercache_result = SHADERCACHE_ERROR_INVALID;

#[derive(Clone, Copy)]
pub enum Ask<'a> {
    Field(&'a str),
    Item(usize),
    Count,
    Number,
    Bytes,
}

pub enum Answer<'a> {
    Node(&'a dyn Node),
    Number(u64),
    Bytes(Cow<'a, [u8]>),
}

#[derive(Clone, Copy)]
pub enum Change<'a> {
    Field(&'a str),
    Item(usize),
    Append,
    Clear,
    Number(u64),
    Bytes(&'a [u8]),
}

/// The part that a change leads to, or `None` if it has set a value.
pub type Changed<'a> = Outcome<Option<&'a mut dyn Node>>;

/// There are two methods, not one for each request, because some 200 types each have a table of them.
pub trait Node {
    fn read(&self, ask: Ask<'_>) -> Outcome<Answer<'_>>;
    fn write(&mut self, change: Change<'_>) -> Changed<'_>;
}

pub fn set<'a, T>(place: &mut T, value: T) -> Changed<'a> {
    *place = value;
    Ok(None)
}

pub fn text(text: &str) -> Outcome<Answer<'_>> {
    Ok(Answer::Bytes(text.as_bytes().into()))
}

pub fn word(bytes: &[u8]) -> Outcome<&str> {
    std::str::from_utf8(bytes).or(Err(INVALID))
}

/// The steps of a path: a field's name, or else an item's position.
pub fn steps(path: &str) -> impl Iterator<Item = Result<usize, &str>> {
    path.split_terminator('.').map(|step| step.parse().or(Err(step)))
}

/// A type that C sees as a number.
macro_rules! numbers {
    ($($(<$generic:ident>)? [$ty:ty] $to:expr, $from:expr;)*) => {$(
        impl$(<$generic>)? Node for $ty {
            fn read(&self, ask: Ask<'_>) -> Outcome<Answer<'_>> {
                if let Ask::Number = ask { Ok(Answer::Number($to(*self))) } else { Err(INVALID) }
            }

            fn write(&mut self, change: Change<'_>) -> Changed<'_> {
                match change {
                    Change::Number(number) => set(self, $from(number).ok_or(INVALID)?),
                    Change::Clear => set(self, Self::default()),
                    _ => Err(INVALID),
                }
            }
        }
    )*};
}

numbers! {
    [bool] u64::from, |number| Some(number != 0);
    [u8] u64::from, |number| u8::try_from(number).ok();
    [u32] u64::from, |number| u32::try_from(number).ok();
    [u64] u64::from, Some;
    <T> [Id<T>] |id: Self| id.index() as u64, |number| usize::try_from(number).ok().map(Id::new);
}

/// A type that C sees as bytes.
macro_rules! strings {
    ($([$ty:ty] $from:expr;)*) => {$(
        impl Node for $ty {
            fn read(&self, ask: Ask<'_>) -> Outcome<Answer<'_>> {
                if let Ask::Bytes = ask { Ok(Answer::Bytes(Cow::Borrowed((**self).as_ref()))) } else { Err(INVALID) }
            }

            fn write(&mut self, change: Change<'_>) -> Changed<'_> {
                match change {
                    Change::Bytes(bytes) => set(self, $from(bytes).ok_or(INVALID)?),
                    Change::Clear => set(self, Self::default()),
                    _ => Err(INVALID),
                }
            }
        }
    )*};
}

strings! {
    // A log may quote a source that is not UTF-8.
    [String] |bytes| Some(String::from_utf8_lossy(bytes).into_owned());
    [Name] |bytes| word(bytes).ok().map(Name::from);
    [Binary] |bytes: &[u8]| Some(Binary::from(bytes.to_vec()));
    [Key] Key::from_bytes;
}

impl<T: Node + Default> Node for Option<T> {
    fn read(&self, ask: Ask<'_>) -> Outcome<Answer<'_>> {
        self.as_ref().ok_or(SHADERCACHE_ABSENT)?.read(ask)
    }

    fn write(&mut self, change: Change<'_>) -> Changed<'_> {
        if let Change::Clear = change { set(self, None) } else { self.get_or_insert_default().write(change) }
    }
}

impl<T: Node + Default> Node for Fact<T> {
    fn read(&self, ask: Ask<'_>) -> Outcome<Answer<'_>> {
        self.get().ok_or(SHADERCACHE_UNKNOWN)?.read(ask)
    }

    fn write(&mut self, change: Change<'_>) -> Changed<'_> {
        if let Self::Unknown = self {
            *self = Self::Known(T::default());
        }
        if let Self::Known(value) = self { value.write(change) } else { Err(INVALID) }
    }
}

impl<T: Node + Clone> Node for Arc<T> {
    fn read(&self, ask: Ask<'_>) -> Outcome<Answer<'_>> {
        T::read(self, ask)
    }

    fn write(&mut self, change: Change<'_>) -> Changed<'_> {
        Arc::make_mut(self).write(change)
    }
}

fn read_list<'a, T: Node>(list: &'a [T], ask: Ask<'_>) -> Outcome<Answer<'a>> {
    match ask {
        Ask::Count => Ok(Answer::Number(list.len() as u64)),
        Ask::Item(index) => Ok(Answer::Node(list.get(index).ok_or(SHADERCACHE_ABSENT)?)),
        _ => Err(INVALID),
    }
}

fn item<T: Node>(list: &mut [T], index: usize) -> Changed<'_> {
    Ok(Some(list.get_mut(index).ok_or(INVALID)?))
}

macro_rules! lists {
    ($($list:ident)*) => {$(
        impl<T: Node + Default> Node for $list<T> {
            fn read(&self, ask: Ask<'_>) -> Outcome<Answer<'_>> {
                read_list(self, ask)
            }

            fn write(&mut self, change: Change<'_>) -> Changed<'_> {
                match change {
                    Change::Item(index) => item(self, index),
                    Change::Append => {
                        let end = self.len();
                        self.push(T::default());
                        item(self, end)
                    }
                    Change::Clear => set(self, Self::new()),
                    _ => Err(INVALID),
                }
            }
        }
    )*};
}

lists!(Vec ShortList);

impl<T: Node, const N: usize> Node for [T; N] {
    fn read(&self, ask: Ask<'_>) -> Outcome<Answer<'_>> {
        read_list(self, ask)
    }

    fn write(&mut self, change: Change<'_>) -> Changed<'_> {
        if let Change::Item(index) = change { item(self, index) } else { Err(INVALID) }
    }
}

impl<A: Node, B: Node> Node for (A, B) {
    fn read(&self, ask: Ask<'_>) -> Outcome<Answer<'_>> {
        match ask {
            Ask::Item(0) => Ok(Answer::Node(&self.0)),
            Ask::Item(1) => Ok(Answer::Node(&self.1)),
            _ => Err(INVALID),
        }
    }

    fn write(&mut self, change: Change<'_>) -> Changed<'_> {
        match change {
            Change::Item(0) => Ok(Some(&mut self.0)),
            Change::Item(1) => Ok(Some(&mut self.1)),
            _ => Err(INVALID),
        }
    }
}

/// A map is a record whose fields are its keys, and a list of those keys.
impl Node for BTreeMap<String, u32> {
    fn read(&self, ask: Ask<'_>) -> Outcome<Answer<'_>> {
        match ask {
            Ask::Count => Ok(Answer::Number(self.len() as u64)),
            Ask::Item(index) => Ok(Answer::Node(self.keys().nth(index).ok_or(SHADERCACHE_ABSENT)?)),
            Ask::Field(name) => Ok(Answer::Node(self.get(name).ok_or(SHADERCACHE_ABSENT)?)),
            _ => Err(INVALID),
        }
    }

    fn write(&mut self, change: Change<'_>) -> Changed<'_> {
        match change {
            Change::Field(name) => Ok(Some(self.entry(name.into()).or_default())),
            Change::Clear => set(self, Self::new()),
            _ => Err(INVALID),
        }
    }
}
