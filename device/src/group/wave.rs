//! What a GPU's work-items do together. On the CPU, nothing calls these.

use core::mem::MaybeUninit;

hooks! {
    /// Waits for every item of the workgroup, and makes their writes visible.
    pub ordered_hook fn barrier() {}

    /// The `word` of another lane. Every lane of the wave calls it.
    ordered_hook fn shuffle(word: MaybeUninit<u32>, lane: u32) -> MaybeUninit<u32> {
        word
    }

    /// A bit for each lane whose `vote` is true. Every lane of the wave calls it.
    pub ordered_hook fn ballot(vote: bool) -> u64 {
        vote.into()
    }

    /// The lanes in a wave. Waves are runs of consecutive items of a workgroup.
    pub(super) pure_hook fn wave_size() -> u32 {
        1
    }

    /// [`SCRATCH_BYTES`](kernarg_abi::SCRATCH_BYTES) of workgroup memory, aligned to 32.
    pub(super) pure_hook fn scratch() -> *mut u8 {
        core::ptr::null_mut()
    }
}

/// Passes a value through `exchange`, one word at a time.
#[inline(always)]
pub fn by_words<T: Copy>(
    value: T,
    mut exchange: impl FnMut(MaybeUninit<u32>) -> MaybeUninit<u32>,
) -> MaybeUninit<T> {
    /// Its size is a whole number of words.
    #[repr(C, align(4))]
    struct Words<T>(MaybeUninit<T>);
    let mut words = Words(MaybeUninit::new(value));
    for index in 0..size_of::<Words<T>>() / 4 {
        // SAFETY: the word is within `words`, and need not be initialised.
        unsafe {
            let word = (&raw mut words).cast::<MaybeUninit<u32>>().add(index);
            *word = exchange(*word);
        }
    }
    words.0
}

/// The `value` of another lane, which is initialised if that lane exists.
#[inline(always)]
pub fn from_lane<T: Copy>(value: T, lane: usize) -> MaybeUninit<T> {
    by_words(
        value,
        #[inline(always)]
        |word| shuffle(word, lane as u32),
    )
}
