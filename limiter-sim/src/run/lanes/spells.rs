//! Finds the requests that need their key's state.
//!
//! A spell is a run of one key's requests, until every lane has forgotten the key. Most spells never come near a limit,
//! so every lane admits all of them unheld, and they need no state. Many passes can share one search for the others.

use super::BLOCK;
use super::bits::Offsets;
use super::blocks::{Blocks, blocks};
use super::zone::{NO_SLOT, Zone};
use fearless_simd::{prelude::*, u8x64};
use itertools::izip;
use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// A key that would take until then to fade is taken to have no bound, so that no sum overflows.
const NEVER: u64 = 1 << 63;

/// A bound on what a kernel's lanes can hold against a key.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub fading: Fading,
    /// Every lane admits a request unheld if it and what has not yet faded cost no more than this.
    pub always_fits: u64,
}

/// A key's costs fade one unit after another, each in `per_cost`, and are remembered for `lag` more.
/// Both are nanoseconds, rounded up to a power of two so that passes with like settings have the same.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Fading {
    lag: u64,
    per_cost: u64,
}

impl Memory {
    pub(super) fn new(always_fits: u64, lag: u128, per_cost: u128) -> Self {
        // That is longer than the clock runs.
        let round = |nanos: u128| nanos.min(1 << 62).next_power_of_two() as u64;
        Self { fading: Fading { lag: round(lag), per_cost: round(per_cost) }, always_fits }
    }

    /// Of windows that count nothing older than `span`. Any pace of fading is a bound, and this one is seldom loose.
    pub(super) fn of_window(least_limit: i64, span: i64) -> Self {
        Self::new(least_limit as u64, span as u128, 4 * span as u128 / (least_limit as u128).max(4))
    }
}

/// A cost in one byte. A larger cost never has a lower grade.
type Grade = u8;

#[inline(always)]
fn grade(cost: u64) -> Grade {
    let dropped = (cost | 4).ilog2() - 2;
    (u64::from(4 * dropped) + (cost >> dropped)) as Grade
}

/// For each request, the most that its key has unfaded in the rest of its spell.
struct Spells {
    from_it: Vec<Grade>,
    after_it: Vec<Grade>,
}

impl Spells {
    /// Where spells begin and end is unpredictable, so this does not branch on it.
    fn find(zone: &Zone, slots: &[u32], Fading { lag, per_cost }: Fading) -> Self {
        // Requests that have no slot share a spare one.
        let (place, shift) = (|slot: u32| zone.slot_count.min(slot as usize), per_cost.ilog2());
        let (mut from_it, mut is_first) = (vec![0; slots.len()], vec![0; slots.len()]);
        let (mut faded_at, mut costs) = (vec![0u64; zone.slot_count + 1], Blocks::new(zone.costs));
        for block in blocks(slots.len()) {
            let requests =
                izip!(&zone.trace.requests.times[block.clone()], &slots[block.clone()], costs.read(block.clone()));
            for ((&now, &slot, &cost), own, is_first) in
                izip!(requests, &mut from_it[block.clone()], &mut is_first[block])
            {
                let faded_at = &mut faded_at[place(slot)];
                let unfaded = (faded_at.saturating_sub(now) + per_cost - 1) >> shift;
                *is_first = u8::from(*faded_at <= now);
                *faded_at = (*faded_at).max(now + lag).saturating_add(cost.saturating_mul(per_cost)).min(NEVER);
                let unfaded = select_unpredictable(*faded_at == NEVER, u64::MAX, unfaded + cost);
                *own = select_unpredictable(slot == NO_SLOT, 0, grade(unfaded));
            }
        }
        let (mut highest, mut after_it) = (vec![0; zone.slot_count + 1], is_first);
        for (&slot, from_it, after_it) in izip!(slots, &mut from_it, &mut after_it).rev() {
            let highest = &mut highest[place(slot)];
            let is_first = std::mem::replace(after_it, *highest) == 1;
            *from_it = (*highest).max(*from_it);
            *highest = select_unpredictable(is_first, 0, *from_it);
        }
        Self { from_it, after_it }
    }
}

/// A zone's spells under each fading that some pass is using, or was last to use.
#[derive(Default)]
pub(super) struct KnownSpells(Mutex<Vec<(Fading, Arc<OnceLock<Spells>>)>>);

impl KnownSpells {
    fn under(&self, fading: Fading) -> Arc<OnceLock<Spells>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let place = known.iter().position(|(own, _)| *own == fading).unwrap_or_else(|| {
            known.retain(|(_, spells)| Arc::strong_count(spells) > 1);
            known.push((fading, Arc::default()));
            known.len() - 1
        });
        known[place].1.clone()
    }
}

/// The requests that one pass needs a state for: those of each spell up to the last that may not fit.
pub(super) struct Busy {
    spells: Arc<OnceLock<Spells>>,
    least: Grade,
}

impl Busy {
    pub(super) fn new(zone: &Zone, slots: &[u32], memory: Memory) -> Self {
        let spells = zone.spells.under(memory.fading);
        spells.get_or_init(|| Spells::find(zone, slots, memory.fading));
        Self { spells, least: grade(memory.always_fits.saturating_add(1)) }
    }

    /// Those of a `block`, and those of them whose state a later one needs.
    #[inline(always)]
    pub(super) fn in_block<S: Simd>(&self, simd: S, block: &Range<usize>) -> (Offsets, Offsets) {
        let Spells { from_it, after_it } = self.spells.wait();
        (self.among(simd, &from_it[block.clone()]), self.among(simd, &after_it[block.clone()]))
    }

    #[inline(always)]
    fn among<S: Simd>(&self, simd: S, grades: &[Grade]) -> Offsets {
        let (mut whole, mut offsets) = ([[0; 64]; BLOCK / 64], Offsets::default());
        whole.as_flattened_mut()[..grades.len()].copy_from_slice(grades);
        for (bits, grades) in offsets.iter_mut().zip(&whole) {
            *bits = u8x64::from_slice(simd, grades).simd_ge(self.least).to_bitmask();
        }
        offsets
    }
}
