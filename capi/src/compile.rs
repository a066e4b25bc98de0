//! Get-or-compile for plain values.

use crate::boundary::*;
use crate::keys::shadercache_key;
use crate::result::*;
use crate::store::shadercache_store;
use crate::value::{shadercache_owner, shadercache_value};
use crate::writer::shadercache_writer;
use shadercache_core::programs::{self, Bytes};
use std::ffi::c_void;
use std::mem::MaybeUninit;

/// The caller's compiler, for plain values.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct shadercache_compiler {
    /// Passed to both callbacks. Optional.
    pub user: *mut c_void,
    /// Writes the value and returns true, or writes a log and returns false. Failures are never cached.
    pub compile: Option<unsafe extern "C" fn(user: *mut c_void, output: *mut shadercache_writer) -> bool>,
    /// Sees any value that this call did not compile. False has it compiled and replaced. Optional.
    pub accept: Option<unsafe extern "C" fn(user: *mut c_void, data: *const c_void, size: usize) -> bool>,
}

/// Where a result came from.
#[repr(C)]
pub struct shadercache_origin {
    /// SHADERCACHE_OK for a hit, and SHADERCACHE_COMPILING for the result of another thread's compile.
    /// Anything else is the reason why this call compiled.
    pub lookup: shadercache_result,
    /// SHADERCACHE_OK, or why what this call compiled was not stored.
    pub stored: shadercache_result,
}

pub fn tell_origin(outcome: programs::Outcome, origin: Option<&mut MaybeUninit<shadercache_origin>>) {
    let (lookup, stored) = match outcome {
        programs::Outcome::Hit => (SHADERCACHE_OK, Ok(())),
        programs::Outcome::Shared => (SHADERCACHE_COMPILING, Ok(())),
        programs::Outcome::Compiled { why, stored } => (why.into(), stored.map_err(Into::into)),
    };
    if let Some(origin) = origin {
        origin.write(shadercache_origin { lookup, stored: stored.into() });
    }
}

type Log = Vec<u8>;
type Accept<'a> = &'a mut dyn FnMut(&[u8]) -> bool;
type Compile<'a> = &'a mut dyn FnMut() -> Result<Vec<u8>, Log>;

/// # Safety
/// The compiler's callbacks may be called with its `user`.
unsafe fn with_compiler(
    compiler: Option<&shadercache_compiler>,
    value: Option<&mut MaybeUninit<shadercache_value>>,
    origin: Option<&mut MaybeUninit<shadercache_origin>>,
    request: impl FnOnce(Accept<'_>, Compile<'_>) -> Result<Bytes, Log>,
) -> CallResult {
    let (&shadercache_compiler { user, compile, accept }, value) = (need(compiler)?, need(value)?);
    let compile = need(compile)?;
    // SAFETY: the caller's promise.
    let mut accept =
        |data: &[u8]| accept.is_none_or(|accept| unsafe { accept(user, data.as_ptr().cast(), data.len()) });
    let mut compile = || {
        let mut output = shadercache_writer::default();
        // SAFETY: the caller's promise.
        let compiled = unsafe { compile(user, &mut output) };
        let output = output.finish().map_err(|_| b"a write to the compiler's output failed")?;
        if compiled { Ok(output) } else { Err(output) }
    };
    match request(&mut accept, &mut compile) {
        Ok(bytes) => {
            tell_origin(bytes.outcome(), origin);
            value.write(shadercache_owner::Compiled(bytes).into());
            Ok(())
        }
        Err(log) => {
            value.write(shadercache_value::text(log));
            Err(SHADERCACHE_FAILED)
        }
    }
}

/// Gives the value under a key, or else compiles and stores it. Threads that ask one handle for the same
/// missing key share one compile. Trouble in the cache fails nothing, and shows only in `origin`, which is
/// optional.
///
/// On SHADERCACHE_FAILED, `value` is the compiler's log, with a terminator after it. Release it too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_get_or_compile(
    store: Option<&shadercache_store>,
    key: *const c_void,
    key_size: usize,
    compiler: Option<&shadercache_compiler>,
    value: Option<&mut MaybeUninit<shadercache_value>>,
    origin: Option<&mut MaybeUninit<shadercache_origin>>,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| unsafe {
        let (cache, key) = (&need(store)?.bytes, bytes(key, key_size)?);
        with_compiler(compiler, value, origin, |accept, compile| cache.get_or_compile(key, accept, compile))
    })
}

/// The same for a variant that a driver builds at draw time, under a program's key and its own state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_get_or_compile_variant(
    store: Option<&shadercache_store>,
    program: Option<&shadercache_key>,
    state: *const c_void,
    state_size: usize,
    compiler: Option<&shadercache_compiler>,
    value: Option<&mut MaybeUninit<shadercache_value>>,
    origin: Option<&mut MaybeUninit<shadercache_origin>>,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| unsafe {
        let (cache, program, state) = (&need(store)?.programs, need(program)?.get()?, bytes(state, state_size)?);
        with_compiler(compiler, value, origin, |accept, compile| cache.variant(&program, state, accept, compile))
    })
}
