//! R's collector cannot see the memory behind a handle, so a loop of analyses could pile up
//! gigabytes before it ran. This counts the large blocks, and says when it should.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Smaller blocks are many, and do not add up to much.
const LEAST_COUNTED: usize = 32 << 10;
const SLACK: usize = 256 << 20;

static HELD: AtomicUsize = AtomicUsize::new(0);
/// The least that has been held since R was last told to collect.
static NEEDED: AtomicUsize = AtomicUsize::new(0);

/// Whether what is held has doubled, and grown by some slack besides.
pub fn is_time_to_collect() -> bool {
    let held = HELD.load(Relaxed);
    let is_time = held > 2 * NEEDED.fetch_min(held, Relaxed) + SLACK;
    if is_time {
        NEEDED.store(held, Relaxed);
    }
    is_time
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn gained(block: *mut u8, size: usize) -> *mut u8 {
    if size >= LEAST_COUNTED && !block.is_null() {
        HELD.fetch_add(size, Relaxed);
    }
    block
}

fn lost(size: usize) {
    if size >= LEAST_COUNTED {
        HELD.fetch_sub(size, Relaxed);
    }
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        gained(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        gained(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        let moved = unsafe { System.realloc(block, layout, size) };
        if !moved.is_null() {
            lost(layout.size());
        }
        gained(moved, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        lost(layout.size());
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}
