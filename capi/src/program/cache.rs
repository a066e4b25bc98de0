//! Programs by key.

use super::object::shadercache_program;
use crate::boundary::*;
use crate::bytes::polled;
use crate::compile::{shadercache_origin, tell_origin};
use crate::keys::shadercache_key;
use crate::result::*;
use crate::store::shadercache_store;
use shadercache_core::programs::{CompileError, Compiler, ProgramCache};
use shadercache_metadata::{Key, Program};
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::Duration;

/// The caller's compiler, for linked programs.
#[repr(C)]
pub struct shadercache_program_compiler {
    /// Passed to both callbacks. Optional.
    pub user: *mut c_void,
    /// Fills an empty program and returns true. To fail, it sets the "info_log" and returns false.
    pub compile: Option<unsafe extern "C" fn(user: *mut c_void, program: *mut shadercache_program) -> bool>,
    /// Sees any program that this call did not compile, until it returns. False has the program compiled
    /// and replaced. Optional.
    pub accept: Option<unsafe extern "C" fn(user: *mut c_void, program: *const shadercache_program) -> bool>,
}

impl Compiler for shadercache_program_compiler {
    type Input = Key;
    type Loaded = ();

    fn key(&self, key: &Key) -> Key {
        *key
    }

    fn compile(&self, _: &Key) -> Result<(Program, ()), CompileError> {
        let mut draft = shadercache_program::default();
        // SAFETY: by contract.
        let compiled = self.compile.is_some_and(|compile| unsafe { compile(self.user, &mut draft) });
        if compiled && draft.checked().is_ok() {
            return Ok((Arc::unwrap_or_clone(draft.program), ()));
        }
        let mistake = draft.drafts.mistake.message().unwrap_or_default().to_string_lossy();
        Err(CompileError::new([draft.program.info_log.as_str(), &mistake].concat()))
    }

    fn load(&self, program: &Program) -> Option<()> {
        // SAFETY: by contract.
        let accepted =
            self.accept.map(|accept| unsafe { accept(self.user, &*shadercache_program::holding(program.clone())) });
        accepted.unwrap_or(true).then_some(())
    }
}

fn entry<'a>(
    store: Option<&'a shadercache_store>,
    key: Option<&shadercache_key>,
) -> CallResult<(&'a ProgramCache, Key)> {
    Ok((&need(store)?.programs, need(key)?.get()?))
}

/// As shadercache_get_or_compile, for a linked program.
///
/// On SHADERCACHE_FAILED, `program` is empty, and shadercache_program_error is the log. Free it too.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_program_get_or_compile(
    store: Option<&shadercache_store>,
    key: Option<&shadercache_key>,
    compiler: Option<&shadercache_program_compiler>,
    program: Option<&mut MaybeUninit<Box<shadercache_program>>>,
    origin: Option<&mut MaybeUninit<shadercache_origin>>,
) -> shadercache_result {
    call(|| {
        let ((cache, key), program) = (entry(store, key)?, need(program)?);
        match cache.get_or_compile(need(compiler.filter(|compiler| compiler.compile.is_some()))?, &key) {
            Ok(cached) => {
                tell_origin(cached.outcome, origin);
                program.write(shadercache_program::holding(cached.program));
                Ok(())
            }
            Err(error) => Err(program.write(Box::default()).drafts.mistake.note(SHADERCACHE_FAILED, error)),
        }
    })
}

/// The program under a key, decoded and checked. Its binaries may lie in the store's map, as a
/// shadercache_value does.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_program_get(
    store: Option<&shadercache_store>,
    key: Option<&shadercache_key>,
    program: Option<&mut MaybeUninit<Box<shadercache_program>>>,
) -> shadercache_result {
    answer(program, || entry(store, key).and_then(|(cache, key)| Ok(shadercache_program::holding(cache.get(&key)?))))
}

/// As shadercache_poll, for a linked program.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_program_poll(
    store: Option<&shadercache_store>,
    key: Option<&shadercache_key>,
    program: Option<&mut MaybeUninit<Box<shadercache_program>>>,
) -> shadercache_result {
    answer(program, || {
        entry(store, key).and_then(|(cache, key)| polled(cache.poll(&key)).map(shadercache_program::holding))
    })
}

/// Stores a program. Each later hit counts `compile_micros` as time saved. If its tables contradict each
/// other, the result is SHADERCACHE_ERROR_INVALID, and shadercache_program_error says how.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_program_put(
    store: Option<&shadercache_store>,
    key: Option<&shadercache_key>,
    program: Option<&mut shadercache_program>,
    compile_micros: u64,
) -> shadercache_result {
    call(|| {
        let (cache, key) = entry(store, key)?;
        Ok(cache.put(&key, need(program)?.checked()?, Duration::from_micros(compile_micros))?)
    })
}

/// The same, deferred as by shadercache_try_put.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_program_try_put(
    store: Option<&shadercache_store>,
    key: Option<&shadercache_key>,
    program: Option<&mut shadercache_program>,
) -> shadercache_result {
    call(|| entry(store, key).and_then(|(cache, key)| Ok(cache.try_put(&key, need(program)?.checked()?)?)))
}

/// Says that the driver refused a program's binary: it is removed, and its hit counted as a miss.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_program_reject(
    store: Option<&shadercache_store>,
    key: Option<&shadercache_key>,
) -> shadercache_result {
    call(|| entry(store, key).map(|(cache, key)| cache.reject(&key)))
}
