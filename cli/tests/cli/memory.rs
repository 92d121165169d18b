//! Measures how much memory the running thread allocates.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    /// Bytes in use, and their peak.
    static USE: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(change: isize) {
    let (now, peak) = USE.get();
    USE.set((now + change, peak.max(now + change)));
}

// SAFETY: every request goes to the system's allocator unchanged, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: `pointer` came from `System` with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Runs `read`, which may take 16 times the file's size and 8 MiB.
#[track_caller]
pub fn bounded<T>(file: &[u8], read: impl FnOnce() -> T) -> T {
    USE.set((0, 0));
    let result = read();
    let peak = USE.get().1 as usize;
    assert!(peak <= 16 * file.len() + (8 << 20), "{peak} bytes for a file of {}", file.len());
    result
}
