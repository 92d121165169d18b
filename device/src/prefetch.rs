//! Hides the CPU's wait for memory.

/// On the CPU, starts to fetch elements that a later phase is likely to use.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn prefetch<T>(first: *const T, len: usize) {
    #[cfg(target_arch = "x86_64")]
    if !crate::hook::is_gpu() {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        const CACHE_LINE: usize = 64;
        /// The CPU foresees the rest of a longer run by itself.
        const MOST_LINES: usize = 16;
        for line in 0..(len * size_of::<T>()).div_ceil(CACHE_LINE).min(MOST_LINES) {
            // SAFETY: every x86-64 has SSE, and any address may be prefetched.
            unsafe {
                _mm_prefetch::<_MM_HINT_T0>(first.cast::<i8>().wrapping_add(line * CACHE_LINE))
            }
        }
    }
}
