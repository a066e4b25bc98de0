//! A value whose parts are reached by name.

use std::borrow::Cow;

/// Why a part cannot be read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// There is no such field, or it is of another kind.
    Invalid,
    /// There is no such value here.
    Absent,
    /// The front end could not tell.
    Unknown,
    /// A set has more members than a number has bits.
    TooLarge,
}

/// What to read from a node.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Ask<'a> {
    Field(&'a str),
    Item(usize),
    Count,
    Number,
    Bytes,
}

/// What was read.
#[allow(missing_docs, reason = "the names say it")]
pub enum Answer<'a> {
    Node(&'a dyn Node),
    Number(u64),
    Bytes(Cow<'a, [u8]>),
}

/// What to do to a node. Going to a part creates the optional values on the way.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Change<'a> {
    Field(&'a str),
    Item(usize),
    Append,
    Clear,
    Number(u64),
    Bytes(&'a [u8]),
}

/// The result of a read.
pub type Answered<'a> = Result<Answer<'a>, Fault>;

/// The part that a change leads to, or `None` if it has set a value.
pub type Changed<'a> = Result<Option<&'a mut dyn Node>, Fault>;

/// There are two methods, not one for each request, because some 200 types each have a table of them.
pub trait Node {
    /// Reads a value, or goes one step down.
    fn read(&self, ask: Ask<'_>) -> Answered<'_>;
    /// Sets a value, or goes one step down.
    fn write(&mut self, change: Change<'_>) -> Changed<'_>;
}

pub(crate) fn set<'a, T>(place: &mut T, value: T) -> Changed<'a> {
    *place = value;
    Ok(None)
}

pub(crate) fn text(text: &str) -> Answered<'_> {
    Ok(Answer::Bytes(text.as_bytes().into()))
}

pub(crate) fn word(bytes: &[u8]) -> Result<&str, Fault> {
    std::str::from_utf8(bytes).or(Err(Fault::Invalid))
}

/// The steps of a path: an item's position, or else a field's name.
pub fn steps(path: &str) -> impl Iterator<Item = Result<usize, &str>> {
    path.split_terminator('.').map(|step| step.parse().or(Err(step)))
}
