//! A value in each lane.

use super::{LANES, Verdict};
use fearless_simd::prelude::*;
use std::ops::{Deref, DerefMut};

/// Aligned so that no vector straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes<T>([T; LANES]);

impl<T: Copy> Lanes<T> {
    #[inline(always)]
    pub(super) fn splat(value: T) -> Self {
        Self([value; LANES])
    }
}

impl Lanes<i64> {
    /// A value from each lane's rule, unless one is too large to add to another.
    pub(super) fn of<R, V: Into<u128>>(rules: &[R], value: impl Fn(&R) -> V) -> Option<Self> {
        let values: Option<Vec<_>> = rules.iter().map(|rule| narrow(value(rule).into())).collect();
        values?.try_into().ok().map(Self)
    }

    #[inline(always)]
    pub(super) fn least(&self) -> i64 {
        self.iter().fold(i64::MAX, |least, &value| least.min(value))
    }

    #[inline(always)]
    pub(super) fn most(&self) -> i64 {
        self.iter().fold(0, |most, &value| most.max(value))
    }
}

/// The lanes whose rules have the same `terms` as that of `lane`.
pub(super) fn lanes_like<R, T: PartialEq>(rules: &[R], lane: usize, terms: impl Fn(&R) -> T) -> Verdict {
    let own = terms(&rules[lane]);
    rules.iter().enumerate().map(|(other, rule)| Verdict::from(terms(rule) == own) << other).sum()
}

/// The value as `i64`, if two such can be added.
pub(super) fn narrow(value: u128) -> Option<i64> {
    (value < 1 << 62).then_some(value as i64)
}

impl<T> Deref for Lanes<T> {
    type Target = [T; LANES];

    #[inline(always)]
    fn deref(&self) -> &[T; LANES] {
        &self.0
    }
}

impl<T> DerefMut for Lanes<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T; LANES] {
        &mut self.0
    }
}

/// A number that lanes can count in.
pub(super) trait Count: SimdIntElement + Copy + Default + Ord + 'static {
    type Vector<S: Simd>: SimdInt<S, Element = Self>;

    /// Keeps the low bits.
    fn wrap(value: u64) -> Self;
    fn minus(self, other: Self) -> Self;
    fn widen(self) -> u64;
}

macro_rules! counts {
    ($($count:ident $vector:ident),*) => {$(
        impl Count for $count {
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn wrap(value: u64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline(always)]
            fn widen(self) -> u64 {
                self as u64
            }
        }
    )*};
}
counts!(u16 u16s, u32 u32s, u64 u64s, i32 i32s, i64 i64s);

impl<C: Count> Lanes<C> {
    /// Keeps the low bits of each lane.
    pub(super) fn wrap(wide: &Lanes<i64>) -> Self {
        Self(wide.map(|value| C::wrap(value as u64)))
    }

    /// Adds `amount` in the lanes whose bits are set, wrapping around.
    #[inline(always)]
    pub(super) fn add_where<S: Simd>(&mut self, simd: S, lanes: Verdict, amount: C) {
        let amount = C::Vector::<S>::splat(simd, amount);
        self.change_where(
            simd,
            lanes,
            #[inline(always)]
            |before| before + amount,
        );
    }

    /// Raises the lanes whose bits are set to at least `least`.
    #[inline(always)]
    pub(super) fn raise_where<S: Simd>(&mut self, simd: S, lanes: Verdict, least: C) {
        let least = C::Vector::<S>::splat(simd, least);
        self.change_where(
            simd,
            lanes,
            #[inline(always)]
            |before| before.max(least),
        );
    }

    /// Sets the lanes whose bits are set to 0.
    #[inline(always)]
    pub(super) fn clear_where<S: Simd>(&mut self, simd: S, lanes: Verdict) {
        self.change_where(
            simd,
            lanes,
            #[inline(always)]
            |_| C::Vector::<S>::splat(simd, C::default()),
        );
    }

    #[inline(always)]
    fn change_where<S: Simd>(&mut self, simd: S, lanes: Verdict, change: impl Fn(C::Vector<S>) -> C::Vector<S>) {
        let width = C::Vector::<S>::LEN;
        for (part, counts) in self.chunks_exact_mut(width).enumerate() {
            let before = C::Vector::<S>::from_slice(simd, counts);
            let chosen = <C::Vector<S> as SimdBase<S>>::Mask::from_bitmask(simd, lanes >> (part * width));
            chosen.select(change(before), before).store_slice(counts);
        }
    }
}
