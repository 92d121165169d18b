//! Copies and clears memory, on every thread if there is much of it.

use super::pool::Pool;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

/// Below this, a helper wakes too late to take a share.
const SHARED_FROM: usize = 4 << 20;

/// Calls `work` with the start and the length of each piece of `bytes`. The pieces are few, since
/// the C library bypasses the cache only for long ranges.
#[inline]
fn in_pieces(pool: &Pool, bytes: usize, work: impl Fn(usize, usize) + Sync) {
    if bytes < SHARED_FROM {
        return work(0, bytes);
    }
    let (piece, next) = (bytes.div_ceil(pool.threads()).max(SHARED_FROM / 2), AtomicUsize::new(0));
    pool.run(&|| {
        let starts = std::iter::repeat_with(|| next.fetch_add(piece, Relaxed));
        for start in starts.take_while(|&start| start < bytes) {
            work(start, piece.min(bytes - start));
        }
    });
}

/// # Safety
///
/// As for [`std::ptr::copy_nonoverlapping`].
pub(super) unsafe fn copy(pool: &Pool, from: *const u8, to: *mut u8, bytes: usize) {
    // Unlike plain pointers, these can be shared.
    let (from, to) = (AtomicPtr::new(from.cast_mut()), AtomicPtr::new(to));
    // SAFETY: the pieces are within the ranges, and do not overlap.
    in_pieces(pool, bytes, |start, len| unsafe {
        to.load(Relaxed).add(start).copy_from_nonoverlapping(from.load(Relaxed).add(start), len)
    });
}

/// # Safety
///
/// As for [`std::ptr::write_bytes`].
pub(super) unsafe fn zero(pool: &Pool, at: *mut u8, bytes: usize) {
    let at = AtomicPtr::new(at);
    // SAFETY: the pieces are within the range, and do not overlap.
    in_pieces(pool, bytes, |start, len| unsafe { at.load(Relaxed).add(start).write_bytes(0, len) });
}
