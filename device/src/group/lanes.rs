//! A wave, and values that differ between its lanes.

use super::{faulted, guarded_work, wave};
use crate::expert::{Ability, has, has_lanes, intrinsic, lane_count};
use crate::hook;
use bytemuck::Pod;
use core::cell::Cell;
use core::mem::MaybeUninit;
use core::ops::Add;

const MAX_LANES: usize = 64;

/// A wave whose lanes are all active, from [`Group::waves`](crate::Group::waves).
///
/// The CPU, and each work-item of a SPIR-V device, plays all of a wave's lanes in turn.
#[derive(Debug)]
pub struct Wave {
    played: usize,
    own: usize,
    /// A lane has faulted and said so. The cell also keeps a wave out of a lane's own code.
    reported: Cell<bool>,
}

/// One `T` for each lane of a wave, from [`Wave::lanes`].
#[derive(Clone, Copy, Debug)]
pub struct Lanes<T: Copy>(
    /// A lane of a GPU has its own first.
    [MaybeUninit<T>; MAX_LANES],
);

/// The lane that runs the code in [`Wave::lanes`].
#[derive(Clone, Copy, Debug)]
pub struct Lane(usize);

impl Lane {
    /// Its place in the wave.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0
    }

    /// Its own value.
    #[inline(always)]
    pub fn of<T: Pod>(self, values: &Lanes<T>) -> T {
        // SAFETY: `Wave::fill` has written this one.
        unsafe { values.0[if has_lanes() { 0 } else { self.0 % MAX_LANES }].assume_init() }
    }
}

impl Wave {
    #[inline(always)]
    pub(super) fn new(played: usize, own: usize) -> Self {
        Self { played, own, reported: Cell::new(false) }
    }

    /// The number of its lanes: 32 or 64. It is a constant on a GPU.
    #[inline(always)]
    pub fn size(&self) -> usize {
        if has_lanes() { lane_count() as usize } else { self.played }
    }

    /// Runs `work` on each lane, and gathers the results. If it faults on one, the wave stops.
    #[inline(always)]
    pub fn lanes<T: Pod>(&self, work: impl Fn(Lane) -> T + Sync) -> Lanes<T> {
        let mut values = Lanes([MaybeUninit::uninit(); _]);
        self.diverge(
            #[inline(always)]
            || values = self.fill(&work),
        );
        values
    }

    /// Gives each lane the value of the lane that `from` names for it, modulo the wave's size.
    #[inline(always)]
    pub fn shuffle<T: Pod>(&self, values: &Lanes<T>, from: &Lanes<u32>) -> Lanes<T> {
        self.fill(|lane| self.fetch(values, lane.of(from) as usize))
    }

    /// Gives each lane the value of the one whose index differs from its own in the bits of `MASK`.
    #[inline(always)]
    pub fn shuffle_xor<const MASK: u32, T: Pod>(&self, values: &Lanes<T>) -> Lanes<T> {
        if !has(Ability::Amd) || MASK >= 32 {
            return self.fill(|lane| self.fetch(values, lane.0 ^ MASK as usize));
        }
        // Two bits for each lane of four name its source.
        let quad = const { 0b11_10_01_00 ^ (MASK % 4 * 0b01_01_01_01) };
        // SAFETY: every lane is active, and both read within 32 lanes.
        self.fill(|lane| unsafe {
            by_words(lane.of(values), |word| match MASK {
                ..4 => intrinsic!("llvm.amdgcn.update.dpp"(0, word, quad, 15, 15, true) -> u32),
                _ => intrinsic!("llvm.amdgcn.ds.swizzle"(word, const { ((MASK % 32) << 10) | 31 }) -> u32),
            })
        })
    }

    /// The value of one lane, modulo the wave's size.
    #[inline(always)]
    pub fn broadcast<T: Pod>(&self, values: &Lanes<T>, lane: usize) -> T {
        if !has(Ability::Amd) {
            return self.fetch(values, lane);
        }
        let lane = (lane % self.size()) as u32;
        // SAFETY: every lane is active, and names the same one.
        by_words(Lane(0).of(values), |word| unsafe {
            intrinsic!("llvm.amdgcn.readlane"(word, lane) -> u32)
        })
    }

    /// A bit for each lane on which `vote` is true.
    #[inline(always)]
    pub fn ballot(&self, vote: impl Fn(Lane) -> bool + Sync) -> u64 {
        let votes = self.lanes(|lane| u8::from(vote(lane)));
        if has_lanes() {
            return wave::ballot(Lane(0).of(&votes) != 0);
        }
        (0..self.size()).fold(0, |all, lane| all | u64::from(Lane(lane).of(&votes)) << lane)
    }

    /// Combines the lanes' values, in the same order on every device with waves of this size.
    /// `combine` should be associative and commutative.
    #[inline(always)]
    pub fn reduce<T: Pod + Sync>(
        &self,
        values: &Lanes<T>,
        combine: impl Fn(T, T) -> T + Sync,
    ) -> T {
        let mut values = *values;
        macro_rules! steps {
            ($($mask:literal)*) => {$(
                if $mask < self.size() {
                    let others = self.shuffle_xor::<$mask, T>(&values);
                    values = self.lanes(|lane| combine(lane.of(&values), lane.of(&others)));
                }
            )*};
        }
        steps!(1 2 4 8 16 32);
        self.broadcast(&values, 0)
    }

    /// Adds up the lanes' values.
    #[inline(always)]
    pub fn sum<T: Pod + Sync + Add<Output = T>>(&self, values: &Lanes<T>) -> T {
        self.reduce(values, T::add)
    }

    /// On a GPU, the lane that runs this copy of the code.
    #[inline(always)]
    pub(crate) fn own_lane(&self) -> usize {
        self.own % self.size()
    }

    /// Runs the user's code that differs between lanes. If one faults, all leave together, since
    /// what follows needs every lane.
    #[inline(always)]
    pub(crate) fn diverge(&self, mut work: impl FnMut()) {
        if !hook::is_gpu() {
            return work();
        }
        let failed = !guarded_work(&mut work);
        if failed {
            faulted();
        }
        if self.any_item(failed) {
            self.reported.set(true);
            panic!("another lane faulted");
        }
    }

    #[inline(always)]
    pub(super) fn has_reported(&self) -> bool {
        self.reported.get()
    }

    /// Whether `vote` is true in any of the work-items that make up the wave.
    #[inline(always)]
    pub(super) fn any_item(&self, vote: bool) -> bool {
        if has_lanes() { wave::ballot(vote) != 0 } else { vote }
    }

    #[inline(always)]
    fn fill<T: Pod>(&self, value: impl Fn(Lane) -> T) -> Lanes<T> {
        let mut values = [MaybeUninit::uninit(); _];
        if has_lanes() {
            values[0].write(value(Lane(self.own_lane())));
        } else {
            for (lane, place) in values.iter_mut().enumerate() {
                place.write(if lane < self.size() { value(Lane(lane)) } else { T::zeroed() });
            }
        }
        Lanes(values)
    }

    #[inline(always)]
    fn fetch<T: Pod>(&self, values: &Lanes<T>, lane: usize) -> T {
        let lane = lane % self.size();
        let value = Lane(lane).of(values);
        // SAFETY: every lane is active.
        if has_lanes() { unsafe { wave::from_lane(value, lane).assume_init() } } else { value }
    }
}

/// Passes a value through `exchange`, with zeros to fill its last word.
#[inline(always)]
fn by_words<T: Pod>(value: T, exchange: impl Fn(u32) -> u32) -> T {
    #[repr(C, packed)]
    struct Filled<T>(T, [u8; 3]);
    let mut filled = Filled(value, [0; 3]);
    for index in 0..size_of::<T>().div_ceil(4) {
        // SAFETY: the word is within `filled`, which has no padding and can hold any bytes.
        unsafe {
            let word = (&raw mut filled).cast::<u32>().add(index);
            word.write_unaligned(exchange(word.read_unaligned()));
        }
    }
    filled.0
}
