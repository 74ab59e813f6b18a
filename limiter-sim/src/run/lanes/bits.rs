//! Sets of requests, which are read a block at a time.

use super::{ALL, BLOCK, Verdict};
use fearless_simd::{prelude::*, u64x8};
use std::ops::Range;

/// A set of the offsets in one block.
pub(super) type Offsets = [u64; BLOCK / 64];
pub(super) const EVERY_OFFSET: Offsets = [u64::MAX; BLOCK / 64];

pub(super) struct Bits(Vec<u64>);

impl Bits {
    /// The places of the `values` that are not `absent`.
    pub(super) fn present(values: &[u32], absent: u32) -> Self {
        let word =
            |values: &[u32]| values.iter().zip(0..64).map(|(&value, bit)| u64::from(value != absent) << bit).sum();
        Self(values.chunks(64).map(word).collect())
    }

    pub(super) fn all(end: usize) -> Self {
        Self((0..end).step_by(64).map(|first| u64::MAX >> 64usize.saturating_sub(end - first)).collect())
    }

    /// The requests that are in at least two of `sets`.
    pub(super) fn in_several<'a>(end: usize, sets: impl Iterator<Item = &'a Self>) -> Self {
        let (mut once, mut twice) = (vec![0; end.div_ceil(64)], vec![0; end.div_ceil(64)]);
        sets.for_each(|set| count_in(&mut once, &mut twice, &set.0));
        Self(twice)
    }

    /// Those that are also in `other`, unless there are none.
    pub(super) fn within(&self, other: &Self) -> Option<Self> {
        let both: Vec<_> = self.0.iter().zip(&other.0).map(|(own, other)| own & other).collect();
        both.iter().any(|&bits| bits != 0).then_some(Self(both))
    }

    #[inline(always)]
    pub(super) fn in_block(&self, block: &Range<usize>) -> Offsets {
        std::array::from_fn(|word| self.0.get(block.start / 64 + word).copied().unwrap_or(0))
    }

    /// Calls `visit` with the offset of each one in a block.
    #[inline(always)]
    pub(super) fn each_offset(&self, block: &Range<usize>, visit: impl FnMut(usize)) {
        each_one(&self.0[block.start / 64..block.end.div_ceil(64)], visit);
    }
}

/// The places of those of a block's `verdicts` in which any lane refuses.
#[inline(always)]
pub(super) fn with_refusals<S: Simd>(simd: S, verdicts: &[Verdict]) -> Offsets {
    let ((whole, rest), mut bytes) = (verdicts.as_chunks::<8>(), [[0; 8]; BLOCK / 64]);
    let last = std::array::from_fn(|place| rest.get(place).copied().unwrap_or(ALL));
    for (byte, verdicts) in bytes.as_flattened_mut().iter_mut().zip(whole.iter().chain([&last])) {
        *byte = !u64x8::from_slice(simd, verdicts).simd_eq(ALL).to_bitmask() as u8;
    }
    bytes.map(u64::from_le_bytes)
}

#[inline(always)]
pub(super) fn has(set: &Offsets, offset: usize) -> bool {
    set[offset / 64 % set.len()] >> (offset % 64) & 1 == 1
}

/// Visits those of a `set` that are in a range.
#[inline(always)]
pub(super) fn each_one_in(set: &Offsets, offsets: Range<usize>, mut visit: impl FnMut(usize)) {
    let mut wanted = u64::MAX << (offsets.start % 64);
    for (word, &bits) in set.iter().enumerate().take(offsets.end.div_ceil(64)).skip(offsets.start / 64) {
        wanted &= !u64::MAX.unbounded_shl((offsets.end - word * 64) as u32);
        for bit in ones(bits & std::mem::replace(&mut wanted, u64::MAX)) {
            visit(word * 64 + bit);
        }
    }
}

/// Adds a `set` to the members seen at least `once` and at least `twice`.
#[inline(always)]
pub(super) fn count_in(once: &mut [u64], twice: &mut [u64], set: &[u64]) {
    for ((once, twice), bits) in once.iter_mut().zip(twice).zip(set) {
        *twice |= *once & bits;
        *once |= bits;
    }
}

#[inline(always)]
pub(super) fn each_one(set: &[u64], mut visit: impl FnMut(usize)) {
    for (word, &bits) in set.iter().enumerate() {
        for bit in ones(bits) {
            visit(word * 64 + bit);
        }
    }
}

/// The places of the bits that are set.
#[inline(always)]
pub(super) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}
