//! Numbers, texts and containers as nodes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::node::*;
use crate::{Binary, Fact, Id, Key, Name, ShortList};

/// A type that is read as a number.
macro_rules! numbers {
    ($($(<$generic:ident>)? [$ty:ty] $to:expr, $from:expr;)*) => {$(
        impl$(<$generic>)? Node for $ty {
            fn read(&self, ask: Ask<'_>) -> Answered<'_> {
                if let Ask::Number = ask { Ok(Answer::Number($to(*self))) } else { Err(Fault::Invalid) }
            }

            fn write(&mut self, change: Change<'_>) -> Changed<'_> {
                match change {
                    Change::Number(number) => set(self, $from(number).ok_or(Fault::Invalid)?),
                    Change::Clear => set(self, Self::default()),
                    _ => Err(Fault::Invalid),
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

/// A type that is read as bytes.
macro_rules! strings {
    ($([$ty:ty] $from:expr;)*) => {$(
        impl Node for $ty {
            fn read(&self, ask: Ask<'_>) -> Answered<'_> {
                if let Ask::Bytes = ask { Ok(Answer::Bytes(Cow::Borrowed((**self).as_ref()))) } else { Err(Fault::Invalid) }
            }

            fn write(&mut self, change: Change<'_>) -> Changed<'_> {
                match change {
                    Change::Bytes(bytes) => set(self, $from(bytes).ok_or(Fault::Invalid)?),
                    Change::Clear => set(self, Self::default()),
                    _ => Err(Fault::Invalid),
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
    fn read(&self, ask: Ask<'_>) -> Answered<'_> {
        self.as_ref().ok_or(Fault::Absent)?.read(ask)
    }

    fn write(&mut self, change: Change<'_>) -> Changed<'_> {
        if let Change::Clear = change { set(self, None) } else { self.get_or_insert_default().write(change) }
    }
}

impl<T: Node + Default> Node for Fact<T> {
    fn read(&self, ask: Ask<'_>) -> Answered<'_> {
        self.get().ok_or(Fault::Unknown)?.read(ask)
    }

    fn write(&mut self, change: Change<'_>) -> Changed<'_> {
        if let Self::Unknown = self {
            *self = Self::Known(T::default());
        }
        if let Self::Known(value) = self { value.write(change) } else { Err(Fault::Invalid) }
    }
}

impl<T: Node + Clone> Node for Arc<T> {
    fn read(&self, ask: Ask<'_>) -> Answered<'_> {
        T::read(self, ask)
    }

    fn write(&mut self, change: Change<'_>) -> Changed<'_> {
        Arc::make_mut(self).write(change)
    }
}

fn read_list<'a, T: Node>(list: &'a [T], ask: Ask<'_>) -> Answered<'a> {
    match ask {
        Ask::Count => Ok(Answer::Number(list.len() as u64)),
        Ask::Item(index) => Ok(Answer::Node(list.get(index).ok_or(Fault::Absent)?)),
        _ => Err(Fault::Invalid),
    }
}

fn item<T: Node>(list: &mut [T], index: usize) -> Changed<'_> {
    Ok(Some(list.get_mut(index).ok_or(Fault::Invalid)?))
}

macro_rules! lists {
    ($($list:ident)*) => {$(
        impl<T: Node + Default> Node for $list<T> {
            fn read(&self, ask: Ask<'_>) -> Answered<'_> {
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
                    _ => Err(Fault::Invalid),
                }
            }
        }
    )*};
}

lists!(Vec ShortList);

impl<T: Node, const N: usize> Node for [T; N] {
    fn read(&self, ask: Ask<'_>) -> Answered<'_> {
        read_list(self, ask)
    }

    fn write(&mut self, change: Change<'_>) -> Changed<'_> {
        if let Change::Item(index) = change { item(self, index) } else { Err(Fault::Invalid) }
    }
}

impl<A: Node, B: Node> Node for (A, B) {
    fn read(&self, ask: Ask<'_>) -> Answered<'_> {
        match ask {
            Ask::Item(0) => Ok(Answer::Node(&self.0)),
            Ask::Item(1) => Ok(Answer::Node(&self.1)),
            _ => Err(Fault::Invalid),
        }
    }

    fn write(&mut self, change: Change<'_>) -> Changed<'_> {
        match change {
            Change::Item(0) => Ok(Some(&mut self.0)),
            Change::Item(1) => Ok(Some(&mut self.1)),
            _ => Err(Fault::Invalid),
        }
    }
}

/// A map is a record whose fields are its keys, and a list of those keys.
impl Node for BTreeMap<String, u32> {
    fn read(&self, ask: Ask<'_>) -> Answered<'_> {
        match ask {
            Ask::Count => Ok(Answer::Number(self.len() as u64)),
            Ask::Item(index) => Ok(Answer::Node(self.keys().nth(index).ok_or(Fault::Absent)?)),
            Ask::Field(name) => Ok(Answer::Node(self.get(name).ok_or(Fault::Absent)?)),
            _ => Err(Fault::Invalid),
        }
    }

    fn write(&mut self, change: Change<'_>) -> Changed<'_> {
        match change {
            Change::Field(name) => Ok(Some(self.entry(name.into()).or_default())),
            Change::Clear => set(self, Self::new()),
            _ => Err(Fault::Invalid),
        }
    }
}
