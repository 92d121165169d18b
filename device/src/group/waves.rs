//! Work that the lanes of a wave do together.

use super::{Group, Wave, faulted, wave};
use crate::expert::{has_lanes, lane_count};
use crate::{Elements, PerGroup, Shared, hook};
use bytemuck::Pod;
use core::cell::{Cell, UnsafeCell};
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::Range;

/// As [`super::guarded_work`], for code that is the same in each lane, and so may have no effects.
#[inline(never)]
extern "C-unwind" fn guarded_work_of_wave<F: FnMut()>(work: &mut F) -> bool {
    work();
    true
}

hooks! {
    /// As the last step of a loop's body, has the loop unrolled if its length is a constant.
    ordered_hook fn unroll_this_loop() {}
}

impl<'a> Group<'a> {
    /// Runs `work` for each position of `view`, spread over the workgroup's waves. It gets a
    /// [`Wave`], all of whose lanes are active, and that position's part of the view.
    ///
    /// `work` is to a wave what the body is to the workgroup: it is the same in every lane, and
    /// hands work to the lanes. What it writes is seen by all that comes after it.
    ///
    /// # Panics
    ///
    /// If the workgroup is smaller than a wave.
    #[inline(always)]
    #[track_caller]
    pub fn waves<V: WaveView>(&mut self, view: V, work: impl Fn(&Wave, V::Part) + Sync) {
        let (size, count, len) = (self.wave_size(), self.wave_count(), view.positions());
        let wave = Wave::new(size, self.item() % size);
        let visit = {
            #[inline(always)]
            |index, round| {
                // SAFETY: each position comes once, and always in the same round of the same wave.
                work(&wave, unsafe { view.part(index, round) });
            }
        };
        if !hook::is_gpu() {
            for index in 0..len {
                let first = index % (self.size() / size) * size;
                self.as_item(
                    first,
                    #[inline(always)]
                    || visit(index, index),
                );
            }
            return;
        }
        let own = self.item() / if has_lanes() { size } else { 1 };
        let mut rounds = || {
            let mut round = 0;
            while round < len.div_ceil(count) {
                let index = round.wrapping_mul(count).wrapping_add(own);
                if index < len {
                    visit(index, round);
                }
                round = round.wrapping_add(1);
                if V::IS_IN_REGISTERS && has_lanes() {
                    unroll_this_loop();
                }
            }
        };
        wave::barrier();
        // A wave that is short of lanes, or in which one has faulted, takes no part.
        if own < count && !wave.any_item(!self.alive) && !guarded_work_of_wave(&mut rounds) {
            if !wave.has_reported() {
                faulted();
            }
            self.alive = false;
        }
        wave::barrier();
    }

    /// `N` copies of `value`, which waves keep from one call of [`Group::waves`] to the next.
    #[inline(always)]
    #[track_caller]
    pub fn per_wave<const N: usize, T: Copy + Send + Sync>(&self, value: T) -> PerWave<'a, T, N> {
        let mut values = [const { MaybeUninit::uninit() }; N];
        let (rounds, mut round) = (N.div_ceil(self.wave_count()), 0);
        // An iterator would compare the array's address with null, which keeps it in memory.
        while round < rounds.min(N) {
            values[round].write(value);
            round += 1;
        }
        PerWave { values: UnsafeCell::new(values), group: PhantomData }
    }

    #[inline(always)]
    fn wave_size(&self) -> usize {
        if has_lanes() { lane_count() as usize } else { self.played_lanes }
    }

    /// How many whole waves run side by side.
    #[inline(always)]
    #[track_caller]
    fn wave_count(&self) -> usize {
        assert!(self.size() >= self.wave_size(), "the workgroup is smaller than a wave");
        match (has_lanes(), hook::is_gpu()) {
            (true, _) => self.size() / self.wave_size(),
            (_, true) => self.size(),
            _ => 1,
        }
    }
}

/// `N` values, each of which one wave keeps in its registers, from [`Group::per_wave`].
#[derive(Debug)]
pub struct PerWave<'a, T, const N: usize> {
    /// One for each round.
    values: UnsafeCell<[MaybeUninit<T>; N]>,
    /// Ties it to a workgroup of the size that it was filled for.
    group: PhantomData<Cell<&'a ()>>,
}

/// An element that one wave writes.
#[derive(Debug)]
pub struct Slot<'v, T>(*mut T, PhantomData<&'v mut T>);

impl<T: Pod> Slot<'_, T> {
    /// Has the wave's first lane write `value`.
    #[inline(always)]
    pub fn set(self, wave: &Wave, value: T) {
        if !has_lanes() || wave.own_lane() == 0 {
            // SAFETY: no other wave has the element, and nothing reads it until a barrier.
            unsafe { self.0.write(value) }
        }
    }
}

/// What [`Group::waves`] runs over, and what each of its positions gets.
///
/// | View | Positions | Part |
/// |---|---|---|
/// | `a..b` | one for each number | the number |
/// | `&mut` a [`PerWave`] | one for each value | `&mut T` |
/// | `&mut` a `Shared` or a `PerGroup`, of a slice or an array | one for each element | a [`Slot`] |
/// | `wave_tiles()` of a `GroupTile` | its smaller tiles, row by row | a [`WaveTile`](crate::expert::WaveTile) |
/// | a tuple of views | those that all have | a tuple |
///
/// # Safety
///
/// Distinct positions have parts that different waves can use at once, and every lane of one wave
/// can use the same part.
#[diagnostic::on_unimplemented(
    message = "waves cannot run over `{Self}`",
    label = "not a view for waves",
    note = "waves take a range, `&mut` a `PerWave`, `Shared` or `PerGroup`, `tile.wave_tiles()`, or a tuple of them"
)]
pub unsafe trait WaveView {
    /// What one position gets.
    type Part;

    /// Its parts stay in registers only if `round` is a constant.
    #[doc(hidden)]
    const IS_IN_REGISTERS: bool = false;

    #[doc(hidden)]
    fn positions(&self) -> usize;

    /// # Safety
    ///
    /// The position exists, its wave has had `round` others, and no other part for it is in use.
    #[doc(hidden)]
    unsafe fn part(&self, index: usize, round: usize) -> Self::Part;
}

// SAFETY: it lends nothing.
unsafe impl WaveView for Range<usize> {
    type Part = usize;

    #[inline(always)]
    fn positions(&self) -> usize {
        // A GPU steps past the end by up to a workgroup.
        self.len().min(isize::MAX as usize)
    }

    #[inline(always)]
    unsafe fn part(&self, index: usize, _: usize) -> usize {
        self.start.wrapping_add(index)
    }
}

// SAFETY: each lane has a copy of its wave's values.
unsafe impl<'v, T, const N: usize> WaveView for &'v mut PerWave<'_, T, N> {
    type Part = &'v mut T;
    const IS_IN_REGISTERS: bool = true;

    #[inline(always)]
    fn positions(&self) -> usize {
        N
    }

    #[inline(always)]
    unsafe fn part(&self, _: usize, round: usize) -> &'v mut T {
        // SAFETY: there is a value for each round.
        unsafe { &mut *self.values.get().cast::<T>().add(round) }
    }
}

macro_rules! slots {
    ($($owner:ident),*) => {$(
        // SAFETY: positions are distinct elements of what is borrowed.
        unsafe impl<'v, S: ?Sized + Elements<Element: 'v>> WaveView for &'v mut $owner<'_, S> {
            type Part = Slot<'v, S::Element>;

            #[inline(always)]
            fn positions(&self) -> usize {
                self.elements().len()
            }

            #[inline(always)]
            unsafe fn part(&self, index: usize, _: usize) -> Self::Part {
                // SAFETY: the position exists.
                Slot(unsafe { self.elements().cast::<S::Element>().add(index) }, PhantomData)
            }
        }
    )*};
}

slots!(PerGroup, Shared);

macro_rules! tuples {
    ($(($($view:ident $index:tt),+))*) => {$(
        // SAFETY: a position of the tuple is one of each view.
        unsafe impl<$($view: WaveView),+> WaveView for ($($view,)+) {
            type Part = ($($view::Part,)+);
            const IS_IN_REGISTERS: bool = $($view::IS_IN_REGISTERS)||+;

            #[inline(always)]
            fn positions(&self) -> usize {
                usize::MAX$(.min(self.$index.positions()))+
            }

            #[inline(always)]
            unsafe fn part(&self, index: usize, round: usize) -> Self::Part {
                // SAFETY: the caller vouches for the position.
                unsafe { ($(self.$index.part(index, round),)+) }
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
}
