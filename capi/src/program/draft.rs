//! Writing a program, or what goes into a link.

use super::mistake::Mistake;
use crate::boundary::*;
use crate::result::*;
use shadercache_metadata::fields::{Answer, Ask, Change, Fault, Node, steps};
use shadercache_metadata::limits::MAX_TYPE_DEPTH;
use std::collections::HashMap;
use std::ffi::{c_char, c_void};
use std::mem::transmute;
use std::num::NonZeroUsize;
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;

/// Enough for the deepest valid type, at `struct.members.N.type` a level. Freeing a much deeper one would overflow
/// the stack.
const MAX_STEPS: usize = 4 * MAX_TYPE_DEPTH + 16;

/// A part of a program or of a linker, its owner, for writing. It needs no freeing. Paths are as for
/// shadercache_view, and writing through one creates the optional values on the way.
///
/// A draft stands for a path from its owner, and is valid for as long as the owner is. If the item that it names
/// is gone, because its list was cleared, a call gives SHADERCACHE_ERROR_INVALID. One variable may be both the
/// input and the output of a call.
///
/// The owner remembers the first call that fails, and then refuses to be linked, hashed or stored. A call
/// that fails to give a draft zeroes it, and writing to that is harmless. So only the last call needs checking.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct shadercache_draft {
    /// The library's own.
    pub internal: [*mut c_void; 3],
}

/// What a draft really is. It points into nothing that can move.
#[derive(Clone, Copy)]
#[repr(C)]
struct Place {
    owner: Option<NonNull<dyn Owner>>,
    /// Its position in the owner's paths, or `None` for the whole.
    path: Option<NonZeroUsize>,
}

/// A program or a linker.
pub trait Owner {
    fn parts(&mut self) -> (&mut dyn Node, &mut Drafts);
}

/// What an owner keeps for its drafts.
#[derive(Default)]
pub struct Drafts {
    pub mistake: Mistake,
    /// Each path that a draft stands for, once. A dot follows every step.
    paths: Vec<Arc<str>>,
    /// Their positions, counted from 1.
    positions: HashMap<Arc<str>, NonZeroUsize>,
}

impl Drafts {
    fn path(&self, place: Place) -> &str {
        place.path.and_then(|position| self.paths.get(position.get() - 1)).map_or("", |path| path)
    }

    fn remember(&mut self, path: Arc<str>) -> NonZeroUsize {
        *self.positions.entry(path).or_insert_with_key(|path| {
            self.paths.push(path.clone());
            NonZeroUsize::MIN.saturating_add(self.paths.len() - 1)
        })
    }
}

/// Runs a call whose output is a draft.
///
/// # Safety
/// `output` is null or valid for a write.
unsafe fn give(output: *mut shadercache_draft, body: impl FnOnce() -> CallResult<Place>) -> shadercache_result {
    call(|| {
        let (output, place) = (need(NonNull::new(output))?, body());
        // SAFETY: the caller's promise; and both types are three words.
        unsafe {
            let zeroed = shadercache_draft { internal: [null_mut(); 3] };
            output.write(place.map_or(zeroed, |place| transmute::<Place, shadercache_draft>(place)));
        }
        place.map(drop)
    })
}

/// Gives the draft of a whole owner.
///
/// # Safety
/// As for [`give`].
pub unsafe fn whole(owner: *mut dyn Owner, draft: *mut shadercache_draft) -> shadercache_result {
    // SAFETY: the caller's promise.
    unsafe { give(draft, || Ok(Place { owner: Some(need(NonNull::new(owner))?), path: None })) }
}

/// Does `last` to the part at `path` from a draft. Returns that draft, its owner's drafts, the path, and what `last` gave.
///
/// # Safety
/// The draft is null, zeroed or still valid, and `path` is null or a string. Both last for `'a`.
unsafe fn reach<'a, T>(
    draft: *const shadercache_draft,
    path: *const c_char,
    last: impl FnOnce(&mut dyn Node) -> CallResult<T>,
) -> CallResult<(Place, &'a mut Drafts, &'a str, T)> {
    // SAFETY: the caller's promise.
    let (place, (root, drafts), path) = unsafe {
        let place = transmute::<shadercache_draft, Place>(*need(draft.as_ref())?);
        (place, need(place.owner)?.as_mut().parts(), name(path))
    };
    let start = drafts.path(place);
    let follow = || {
        let mut node = root;
        for (count, step) in steps(start).chain(steps(path?)).enumerate() {
            let part = node.write(step.map_or_else(Change::Field, Change::Item))?;
            node = part.filter(|_| count < MAX_STEPS).ok_or(Fault::Invalid)?;
        }
        last(node)
    };
    let explain = |result| {
        let fault = match result {
            SHADERCACHE_ERROR_NULL => "a pointer is null",
            _ => "there is no such field, or it takes no such value",
        };
        let path = [start, path.unwrap_or_default()].concat();
        drafts.mistake.note(result, format_args!("`{}`: {fault}", path.trim_end_matches('.').escape_debug()))
    };
    let value = follow().map_err(explain)?;
    Ok((place, drafts, path?, value))
}

/// Gives the draft of the part at `path`, or of the item in it that `last` chooses.
///
/// # Safety
/// As for [`reach`] and [`give`].
unsafe fn give_part(
    draft: *const shadercache_draft,
    path: *const c_char,
    part: *mut shadercache_draft,
    last: impl FnOnce(&mut dyn Node) -> CallResult<Option<u64>>,
) -> shadercache_result {
    // SAFETY: the caller's promise.
    unsafe {
        give(part, || {
            let (place, drafts, path, item) = reach(draft, path, last)?;
            let dot = if path.is_empty() || path.ends_with('.') { "" } else { "." };
            let item = item.map(|item| format!("{item}.")).unwrap_or_default();
            let path = [drafts.path(place), path, dot, &item].concat();
            Ok(Place { path: Some(drafts.remember(path.into())), ..place })
        })
    }
}

/// # Safety
/// As for [`reach`].
unsafe fn set(
    draft: *const shadercache_draft,
    path: *const c_char,
    change: CallResult<Change<'_>>,
) -> shadercache_result {
    // SAFETY: the caller's promise.
    call(|| unsafe { reach(draft, path, |node| Ok(node.write(change?).map(drop)?)) }.map(drop))
}

/// The part at a path.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_draft_part(
    draft: *const shadercache_draft,
    path: *const c_char,
    part: *mut shadercache_draft,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { give_part(draft, path, part, |_| Ok(None)) }
}

/// Adds an item, with every field at its default, to the end of a list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_draft_append(
    draft: *const shadercache_draft,
    path: *const c_char,
    item: *mut shadercache_draft,
) -> shadercache_result {
    let append = |list: &mut dyn Node| {
        list.write(Change::Append)?;
        let Answer::Number(count) = list.read(Ask::Count)? else { return Err(SHADERCACHE_ERROR_INVALID) };
        Ok(count.checked_sub(1))
    };
    // SAFETY: by contract.
    unsafe { give_part(draft, path, item, append) }
}

/// Sets anything that shadercache_view_number reads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_draft_number(
    draft: *const shadercache_draft,
    path: *const c_char,
    value: u64,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { set(draft, path, Ok(Change::Number(value))) }
}

/// Sets a name, a log, a word, a set of words, or a basic type or an array of one: "sampler2D[4]".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_draft_text(
    draft: *const shadercache_draft,
    path: *const c_char,
    text: *const c_char,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { set(draft, path, need(optional_string(text)).map(|text| Change::Bytes(text.to_bytes()))) }
}

/// Sets a binary, a driver section or a key to a copy of these bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_draft_bytes(
    draft: *const shadercache_draft,
    path: *const c_char,
    data: *const c_void,
    size: usize,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { set(draft, path, bytes(data, size).map(Change::Bytes)) }
}

/// Makes a value absent, empty or zero. One that was unknown is then known to be so.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_draft_clear(
    draft: *const shadercache_draft,
    path: *const c_char,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { set(draft, path, Ok(Change::Clear)) }
}
