//! A bug here must not unwind into the host.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Runs one call from C. Returns `None` if it panics.
#[inline]
pub fn contain<T>(call: impl FnOnce() -> T) -> Option<T> {
    let _uninterrupted = crate::system::DeferCancellation::new();
    INSIDE.with(|inside| {
        let was_inside = inside.replace(true);
        let result = panic::catch_unwind(AssertUnwindSafe(call));
        inside.set(was_inside);
        result.ok()
    })
}

/// Whether this thread is in the middle of a call.
pub(crate) fn is_inside() -> bool {
    INSIDE.get()
}
