//! mimalloc, with huge pages held back until a job is large.
//!
//! Huge pages spare a large read most of its page faults. But each must be cleared whole, and on
//! a virtual machine a fresh one can cost milliseconds, which tripled the time of a small job.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use mimalloc::MiMalloc;

/// A job is large once it asks for a block that fills a huge page.
const HUGE_PAGE: usize = 2 << 20;

const SMALL: u8 = 1;
const LARGE: u8 = 2;
static JOB: AtomicU8 = AtomicU8::new(0);

pub struct Allocator;

#[inline]
fn notice(size: usize) {
    let job = if size >= HUGE_PAGE { LARGE } else { SMALL };
    if JOB.load(Relaxed) < job && JOB.fetch_max(job, Relaxed) < job {
        allow_huge_pages(job == LARGE);
    }
}

#[cfg(target_os = "linux")]
fn allow_huge_pages(allow: bool) {
    /// Whether it was we who turned them off. Where the user has, they stay off.
    static HELD_BACK: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    let (disable, unused) = (libc::c_ulong::from(!allow), libc::c_ulong::MIN);
    if !allow {
        // SAFETY: the call takes no pointer and allocates nothing.
        let state =
            unsafe { libc::prctl(libc::PR_GET_THP_DISABLE, unused, unused, unused, unused) };
        HELD_BACK.store(state == 0, Relaxed);
    }
    if !HELD_BACK.load(Relaxed) {
        return;
    }
    // SAFETY: the call takes no pointer and allocates nothing. If it fails, only speed changes.
    unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, disable, unused, unused, unused) };
}

#[cfg(not(target_os = "linux"))]
fn allow_huge_pages(_: bool) {}

// SAFETY: every call goes to mimalloc unchanged, so its guarantees hold here.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        notice(layout.size());
        // SAFETY: the caller's promises are the ones that mimalloc needs.
        unsafe { MiMalloc.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        notice(layout.size());
        // SAFETY: as above.
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        notice(size);
        // SAFETY: as above, and the block came from mimalloc.
        unsafe { MiMalloc.realloc(block, layout, size) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above, and the block came from mimalloc.
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
