//! Writing a program, or what goes into a link.

use super::node::{Change, Changed, INVALID, Node, steps};
use crate::boundary::*;
use crate::result::*;
use std::cell::OnceCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::fmt::Display;
use std::mem::{MaybeUninit, transmute};
use std::ptr::{NonNull, null_mut};

/// A part of a program or of a linker, for writing. It needs no freeing. Paths are as for shadercache_view,
/// and writing through one creates the optional values on the way.
///
/// A draft is valid until a list that it lies in grows, a part above it is set or cleared, or its owner is
/// passed to any call.
///
/// The owner remembers the first call that fails, and then refuses to be linked, hashed or stored. A call
/// that fails to give a draft zeroes it, and writing to that is harmless. So only the last call needs checking.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct shadercache_draft {
    /// The library's own.
    pub internal: [*mut c_void; 3],
}

/// What a draft really is.
#[derive(Clone, Copy)]
#[repr(C)]
struct Place {
    node: Option<NonNull<dyn Node>>,
    mistake: *const Mistake,
}

impl shadercache_draft {
    pub fn of(node: &mut dyn Node, mistake: &Mistake) -> Self {
        // SAFETY: both are three words. The header says how long the pointers may be used.
        unsafe {
            transmute::<Place, Self>(Place {
                node: transmute::<&mut dyn Node, Option<NonNull<dyn Node>>>(node),
                mistake,
            })
        }
    }
}

/// The first failure of an owner's drafts.
#[derive(Clone, Default)]
pub struct Mistake(OnceCell<(shadercache_result, CString)>);

impl Mistake {
    pub fn note(&self, result: shadercache_result, message: impl Display) -> shadercache_result {
        self.0.get_or_init(|| (result, CString::new(message.to_string().replace('\0', "")).unwrap_or_default()));
        result
    }

    pub fn check(&self) -> Outcome {
        self.0.get().map_or(Ok(()), |(result, _)| Err(*result))
    }

    pub fn message(&self) -> Option<&CStr> {
        self.0.get().map(|(_, message)| &**message)
    }
}

/// Runs a call whose output is a draft.
pub fn give(
    output: Option<&mut MaybeUninit<shadercache_draft>>,
    body: impl FnOnce() -> Outcome<shadercache_draft>,
) -> shadercache_result {
    call(|| {
        let output = need(output)?;
        let draft = body();
        output.write(draft.unwrap_or(shadercache_draft { internal: [null_mut(); 3] }));
        draft.map(drop)
    })
}

/// Makes `last` change at the end of `path`, and returns the part that it leads to, if any.
///
/// # Safety
/// The draft is zeroed or still valid, and `path` is null or a string.
unsafe fn change(
    draft: Option<&shadercache_draft>,
    path: *const c_char,
    last: Outcome<Option<Change<'_>>>,
) -> Outcome<Option<shadercache_draft>> {
    // SAFETY: the caller's promise.
    let (node, mistake, path) = unsafe {
        let Place { node, mistake } = transmute::<shadercache_draft, Place>(*need(draft)?);
        (need(node)?.as_mut(), &*mistake, name(path))
    };
    let follow = move || -> Changed<'_> {
        let way = steps(path?).map(|step| step.map_or_else(Change::Field, Change::Item));
        way.chain(last?).try_fold(Some(node), |node, change| node.ok_or(INVALID)?.write(change))
    };
    let explain = |result| {
        let fault =
            if result == INVALID { "there is no such field, or it takes no such value" } else { "a pointer is null" };
        mistake.note(result, format_args!("`{}`: {fault}", path.unwrap_or_default().escape_debug()))
    };
    Ok(follow().map_err(explain)?.map(|part| shadercache_draft::of(part, mistake)))
}

/// The part at a path.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_draft_part(
    draft: Option<&shadercache_draft>,
    path: *const c_char,
    part: Option<&mut MaybeUninit<shadercache_draft>>,
) -> shadercache_result {
    // SAFETY: by contract.
    give(part, || need(unsafe { change(draft, path, Ok(None)) }?))
}

/// Adds an item, with every field at its default, to the end of a list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_draft_append(
    draft: Option<&shadercache_draft>,
    path: *const c_char,
    item: Option<&mut MaybeUninit<shadercache_draft>>,
) -> shadercache_result {
    // SAFETY: by contract.
    give(item, || need(unsafe { change(draft, path, Ok(Some(Change::Append))) }?))
}

/// Sets anything that shadercache_view_number reads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_draft_number(
    draft: Option<&shadercache_draft>,
    path: *const c_char,
    value: u64,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| unsafe { change(draft, path, Ok(Some(Change::Number(value)))) }.map(drop))
}

/// Sets a name, a log, a word, a set of words, or a basic type or an array of one: "sampler2D[4]".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_draft_text(
    draft: Option<&shadercache_draft>,
    path: *const c_char,
    text: *const c_char,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| unsafe {
        change(draft, path, need(optional_string(text)).map(|text| Some(Change::Bytes(text.to_bytes())))).map(drop)
    })
}

/// Sets a binary, a driver section or a key to a copy of these bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_draft_bytes(
    draft: Option<&shadercache_draft>,
    path: *const c_char,
    data: *const c_void,
    size: usize,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| unsafe { change(draft, path, bytes(data, size).map(|data| Some(Change::Bytes(data)))) }.map(drop))
}

/// Makes a value absent, empty or zero. One that was unknown is then known to be so.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_draft_clear(
    draft: Option<&shadercache_draft>,
    path: *const c_char,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| unsafe { change(draft, path, Ok(Some(Change::Clear))) }.map(drop))
}
