#![allow(unsafe_code)]

use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use shadercache_core::programs::{CompileError, Compiler, Outcome, Poll, ProgramCache};
use shadercache_core::{Miss, Store};
use tempfile::tempdir;

use crate::stand_in::{STORED, StandIn, open};

const THREADS: usize = 8;

/// Asks from many threads, with the first compile held until each of them has missed.
/// A thread whose compiler panicked gives `None`.
fn crowd(source: &str, first_panics: bool) -> (usize, Vec<Option<Result<Outcome, CompileError>>>) {
    let dir = tempdir().unwrap();
    let (store, cache) = open(dir.path());
    let hold = move |earlier| {
        wait_for_misses(&store);
        assert!(earlier > 0 || !first_panics, "the compiler panics");
    };
    let compiler = StandIn { during_compile: Some(Box::new(hold)), ..StandIn::default() };
    let ask = || {
        let cached = cache.clone().get_or_compile(&compiler, source)?;
        assert_eq!(cached.loaded, compiler.binary(source));
        Ok(cached.outcome)
    };
    let results = thread::scope(|scope| [(); THREADS].map(|()| scope.spawn(ask)).map(|thread| thread.join().ok()));
    (compiler.compiles(), results.into())
}

fn wait_for_misses(store: &Store) {
    while store.counters().misses() < THREADS as u64 {
        thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn threads_share_one_compile() {
    let (compiles, results) = crowd("sky", false);
    let count = |outcome| results.iter().filter(|result| **result == Some(Ok(outcome))).count();
    assert_eq!(
        (compiles, count(STORED(Miss::Absent)), count(Outcome::Shared) + count(Outcome::Hit)),
        (1, 1, THREADS - 1)
    );
}

#[test]
fn each_thread_gets_the_log_of_a_failure() {
    assert_eq!(crowd("an error", false).1, vec![Some(Err(CompileError::new("0:1: an error"))); THREADS]);
}

#[test]
fn after_a_panic_one_other_thread_compiles() {
    let (compiles, results) = crowd("sky", true);
    assert_eq!((compiles, results.iter().flatten().flatten().count()), (2, THREADS - 1));
}

#[test]
fn racing_threads_compile_each_program_once() {
    let (dir, compiler) = (tempdir().unwrap(), StandIn::default());
    let (_, cache) = open(dir.path());
    let unstored = || {
        let outcomes = (0..200).map(|number| compiler.ask(&cache, &number.to_string()));
        outcomes.filter(|outcome| matches!(outcome, Outcome::Compiled { stored: Err(_), .. })).count()
    };
    let unstored: usize =
        thread::scope(|scope| [(); 4].map(|()| scope.spawn(unstored)).map(|thread| thread.join().unwrap()))
            .iter()
            .sum();
    // On a loaded machine a put can give up on the lock, which costs one more compile.
    assert!((200..=200 + unstored).contains(&compiler.compiles()), "{}", compiler.compiles());
}

/// Runs `check` while another thread is in the middle of compiling "sky".
fn while_compiling(cache: &ProgramCache, check: impl FnOnce()) {
    let barrier = Arc::new(Barrier::new(2));
    let inside = barrier.clone();
    let compiler =
        StandIn { during_compile: Some(Box::new(move |_| _ = (inside.wait(), inside.wait()))), ..StandIn::default() };
    thread::scope(|scope| {
        scope.spawn(|| compiler.ask(cache, "sky"));
        barrier.wait();
        let checked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(check));
        barrier.wait();
        checked.unwrap();
    });
}

#[test]
fn a_poll_tells_miss_then_compiling_then_hit() {
    let (dir, compiler) = (tempdir().unwrap(), StandIn::default());
    let (_, cache) = open(dir.path());
    let key = compiler.key("sky");
    assert!(matches!(cache.poll(&key), Poll::Miss(Miss::Absent)));
    while_compiling(&cache, || {
        assert!(matches!(cache.poll(&key), Poll::Compiling));
        assert_eq!(compiler.ask(&cache, "sea"), STORED(Miss::Absent));
    });
    assert!(matches!(cache.poll(&key), Poll::Hit(program) if compiler.load(&program) == Some(compiler.binary("sky"))));
}

#[test]
fn a_compiler_that_asks_for_its_own_program_does_not_hang() {
    let dir = tempdir().unwrap();
    let (_, cache) = open(dir.path());
    let inner = cache.clone();
    let ask_again = move |_| _ = StandIn::default().ask(&inner, "sky");
    let compiler = StandIn { during_compile: Some(Box::new(ask_again)), ..StandIn::default() };
    assert_eq!(compiler.ask(&cache, "sky"), STORED(Miss::Absent));
}

#[test]
#[cfg(unix)]
fn a_forked_child_does_not_wait_for_its_parents_compile() {
    let (dir, compiler) = (tempdir().unwrap(), StandIn::default());
    let (_, cache) = open(dir.path());
    compiler.ask(&cache, "sea");
    while_compiling(&cache, || {
        let mut status = -1;
        // SAFETY: the child uses only the cache, and leaves without running the parent's destructors.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(60);
                let outcome = cache.get_or_compile(&compiler, "sky").map(|cached| cached.outcome);
                libc::_exit((outcome != Ok(STORED(Miss::Absent))).into());
            }
            libc::waitpid(child, &mut status, 0);
        }
        assert_eq!(status, 0);
        assert!(cache.get(&compiler.key("sky")).is_ok());
    });
}
