//! Rust ends the process when an ordinary allocation fails. The store asks for anything large in a way that may
//! fail, and this allocator keeps a reserve for the small things, such as paths, that a put or a get also needs.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Acquire, Ordering::Release};

// They take no memory until they are used.
static SMALL: Pool<256, 512> = Pool::new();
static LARGE: Pool<8192, 32> = Pool::new();

/// `malloc`, and the reserve when that fails.
pub struct WithReserve;

impl WithReserve {
    /// Whether this memory is the reserve's, which C must not be given to free.
    pub fn has_lent(memory: *const u8) -> bool {
        SMALL.block_of(memory).or_else(|| LARGE.block_of(memory)).is_some()
    }

    #[cold]
    fn lend(layout: Layout) -> *mut u8 {
        SMALL.take(layout).or_else(|| LARGE.take(layout)).unwrap_or(ptr::null_mut())
    }
}

// SAFETY: memory comes from the system's allocator or is a block that nobody else has, and returns to where it was.
unsafe impl GlobalAlloc for WithReserve {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        let memory = unsafe { System.alloc(layout) };
        if memory.is_null() { Self::lend(layout) } else { memory }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise; and a block that is lent has room for the layout.
        unsafe {
            let mut memory = System.alloc_zeroed(layout);
            if memory.is_null() {
                memory = Self::lend(layout);
                if !memory.is_null() {
                    memory.write_bytes(0, layout.size());
                }
            }
            memory
        }
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        match SMALL.block_of(memory).or_else(|| LARGE.block_of(memory)) {
            Some(is_taken) => is_taken.store(false, Release),
            // SAFETY: the caller's promise, and it is not the reserve's.
            None => unsafe { System.dealloc(memory, layout) },
        }
    }

    #[inline]
    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promises. A failed realloc leaves `old` as it was.
        unsafe {
            let mut new = if Self::has_lent(old) { ptr::null_mut() } else { System.realloc(old, layout, size) };
            if new.is_null() {
                new = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                if !new.is_null() {
                    new.copy_from_nonoverlapping(old, layout.size().min(size));
                    self.dealloc(old, layout);
                }
            }
            new
        }
    }
}

#[repr(C, align(128))]
struct Pool<const BYTES: usize, const COUNT: usize> {
    blocks: UnsafeCell<[[u8; BYTES]; COUNT]>,
    is_taken: [AtomicBool; COUNT],
}

// SAFETY: a block is touched only by whoever set its flag.
unsafe impl<const BYTES: usize, const COUNT: usize> Sync for Pool<BYTES, COUNT> {}

impl<const BYTES: usize, const COUNT: usize> Pool<BYTES, COUNT> {
    const fn new() -> Self {
        Self { blocks: UnsafeCell::new([[0; BYTES]; COUNT]), is_taken: [const { AtomicBool::new(false) }; COUNT] }
    }

    fn take(&self, layout: Layout) -> Option<*mut u8> {
        if layout.size() > BYTES || layout.align() > align_of::<Self>() {
            return None;
        }
        let index = self.is_taken.iter().position(|is_taken| !is_taken.swap(true, Acquire))?;
        Some(self.blocks.get().cast::<u8>().wrapping_add(index * BYTES))
    }

    /// The flag of the block at `memory`.
    #[inline]
    fn block_of(&self, memory: *const u8) -> Option<&AtomicBool> {
        self.is_taken.get(memory.addr().wrapping_sub(self.blocks.get().addr()) / BYTES)
    }
}
