//! Opening and closing, statistics and upkeep.

use crate::boundary::*;
use crate::result::*;
use shadercache_core::programs::{ByteCache, ProgramCache, Recipes};
use shadercache_core::{Options, Space, Store};
use shadercache_runtime::{FinishAtExit, MesaStatistics, open_as_mesa, path_from_c};
use std::ffi::{CStr, CString, c_char};
use std::mem::{MaybeUninit, offset_of};

/// Start no thread. Call shadercache_upkeep when it suits.
pub const SHADERCACHE_OPEN_NO_THREAD: u64 = 1;
/// Cache nothing.
pub const SHADERCACHE_OPEN_DISABLED: u64 = 2;
/// For disk_cache.h: use its key space, and Mesa's variables where ours are unset.
pub const SHADERCACHE_OPEN_DISK_CACHE: u64 = 4;
/// Queue values and marks as shadercache_try_put does. One that does not fit in the queue is written at once.
pub const SHADERCACHE_OPEN_DEFERRING: u64 = 8;

/// How to open a store. Every field is optional: zero means the environment's setting, or the default.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct shadercache_options {
    /// SHADERCACHE_OPEN_ flags.
    pub flags: u64,
    /// The cap, if this handle is the one to create the store.
    pub initial_max_bytes: u64,
    /// The folder. On Windows, paths are in UTF-8.
    pub dir: *const c_char,
    /// The application's label.
    pub app: *const c_char,
    /// The driver's label, for people. It is no part of a key.
    pub driver: *const c_char,
    /// Read-only packs, or folders of them, separated by colons, or on Windows by semicolons.
    pub packs: *const c_char,
}

impl Growing for shadercache_options {
    const FIRST_SIZE: usize = offset_of!(Self, packs) + size_of::<*const c_char>();
}

/// What one handle has seen in this process.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct shadercache_stats {
    /// Lookups that gave a value which the driver did not reject.
    pub hits: u64,
    /// The sum of the next three.
    pub misses: u64,
    /// Misses because the key was not there.
    pub absent: u64,
    /// Misses because the entry was damaged.
    pub damaged: u64,
    /// Misses because the driver refused the entry.
    pub rejected: u64,
    /// Puts that took effect.
    pub puts: u64,
    /// Puts that were given up.
    pub dropped: u64,
    /// The compile time of all hits, where it is known.
    pub saved_micros: u64,
}

impl Growing for shadercache_stats {
    const FIRST_SIZE: usize = offset_of!(Self, saved_micros) + size_of::<u64>();
}

/// An open store.
pub struct shadercache_store {
    pub store: Store,
    pub driver: String,
    pub bytes: ByteCache,
    pub programs: ProgramCache,
    pub recipes: Recipes,
    off_reason: Option<CString>,
    _statistics: Option<MesaStatistics>,
    _at_exit: FinishAtExit,
}

/// Opens a store. One that cannot be used still opens, and misses. Nothing is created until the first put.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_open(
    options: *const shadercache_options,
    options_size: usize,
    store: Option<&mut MaybeUninit<Box<shadercache_store>>>,
) -> shadercache_result {
    answer(store, || {
        // SAFETY: by contract.
        let shadercache_options { flags, initial_max_bytes, dir, app, driver, packs } =
            unsafe { read_sized(options, options_size) }?;
        // SAFETY: by contract.
        let [dir, app, driver, packs] = [dir, app, driver, packs].map(|text| unsafe { optional_string(text) });
        check_flags(
            flags,
            SHADERCACHE_OPEN_NO_THREAD
                | SHADERCACHE_OPEN_DISABLED
                | SHADERCACHE_OPEN_DISK_CACHE
                | SHADERCACHE_OPEN_DEFERRING,
        )?;
        let options = Options {
            dir: dir.map(path_from_c).filter(|dir| !dir.is_empty()).map(|dir| dir.into_owned().into()),
            app: app.map(label),
            packs: packs.map(|list| {
                std::env::split_paths(&path_from_c(list)).filter(|pack| !pack.as_os_str().is_empty()).collect()
            }),
            disabled: (flags & SHADERCACHE_OPEN_DISABLED != 0).then_some(true),
            initial_max_bytes: Some(initial_max_bytes).filter(|&bytes| bytes > 0),
            max_bytes: None,
            no_thread: flags & SHADERCACHE_OPEN_NO_THREAD != 0,
        };
        let (store, space) = match flags & SHADERCACHE_OPEN_DISK_CACHE {
            0 => (Store::open(&options), Space::Bytes),
            _ => (open_as_mesa(options, None), Space::DiskCache),
        };
        let driver = label(driver.unwrap_or(c"unnamed"));
        let bucket = store.bucket(space, &driver);
        Ok(Box::new(shadercache_store {
            bytes: ByteCache::new(if flags & SHADERCACHE_OPEN_DEFERRING == 0 { bucket } else { bucket.deferring() }),
            programs: ProgramCache::new(&store, &driver),
            recipes: Recipes::new(&store),
            off_reason: store.off().and_then(|off| CString::new(off.to_string()).ok()),
            _statistics: (space == Space::DiskCache).then(|| MesaStatistics::of(&store)).flatten(),
            _at_exit: FinishAtExit::new(&store),
            driver,
            store,
        }))
    })
}

fn label(text: &CStr) -> String {
    text.to_string_lossy().into_owned()
}

/// Writes deferred puts, records use, and frees the handle. Values and programs that came from it
/// stay valid. A handle left open is finished in the same way by exit().
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_close(store: Option<Box<shadercache_store>>) {
    free(store);
}

/// Why the cache is off, in words that last as long as the handle. Null if it is on.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_off_reason(store: Option<&shadercache_store>) -> *const c_char {
    let reason = store.map_or(Some(c"the store is null"), |store| store.off_reason.as_deref());
    reason.map_or(std::ptr::null(), CStr::as_ptr)
}

/// Fills in the statistics.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_get_stats(
    store: Option<&shadercache_store>,
    stats: *mut shadercache_stats,
    stats_size: usize,
) -> shadercache_result {
    call(|| {
        let counters = need(store)?.store.counters();
        let shadercache_core::Counters { hits, absent, damaged, rejected, puts, dropped, saved_micros, .. } = counters;
        let misses = counters.misses();
        let counts = shadercache_stats { hits, misses, absent, damaged, rejected, puts, dropped, saved_micros };
        // SAFETY: by contract.
        unsafe { write_sized(counts, stats, stats_size) }
    })
}

/// Does what the thread would: writes deferred puts, records use, and takes one bounded step of upkeep.
/// `more` is set to whether another step is pending.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_upkeep(
    store: Option<&shadercache_store>,
    more: Option<&mut MaybeUninit<bool>>,
) -> shadercache_result {
    answer(more, || Ok(need(store)?.store.upkeep()))
}

/// Finishes deferred puts and pending upkeep.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_wait_for_idle(store: Option<&shadercache_store>) -> shadercache_result {
    call(|| need(store).map(|store| store.store.wait_for_idle()))
}

/// For an application that is being paused, and may be ended without another word, as on Android. Writes
/// deferred puts, records use, and lets go of its segments. Nothing needs to be resumed.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_pause(store: Option<&shadercache_store>) -> shadercache_result {
    call(|| need(store).map(|store| store.store.pause()))
}

/// Writes deferred puts, and waits for nothing else.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_flush(store: Option<&shadercache_store>) -> shadercache_result {
    call(|| need(store).map(|store| store.store.flush()))
}
