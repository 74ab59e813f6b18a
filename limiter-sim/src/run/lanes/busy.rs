//! Finds the requests that need their key's state.
//!
//! Most [spells](Spells) never come near a limit, so every lane admits all of them unheld, and they need none.

use super::BLOCK;
use super::bits::Offsets;
use super::zone::Zone;
use crate::data::column::Numbers;
use crate::data::recent::Kept;
use crate::traffic::trace::{Fading, Grade, Spells};
use fearless_simd::{prelude::*, u8x64};
use std::iter::repeat;
use std::ops::Range;

/// A bound on what a kernel's lanes can hold against a key. One that has faded is as good as new.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    fading: Fading,
    /// Every lane admits a request unheld if it and what has not yet faded cost no more than this.
    always_fits: u64,
}

impl Memory {
    /// Spans are nanoseconds, as in [`Fading`].
    pub(super) fn new(always_fits: u64, lag: u128, per_cost: u128) -> Self {
        Self { fading: Fading::at_least(lag, per_cost), always_fits }
    }

    /// Of windows that count nothing older than `span`. Any pace of fading is a bound, and this one is seldom loose.
    pub(super) fn of_window(least_limit: i64, span: i64) -> Self {
        Self::new(least_limit as u64, span as u128, 4 * span as u128 / (least_limit as u128).max(4))
    }
}

/// The requests that one pass needs a state for: those of each spell up to the last that may not fit.
pub(super) struct Busy {
    spells: Kept<Spells>,
    least: Grade,
}

impl Busy {
    pub(super) fn new(zone: &Zone, slots: &[u32], Memory { fading, always_fits }: Memory) -> Self {
        let (times, count) = (&zone.trace.requests.times, zone.slot_count);
        let spells = zone.trace.spells.get((zone.slotting.clone(), fading), || match *zone.costs {
            Numbers::Constant { value, .. } => Spells::find(times, slots, count, repeat(value), fading),
            ref costs => Spells::find(times, slots, count, costs.iter(), fading),
        });
        Self { spells, least: Spells::grade(always_fits.saturating_add(1)) }
    }

    /// Those of a `block`, and those of them whose state a later one needs.
    #[inline(always)]
    pub(super) fn in_block<S: Simd>(&self, simd: S, block: &Range<usize>) -> (Offsets, Offsets) {
        let Spells { from_it, after_it } = &*self.spells;
        (self.among(simd, &from_it[block.clone()]), self.among(simd, &after_it[block.clone()]))
    }

    #[inline(always)]
    fn among<S: Simd>(&self, simd: S, grades: &[Grade]) -> Offsets {
        let ((whole, rest), mut offsets) = (grades.as_chunks::<64>(), [0; BLOCK / 64]);
        let mut last = [0; 64];
        last[..rest.len()].copy_from_slice(rest);
        for (bits, grades) in offsets.iter_mut().zip(whole.iter().chain([&last])) {
            *bits = u8x64::from_slice(simd, grades).simd_ge(self.least).to_bitmask();
        }
        offsets
    }
}
