//! A bug here must neither unwind into the host nor write to its stderr.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

type Hook = Box<dyn Fn(&PanicHookInfo<'_>) + Send + Sync>;

static HOOKED: AtomicBool = AtomicBool::new(false);
/// A host that links the static library may share our copy of Rust's runtime, and so its hook.
static HOSTS_HOOK: OnceLock<Hook> = OnceLock::new();

thread_local! {
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Runs one call from C. Returns `None`, having printed nothing, if it panics.
#[inline]
pub fn contain<T>(call: impl FnOnce() -> T) -> Option<T> {
    if !HOOKED.load(Relaxed) {
        silence_own_panics();
    }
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

#[cold]
fn silence_own_panics() {
    // Rust refuses to change the hook during a panic.
    if std::thread::panicking() || HOOKED.swap(true, Relaxed) {
        return;
    }
    HOSTS_HOOK.get_or_init(panic::take_hook);
    panic::set_hook(Box::new(|panic| {
        let is_ours = INSIDE.get() || shadercache_core::is_own_thread();
        if let Some(hook) = HOSTS_HOOK.get().filter(|_| !is_ours) {
            hook(panic);
        }
    }));
}
