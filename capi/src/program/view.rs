//! Reading a program.

use crate::boundary::*;
use crate::keys::shadercache_span;
use crate::result::*;
use shadercache_metadata::fields::{Answer, Ask, Fault, Node, steps};
use std::borrow::Cow;
use std::ffi::{c_char, c_void};
use std::mem::{MaybeUninit, transmute};
use std::ptr::NonNull;

/// A part of a program, valid until the program is edited or freed. It needs no freeing.
///
/// Each call takes a path from that part: field names, which docs/fields.md lists, and the positions of list
/// items, with dots between them, as in "stages.0.info.layout.workgroup.size.2". The empty path is the part
/// itself. SHADERCACHE_ABSENT means that there is no such value here, SHADERCACHE_UNKNOWN that the front end
/// could not tell, and SHADERCACHE_ERROR_INVALID that there is no such field, or that it is of another kind.
#[repr(C)]
pub struct shadercache_view {
    /// The library's own.
    pub internal: [*const c_void; 2],
}

impl shadercache_view {
    pub fn of(node: &dyn Node) -> Self {
        // SAFETY: a wide pointer is two words, and only `find` reads them.
        Self { internal: unsafe { transmute::<&dyn Node, [*const c_void; 2]>(node) } }
    }
}

/// # Safety
/// The view is null, zeroed or still valid for `'a`, and `path` is null or a string.
unsafe fn find<'a>(view: *const shadercache_view, path: *const c_char) -> CallResult<&'a dyn Node> {
    // SAFETY: the caller's promise.
    let (node, path) = unsafe {
        let node = transmute::<[*const c_void; 2], Option<NonNull<dyn Node>>>(need(view.as_ref())?.internal);
        (need(node)?.as_ref(), name(path)?)
    };
    steps(path).try_fold(node, |node, step| part(node, step.map_or_else(Ask::Field, Ask::Item)))
}

fn part<'a>(node: &'a dyn Node, ask: Ask<'_>) -> CallResult<&'a dyn Node> {
    if let Answer::Node(part) = node.read(ask)? { Ok(part) } else { Err(SHADERCACHE_ERROR_INVALID) }
}

fn number(node: &dyn Node, ask: Ask<'_>) -> CallResult<u64> {
    if let Answer::Number(number) = node.read(ask)? { Ok(number) } else { Err(SHADERCACHE_ERROR_INVALID) }
}

fn contents(node: &dyn Node) -> CallResult<Cow<'_, [u8]>> {
    if let Answer::Bytes(bytes) = node.read(Ask::Bytes)? { Ok(bytes) } else { Err(SHADERCACHE_ERROR_INVALID) }
}

/// A view of a node that has a value.
fn filled(node: &dyn Node) -> CallResult<shadercache_view> {
    match node.read(Ask::Count) {
        Err(empty @ (Fault::Absent | Fault::Unknown)) => Err(empty.into()),
        _ => Ok(shadercache_view::of(node)),
    }
}

/// The part at a path.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_view_part(
    view: *const shadercache_view,
    path: *const c_char,
    part: *mut shadercache_view,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { answer_in_place(part, || filled(find(view, path)?)) }
}

/// The length of a list. A map is a list of its names, and each name is a field of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_view_count(
    view: *const shadercache_view,
    path: *const c_char,
    count: Option<&mut MaybeUninit<usize>>,
) -> shadercache_result {
    // SAFETY: by contract.
    answer(count, || Ok(number(unsafe { find(view, path) }?, Ask::Count)? as usize))
}

/// An item of a list, or SHADERCACHE_ABSENT past its end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_view_item(
    view: *const shadercache_view,
    path: *const c_char,
    index: usize,
    item: *mut shadercache_view,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { answer_in_place(item, || Ok(shadercache_view::of(part(find(view, path)?, Ask::Item(index))?))) }
}

/// An integer, a flag or a position in another list; a type as GL's enumerator; a word as its position
/// among the words of its kind (for the first eight stages, Mesa's number); a set as a bit for each word.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_view_number(
    view: *const shadercache_view,
    path: *const c_char,
    value: Option<&mut MaybeUninit<u64>>,
) -> shadercache_result {
    // SAFETY: by contract.
    answer(value, || number(unsafe { find(view, path) }?, Ask::Number))
}

/// A binary, a driver section, a name, a log or a word, where it lies. Text has no terminator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_view_bytes(
    view: *const shadercache_view,
    path: *const c_char,
    bytes: Option<&mut MaybeUninit<shadercache_span>>,
) -> shadercache_result {
    // SAFETY: by contract.
    answer(bytes, || match contents(unsafe { find(view, path) }?)? {
        Cow::Borrowed(bytes) => Ok(bytes.into()),
        Cow::Owned(_) => Err(SHADERCACHE_ERROR_INVALID),
    })
}

/// Copies text and a terminator, or gives SHADERCACHE_TOO_LARGE: a name, a log or a word; a set as its
/// words; a type as GLSL spells it; a choice, such as a resource or a layout, as the name of its one field.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_view_text(
    view: *const shadercache_view,
    path: *const c_char,
    buffer: *mut c_char,
    capacity: usize,
) -> shadercache_result {
    // SAFETY: by contract, and the text is shorter than the buffer.
    call(|| unsafe {
        let (buffer, text) = (need(NonNull::new(buffer.cast::<u8>()))?, contents(find(view, path)?)?);
        if text.len() >= capacity {
            return Err(SHADERCACHE_TOO_LARGE);
        }
        buffer.as_ptr().copy_from_nonoverlapping(text.as_ptr(), text.len());
        buffer.add(text.len()).write(0);
        Ok(())
    })
}
