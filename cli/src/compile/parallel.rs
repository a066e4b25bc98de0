//! Spreads a list of jobs over threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Maps `items` in order on up to `threads` threads, the caller's included. Each thread has a
/// state of its own.
pub fn map<'a, T: Sync, S: Default, R: Send>(
    items: &'a [T],
    threads: usize,
    job: impl Fn(&mut S, &'a T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut state = S::default();
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, job(&mut state, items.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        // A thread that cannot start leaves its share to the others.
        let helpers: Vec<_> =
            (1..threads.min(items.len())).flat_map(|_| thread::Builder::new().spawn_scoped(scope, work)).collect();
        let mut results = work();
        for helper in helpers {
            results.extend(helper.join().expect("a job panicked"));
        }
        results
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
