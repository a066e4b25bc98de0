//! Alone in its process, because the panic hook is global.

use shadercache_runtime::contain;
use std::panic;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

#[test]
fn a_panic_is_contained_and_the_hosts_hook_stays() {
    static REPORTED: AtomicU32 = AtomicU32::new(0);
    panic::set_hook(Box::new(|_| _ = REPORTED.fetch_add(1, SeqCst)));

    assert_eq!(contain(|| contain(|| 7)), Some(Some(7)));
    assert_eq!(contain(|| panic!("ours")), None);
    assert_eq!(REPORTED.load(SeqCst), 1);
    assert!(panic::catch_unwind(|| panic!("the host's")).is_err());
    assert_eq!(REPORTED.load(SeqCst), 2);
}
