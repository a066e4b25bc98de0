//! The `disk_cache_*` calls: Mesa's own code, or ours through `disk_cache.h`.
#![allow(unsafe_code)]

use super::cache::{Cache, Library, Opener};
use crate::workload::Key;
use anyhow::{Context, ensure};
use object::{Object, ObjectSymbol};
use serde::{Deserialize, Serialize};
use std::ffi::{c_char, c_void};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::null_mut;

/// So that a `malloc`ed hit can be freed as a `Vec`.
#[global_allocator]
static ALLOCATOR: std::alloc::System = std::alloc::System;

/// In the order of [`Table`].
const NAMES: [&str; 5] =
    ["disk_cache_create", "disk_cache_put", "disk_cache_get", "disk_cache_wait_for_idle", "disk_cache_destroy"];
/// An exported function, from which the others' addresses are reckoned.
const ANCHOR: &str = "driCreateNewScreen3";

#[repr(C)]
#[derive(Clone, Copy)]
struct Table {
    create: unsafe extern "C" fn(*const c_char, *const c_char, u64) -> *mut c_void,
    put: unsafe extern "C" fn(*mut c_void, *const u8, *const u8, usize, *mut c_void),
    get: unsafe extern "C" fn(*mut c_void, *const u8, *mut usize) -> *mut u8,
    wait_for_idle: unsafe extern "C" fn(*mut c_void),
    destroy: unsafe extern "C" fn(*mut c_void),
}

/// Mesa does not export its cache, but conda-forge's build keeps the symbol table.
#[derive(Clone, Serialize, Deserialize)]
pub struct GalliumOffsets([isize; NAMES.len()]);

impl GalliumOffsets {
    pub fn find(gallium: &Path) -> anyhow::Result<GalliumOffsets> {
        let bytes = std::fs::read(gallium).with_context(|| format!("cannot read {}", gallium.display()))?;
        let file = object::File::parse(&*bytes)?;
        let address = |name: &str| {
            let symbol =
                file.symbol_by_name(name).with_context(|| format!("{} has no symbol {name}", gallium.display()));
            symbol.map(|symbol| symbol.address() as isize)
        };
        let mut offsets = [0; NAMES.len()];
        for (offset, name) in offsets.iter_mut().zip(NAMES) {
            *offset = address(name)? - address(ANCHOR)?;
        }
        Ok(GalliumOffsets(offsets))
    }
}

/// Compiles `shim.c` against the `libshadercache.a` that lies beside this program.
pub fn build_shim(output: &Path) -> anyhow::Result<()> {
    let (sources, program) = (Path::new(env!("CARGO_MANIFEST_DIR")), std::env::current_exe()?);
    let library = program.with_file_name("libshadercache.a");
    ensure!(library.exists(), "{} is missing; run cargo build --release --workspace", library.display());
    let mut cc = Command::new("cc");
    // Symbols are bound on loading, as libgallium's are.
    cc.args(["-O2", "-shared", "-fPIC", "-Wl,--gc-sections,--exclude-libs,ALL,-z,now", "-o"])
        .arg(output)
        .arg(sources.join("src/subjects/shim.c"));
    ensure!(
        cc.arg("-I").arg(sources.join("../capi/include")).arg(library).status()?.success(),
        "cannot compile shim.c"
    );
    Ok(())
}

/// Where the C libraries are.
#[derive(Clone, Serialize, Deserialize)]
pub struct Libraries {
    pub gallium: PathBuf,
    pub offsets: GalliumOffsets,
    pub shim: PathBuf,
}

pub struct Calls {
    table: Table,
    /// Mesa's does its upkeep as part of a put.
    wait_for_upkeep: unsafe extern "C" fn(*mut c_void),
    /// Those that name the folder, the cap and, for us, the application.
    variables: &'static [&'static str],
}

fn symbol(library: &Path, name: &str) -> anyhow::Result<*const u8> {
    // SAFETY: the user named the library. It is never unloaded, so the address stays valid.
    unsafe { Ok(*Box::leak(Box::new(libloading::Library::new(library)?)).get::<*const u8>(name)?) }
}

fn set_variable(name: &str, value: impl AsRef<std::ffi::OsStr>) {
    // SAFETY: called only while no cache is open, and then this process has one thread.
    unsafe { std::env::set_var(name, value) };
}

impl Calls {
    pub fn mesa(libraries: &Libraries, format_variable: &str) -> anyhow::Result<Calls> {
        set_variable(format_variable, "1");
        let anchor = symbol(&libraries.gallium, ANCHOR)?;
        let addresses = libraries.offsets.0.map(|offset| anchor.wrapping_offset(offset));
        // SAFETY: these are the addresses of Mesa's functions, whose signatures `Table` repeats.
        let table = unsafe { std::mem::transmute::<[*const u8; NAMES.len()], Table>(addresses) };
        Ok(Calls {
            table,
            wait_for_upkeep: table.wait_for_idle,
            variables: &["MESA_SHADER_CACHE_DIR", "MESA_SHADER_CACHE_MAX_SIZE"],
        })
    }

    pub fn ours(shim: &Path) -> anyhow::Result<Calls> {
        // SAFETY: `shim.c` lays the array out as a `Table`, and gives the other pointer this type.
        let (table, wait_for_upkeep) =
            unsafe { (*symbol(shim, "shim_calls")?.cast::<Table>(), *symbol(shim, "shim_wait_for_upkeep")?.cast()) };
        Ok(Calls { table, wait_for_upkeep, variables: &["SHADERCACHE_DIR", "SHADERCACHE_MAX_SIZE", "SHADERCACHE_APP"] })
    }
}

impl Library for Calls {
    fn configure(&self, folder: &Path, app: &str, cap_mib: u64) -> Opener<'_> {
        for (name, value) in
            self.variables.iter().zip([folder.as_os_str(), format!("{cap_mib}M").as_ref(), app.as_ref()])
        {
            set_variable(name, value);
        }
        Box::new(|| {
            // SAFETY: both strings end in NUL.
            let handle = unsafe { (self.table.create)(c"gpu".as_ptr(), c"benchmark".as_ptr(), 0) };
            ensure!(!handle.is_null(), "disk_cache_create failed");
            Ok(Box::new(Opened { table: &self.table, wait_for_upkeep: self.wait_for_upkeep, handle }))
        })
    }
}

struct Opened<'a> {
    table: &'a Table,
    wait_for_upkeep: unsafe extern "C" fn(*mut c_void),
    handle: *mut c_void,
}

// SAFETY: both implementations allow calls from any thread.
unsafe impl Sync for Opened<'_> {}

impl Cache for Opened<'_> {
    fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let mut len = 0;
        // SAFETY: the handle is open, and a hit is `len` bytes from `malloc`, which is our allocator.
        unsafe {
            let value = (self.table.get)(self.handle, key.as_ptr(), &mut len);
            (!value.is_null()).then(|| Vec::from_raw_parts(value, len, len))
        }
    }

    fn put(&self, key: &Key, value: &[u8]) {
        // SAFETY: the handle is open, and the call copies what it keeps.
        unsafe { (self.table.put)(self.handle, key.as_ptr(), value.as_ptr(), value.len(), null_mut()) }
    }

    fn wait_for_upkeep(&self) {
        // SAFETY: the handle is open.
        unsafe { (self.wait_for_upkeep)(self.handle) }
    }

    fn wait_for_puts(&self) {
        // SAFETY: the handle is open.
        unsafe { (self.table.wait_for_idle)(self.handle) }
    }
}

impl Drop for Opened<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and is not used again.
        unsafe { (self.table.destroy)(self.handle) }
    }
}

/// Bytes that this process has from `malloc`, C libraries' included.
pub fn heap_bytes() -> usize {
    // SAFETY: it takes no argument and cannot fail.
    let info = unsafe { libc::mallinfo2() };
    info.uordblks + info.hblkhd
}
