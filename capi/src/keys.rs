//! Keys, and the identity of a driver.

use crate::boundary::*;
use crate::result::*;
use shadercache_core::programs::code_identity;
use shadercache_metadata::{CompilerSettings, DriverIdentity, HashKind, Key, KeyBuilder, Keyer};
use std::ffi::{c_char, c_void};
use std::mem::{MaybeUninit, offset_of};

/// Make keys of 20 bytes with SHA-1, not of 32 with BLAKE3.
pub const SHADERCACHE_KEYER_SHA1: u64 = 1;

/// Bytes that belong to the caller.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct shadercache_span {
    /// The first byte.
    pub data: *const c_void,
    /// How many there are.
    pub size: usize,
}

impl shadercache_span {
    /// # Safety
    /// As for [`bytes`].
    pub unsafe fn bytes<'a>(self) -> CallResult<&'a [u8]> {
        // SAFETY: the caller's promise.
        unsafe { bytes(self.data, self.size) }
    }
}

impl From<&[u8]> for shadercache_span {
    fn from(bytes: &[u8]) -> Self {
        Self { data: bytes.as_ptr().cast(), size: bytes.len() }
    }
}

/// A hash.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct shadercache_key {
    /// The hash, then zeros.
    pub bytes: [u8; 32],
    /// 32, or 20 for SHA-1.
    pub size: usize,
}

impl From<&[u8]> for shadercache_key {
    fn from(hash: &[u8]) -> Self {
        let mut bytes = [0; 32];
        bytes[..hash.len()].copy_from_slice(hash);
        Self { bytes, size: hash.len() }
    }
}

impl shadercache_key {
    pub fn get(&self) -> CallResult<Key> {
        self.bytes.get(..self.size).and_then(Key::from_bytes).ok_or(SHADERCACHE_ERROR_INVALID)
    }
}

/// All that a driver's output depends on, besides the source and the state of one program.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct shadercache_keyer_options {
    /// SHADERCACHE_KEYER_ flags.
    pub flags: u64,
    /// Whatever switches change the driver's output.
    pub driver_flags: u64,
    /// The driver's build: see shadercache_code_identity. It may not be empty.
    pub build: shadercache_span,
    /// The API, the compiler's options and the like, in any fixed form.
    pub settings: shadercache_span,
    /// The GPU's name. Optional.
    pub gpu: *const c_char,
}

impl Growing for shadercache_keyer_options {
    const FIRST_SIZE: usize = offset_of!(Self, gpu) + size_of::<*const c_char>();
}

/// Makes the keys of one driver. Keys of different drivers never meet.
pub struct shadercache_keyer(pub Keyer);

/// The identity of the loaded library or executable that contains `address`: a hash of its ELF build id
/// or, lacking one, of its contents. Pass the address of a static object in your driver.
/// SHADERCACHE_ABSENT if nothing is loaded there.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_code_identity(
    address: *const c_void,
    identity: Option<&mut MaybeUninit<shadercache_key>>,
) -> shadercache_result {
    answer(identity, || {
        let address = need(Some(address).filter(|address| !address.is_null()))?;
        Ok(code_identity(address).ok_or(SHADERCACHE_ABSENT)?[..].into())
    })
}

/// Hashes the options, once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_keyer_new(
    options: *const shadercache_keyer_options,
    options_size: usize,
    keyer: Option<&mut MaybeUninit<Box<shadercache_keyer>>>,
) -> shadercache_result {
    answer(keyer, || {
        // SAFETY: by contract.
        let shadercache_keyer_options { flags, driver_flags, build, settings, gpu } =
            unsafe { read_sized(options, options_size) }?;
        // SAFETY: by contract.
        let (build, settings, gpu) = unsafe { (build.bytes()?, settings.bytes()?, optional_string(gpu)) };
        let hash = hash_kind(flags)?;
        if build.is_empty() {
            return Err(SHADERCACHE_ERROR_INVALID);
        }
        // Escaping, unlike a lossy conversion, keeps different bytes different.
        let text = |bytes: &[u8]| bytes.escape_ascii().to_string();
        let gpu = text(gpu.unwrap_or_default().to_bytes());
        let driver = DriverIdentity { build: build.into(), gpu, flags: driver_flags };
        let settings = CompilerSettings { api: text(settings), ..CompilerSettings::default() };
        Ok(Box::new(shadercache_keyer(Keyer::new(&driver, &settings, hash))))
    })
}

/// Frees a keyer.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_keyer_free(keyer: Option<Box<shadercache_keyer>>) {
    free(keyer);
}

/// The key of a list of fields, such as a source and the state that it is compiled under. Lengths are
/// hashed too, so no two lists give the same bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_keyer_hash(
    keyer: Option<&shadercache_keyer>,
    fields: *const shadercache_span,
    count: usize,
    key: *mut shadercache_key,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { answer_in_place(key, || hash_fields(need(keyer)?.0.builder("fields"), fields, count)) }
}

/// As shadercache_keyer_hash, but tied to no driver. `flags` are SHADERCACHE_KEYER_ flags.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_hash(
    flags: u64,
    fields: *const shadercache_span,
    count: usize,
    key: *mut shadercache_key,
) -> shadercache_result {
    // SAFETY: by contract.
    unsafe { answer_in_place(key, || hash_fields(KeyBuilder::new(hash_kind(flags)?, "plain fields"), fields, count)) }
}

fn hash_kind(flags: u64) -> CallResult<HashKind> {
    check_flags(flags, SHADERCACHE_KEYER_SHA1)?;
    Ok(if flags == 0 { HashKind::Blake3 } else { HashKind::Sha1 })
}

/// # Safety
/// As for [`items`], and for [`bytes`] in each.
unsafe fn hash_fields(
    mut key: KeyBuilder,
    fields: *const shadercache_span,
    count: usize,
) -> CallResult<shadercache_key> {
    // SAFETY: the caller's promise.
    unsafe { items(fields, count)?.iter().try_for_each(|field| field.bytes().map(|bytes| _ = key.bytes(bytes))) }?;
    Ok(key.finish().as_bytes().into())
}
